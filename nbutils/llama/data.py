"""Text as ids, and ids as windows."""

from typing import Protocol

import torch
from torch import Tensor

from nbutils.errors import CourseError

_MOST_CHARACTERS = 2_000_000  # more than a run of minutes reads


class Tokens(Protocol):
    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: list[int]) -> str: ...


class ByteTokens:
    """The small models' tokenizer: a token is one byte of UTF-8."""

    def encode(self, text: str) -> list[int]:
        return list(text.encode(errors="replace"))

    def decode(self, ids: list[int]) -> str:
        return bytes(ids).decode(errors="replace")


def text_windows(text: str, tokenizer: Tokens, length: int, most: int | None = None) -> Tensor:
    """[count, length + 1], each beginning on the last token of the one before; or `most` of those, evenly spread.

    A shorter text is one shorter window.
    """
    ids = torch.tensor(tokenizer.encode(text[:_MOST_CHARACTERS]))
    if (length := min(length, len(ids) - 1)) < 1:
        raise CourseError("A window needs two tokens or more: one to read, and one to predict.")
    windows = ids.unfold(0, length + 1, length)
    return windows[:: max(1, len(windows) // most)][:most] if most else windows
