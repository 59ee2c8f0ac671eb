"""The encoder layer, the decoder layer and their parts."""

from collections.abc import Callable

from torch import Tensor, nn

from nbutils.transformer.attention import MultiHeadAttention
from nbutils.transformer.settings import TransformerSettings


class FeedForward(nn.Module):
    """The same two-layer network at every position: [..., width] -> [..., width]."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.widen = nn.Linear(settings.width, settings.feed_forward)
        self.activation = {"relu": nn.ReLU, "gelu": nn.GELU}[settings.activation]()
        self.dropout = nn.Dropout(settings.inner_dropout)
        self.narrow = nn.Linear(settings.feed_forward, settings.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.dropout(self.activation(self.widen(x))))


class Residual(nn.Module):
    """Add a sublayer's result to its input, with a LayerNorm before the sublayer or
    after the sum."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.pre_norm = {"pre": True, "post": False}[settings.norm]
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    """Self-attention, then feed-forward: [batch, length, width] in and out."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(
            settings.width, settings.heads, settings.inner_dropout
        )
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        x = self.residuals[0](x, lambda h: self.self_attention(h, h, h, mask)[0])
        return self.residuals[1](x, self.feed_forward)


class DecoderLayer(nn.Module):
    """Self-attention, cross-attention to the encoder's `memory`, then feed-forward."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(
            settings.width, settings.heads, settings.inner_dropout
        )
        self.cross_attention = MultiHeadAttention(
            settings.width, settings.heads, settings.inner_dropout
        )
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(3))

    def forward(
        self, x: Tensor, mask: Tensor | None, memory: Tensor, memory_mask: Tensor | None
    ) -> Tensor:
        x = self.residuals[0](x, lambda h: self.self_attention(h, h, h, mask)[0])
        x = self.residuals[1](
            x, lambda h: self.cross_attention(h, memory, memory, memory_mask)[0]
        )
        return self.residuals[2](x, self.feed_forward)
