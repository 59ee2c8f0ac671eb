"""The way from the course's decoder to Llama's, one change at a time, for the stored trial."""

from typing import cast

import torch
from torch import Tensor, nn

from nbutils.llama.model import LlamaAttention, LlamaSettings, RMSNorm, SwiGLU, rotary_angles
from nbutils.transformer import Encoder, EncoderLayer, Residual, Roles, TransformerSettings, causal_mask

STAGES = ("the course's decoder", "no biases", "RMSNorm", "rotary positions", "SwiGLU", "grouped-query attention")


class _Rotary(nn.Module):
    """`LlamaAttention`, called as an `EncoderLayer` calls its own."""

    def __init__(self, settings: LlamaSettings) -> None:
        super().__init__()
        self.block, self.d_k, self.base = (
            LlamaAttention(settings),
            settings.width // settings.heads,
            settings.rotary_base,
        )

    def forward(self, x: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> tuple[Tensor, None]:
        angles = rotary_angles(torch.arange(x.size(1), device=x.device), self.d_k, self.base)
        return self.block(x, angles, mask), None


class PartlyModern(nn.Module):
    """The course's pre-norm stack under a causal mask, with the changes up to `stage` made in it.

    `settings` describe the last stage. The others get the d_ff that gives their matrices as many parameters.
    """

    def __init__(self, vocabulary_size: int, settings: LlamaSettings, stage: str, context: int) -> None:
        super().__init__()
        made, width = STAGES[: STAGES.index(stage) + 1], settings.width
        if "grouped-query attention" not in made:
            ungrouped = 2 * (width - settings.kv_heads * width // settings.heads)  # more columns in W^K and W^V
            settings = settings.but(kv_heads=settings.heads, feed_forward=settings.feed_forward - ungrouped // 3)
        plain = TransformerSettings(norm="pre", positions="sinusoidal", embedding_dropout=0, dropout=0, inner_dropout=0)
        sizes = {"heads": settings.heads, "feed_forward": settings.feed_forward * 3 // 2, "max_length": context}
        self.stack = Encoder(vocabulary_size, plain.but(width=width, encoder_layers=settings.layers, **sizes))
        self.output = nn.Linear(width, vocabulary_size)
        if "no biases" in made:
            for linear in (part for part in self.modules() if isinstance(part, nn.Linear)):
                linear.register_parameter("bias", None)
        if "RMSNorm" in made:
            for owner in [part for part in self.modules() if isinstance(part, Residual | Encoder)]:
                owner.add_module("norm", RMSNorm(width))
        for layer in self.stack.layers:
            if "rotary positions" in made:
                self.stack.embedding.positions.zero_()
                layer.add_module("self_attention", _Rotary(settings))
            if "SwiGLU" in made:
                layer.add_module("feed_forward", SwiGLU(width, settings.feed_forward))

    def forward(self, ids: Tensor) -> Tensor:
        return self.output(self.stack(ids, causal_mask(ids.size(1), ids.device)))

    def weight_roles(self) -> Roles:
        layers = cast(list[EncoderLayer], list(self.stack.layers))
        blocks = [part.block if isinstance(part := layer.self_attention, _Rotary) else part for layer in layers]
        silent = [block.output for block in blocks] + [layer.feed_forward.narrow for layer in layers]
        return Roles(hidden=layers, silent=silent, small=[self.stack.embedding.tokens])
