"""The encoder layer, the decoder layer and their parts."""

from collections.abc import Callable

from torch import Tensor, nn

from nbutils.transformer.attention import MultiHeadAttention
from nbutils.transformer.settings import TransformerSettings


class FeedForward(nn.Module):
    """The same two-layer network at every position: [..., d_model] in and out."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        d_model, d_ff = settings.width, settings.feed_forward
        self.widen = nn.Linear(d_model, d_ff)  # W_1 and b_1
        self.activation = {"relu": nn.ReLU, "gelu": nn.GELU}[settings.activation]()
        self.dropout = nn.Dropout(settings.inner_dropout)
        self.narrow = nn.Linear(d_ff, d_model)  # W_2 and b_2

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.widen(x)  # [..., d_ff]
        hidden = self.activation(hidden)  # or the two matrices would act as one
        return self.narrow(self.dropout(hidden))


class Residual(nn.Module):
    """The paper's "Add & Norm", around any sublayer: [..., d_model] in and out."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.pre_norm = {"pre": True, "post": False}[settings.norm]
        self.norm = nn.LayerNorm(settings.width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            update = sublayer(self.norm(x))  # only the sublayer's input is normalised
            return x + self.dropout(update)
        update = sublayer(x)
        return self.norm(x + self.dropout(update))  # the stream itself is normalised


class EncoderLayer(nn.Module):
    """Self-attention, then feed-forward: [batch, length, d_model] in and out."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        sizes = settings.width, settings.heads, settings.inner_dropout
        self.self_attention = MultiHeadAttention(*sizes)
        self.feed_forward = FeedForward(settings)
        # One for each sublayer, since each has a LayerNorm of its own.
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        def attend(h: Tensor) -> Tensor:
            return self.self_attention(h, h, h, mask)[0]  # [1] is the weights

        x = self.residuals[0](x, attend)  # between tokens
        return self.residuals[1](x, self.feed_forward)  # each token alone


class DecoderLayer(nn.Module):
    """Self-attention, cross-attention to the encoder's `memory`, then feed-forward."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        sizes = settings.width, settings.heads, settings.inner_dropout
        self.self_attention = MultiHeadAttention(*sizes)
        self.cross_attention = MultiHeadAttention(*sizes)
        self.feed_forward = FeedForward(settings)
        self.residuals = nn.ModuleList(Residual(settings) for _ in range(3))

    def forward(
        self, x: Tensor, mask: Tensor | None, memory: Tensor, memory_mask: Tensor | None
    ) -> Tensor:
        def attend_to_target(h: Tensor) -> Tensor:
            return self.self_attention(h, h, h, mask)[0]

        def attend_to_source(h: Tensor) -> Tensor:
            # Queries from the target; keys and values from the source.
            return self.cross_attention(h, memory, memory, memory_mask)[0]

        x = self.residuals[0](x, attend_to_target)  # [batch, target, d_model]
        x = self.residuals[1](x, attend_to_source)  # the same shape
        return self.residuals[2](x, self.feed_forward)
