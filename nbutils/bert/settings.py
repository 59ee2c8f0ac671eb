"""The sizes and choices that describe a BERT."""

from dataclasses import dataclass, replace
from typing import Literal

from nbutils.transformer import TransformerSettings


@dataclass(frozen=True, kw_only=True)
class BertSettings(TransformerSettings):
    """The defaults are BERT-base's. The two hints are this course's, for small models: see `hints.py`."""

    width: int = 768
    heads: int = 12
    feed_forward: int = 3072
    encoder_layers: int = 12
    activation: Literal["relu", "gelu"] = "gelu"
    max_length: int = 512
    near_hint: bool = False
    shared_hint: bool = False


BASE = BertSettings()
LARGE = replace(BASE, width=1024, heads=16, feed_forward=4096, encoder_layers=24)
