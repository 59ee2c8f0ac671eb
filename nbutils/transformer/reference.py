"""PyTorch's own layers, given our weights, to compare ours with."""

from typing import cast

import torch
from torch import Tensor, nn

from nbutils.transformer.attention import MultiHeadAttention
from nbutils.transformer.layers import DecoderLayer, EncoderLayer, Residual
from nbutils.transformer.settings import TransformerSettings


def attention_state(block: MultiHeadAttention) -> dict[str, Tensor]:
    """A `MultiHeadAttention`'s weights, named and joined as `nn.MultiheadAttention` has them."""
    maps = (block.query, block.key, block.value)
    joined = {f"in_proj_{kind}": torch.cat([getattr(linear, kind) for linear in maps]) for kind in ("weight", "bias")}
    return joined | block.output.state_dict(prefix="out_proj.")


def pytorch_twin(layer: EncoderLayer | DecoderLayer, settings: TransformerSettings) -> nn.Module:
    """The built-in encoder or decoder layer that should compute what `layer` does, in eval mode."""
    blocks = {"self_attn": layer.self_attention}
    if is_decoder := len(layer.residuals) == 3:  # not isinstance: a lesson has classes of its own
        blocks["multihead_attn"] = cast(DecoderLayer, layer).cross_attention
    twin = (nn.TransformerDecoderLayer if is_decoder else nn.TransformerEncoderLayer)(
        settings.width,
        settings.heads,
        settings.feed_forward,
        activation=settings.activation,
        norm_first=settings.norm == "pre",
        batch_first=True,
    )
    state = {f"{name}.{key}": value for name, block in blocks.items() for key, value in attention_state(block).items()}
    state |= layer.feed_forward.widen.state_dict(prefix="linear1.")
    state |= layer.feed_forward.narrow.state_dict(prefix="linear2.")
    for number, residual in enumerate(cast(list[Residual], layer.residuals), start=1):
        state |= residual.norm.state_dict(prefix=f"norm{number}.")
    twin.load_state_dict(state)
    return twin.eval()
