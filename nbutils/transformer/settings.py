"""The sizes and choices that describe a Transformer."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class TransformerSettings:
    """The defaults are the textbook recipe's."""

    width: int = 256
    heads: int = 8
    feed_forward: int = 512
    encoder_layers: int = 3
    decoder_layers: int = 3
    norm: Literal["post", "pre"] = "post"
    activation: Literal["relu", "gelu"] = "relu"
    positions: Literal["learned", "sinusoidal"] = "learned"
    max_length: int = 100
    tie_output: bool = False
    embedding_dropout: float = 0.1
    dropout: float = 0.1  # on each sublayer's result
    inner_dropout: float = 0.1  # on attention weights and inside the feed-forward
