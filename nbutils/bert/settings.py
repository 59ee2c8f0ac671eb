"""The sizes and choices that describe a BERT."""

from dataclasses import dataclass
from typing import Literal

from nbutils.settings import Count, Whole
from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class BertSettings(TransformerSettings):
    """The defaults are BERT-base's. The two hints are this course's, for small models: see `hints.py`."""

    width: Count = 768
    heads: Count = 12
    feed_forward: Whole = 3072
    encoder_layers: Whole = 12
    activation: Literal["relu", "gelu"] = "gelu"
    positions: Literal["learned"] = "learned"
    max_length: Count = 512
    near_hint: bool = False
    shared_hint: bool = False


BASE = BertSettings()
LARGE = BASE.but(width=1024, heads=16, feed_forward=4096, encoder_layers=24)
