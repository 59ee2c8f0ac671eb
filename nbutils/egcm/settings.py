"""The sizes and choices that describe a spelling corrector."""

from dataclasses import dataclass
from typing import Literal

from nbutils.settings import Whole
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class EgcmSettings(TransformerSettings):
    """The sizes are those of Encoder_ef and the decoder. Encoder_s is a BERT, and has its own."""

    positions: Literal["learned"] = "learned"  # BERT's
    bert: str = "bert-base-chinese"
    tune_bert: bool = False  # train a copy of it as Encoder_s, rather than keep it frozen
    k: Whole = 1  # a character is a suspect when the detector ranks it below this
    focus: bool = True  # the GAM masks Encoder_ef's attention
    detector_hint: bool = True  # this course's: the head also hears what the detector guessed
    likeness_hint: bool = True  # this course's: score a candidate by how like the written character it is
