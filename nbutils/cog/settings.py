"""The sizes and choices that describe a CoG model."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field

from nbutils.settings import Settings
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class CogSettings(Settings):
    prefix: TransformerSettings  # its max_length is the context
    phrase: TransformerSettings | None  # its max_length is the size of a chunk; None is a token-by-token model
    longest: Annotated[int, Field(ge=1, le=64)] = 8  # tokens in a phrase, in training
    released: tuple[str, str] | None = None  # the GPT-2 and the BERT to start from, in place of small encoders

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)
