"""The sizes and choices that describe a Transformer."""

from dataclasses import dataclass
from typing import Literal

from nbutils.settings import Count, Settings, Share, Whole


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(Settings):
    """The defaults are the textbook recipe's."""

    width: Count = 256
    heads: Count = 8  # an attention block refuses a number that does not divide the width
    feed_forward: Whole = 512
    encoder_layers: Whole = 3
    decoder_layers: Whole = 3
    norm: Literal["post", "pre"] = "post"
    activation: Literal["relu", "gelu"] = "relu"
    positions: Literal["learned", "sinusoidal"] = "learned"
    max_length: Count = 100
    tie_output: bool = False
    embedding_dropout: Share = 0.1
    dropout: Share = 0.1  # on each sublayer's result
    inner_dropout: Share = 0.1  # on attention weights and inside the feed-forward
