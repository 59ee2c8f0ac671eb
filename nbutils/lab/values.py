"""Cross-attention whose values come from the decoder: two ways to make the shapes fit, and neither works."""

from typing import cast

import torch
from torch import Tensor

from nbutils.transformer import (
    DecoderLayer,
    MultiHeadAttention,
    attention_weights,
    join_heads,
    split_heads,
)
from nbutils.translation import Seq2Seq


class DecoderValues(MultiHeadAttention):
    """Queries and values from the decoder, keys from the encoder.

    `own` says which state stands in for key j.
    """

    own = True  # the query's own; if False, the decoder's state at position j

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        # `query` holds the decoder's states, and `key` the encoder's.
        q = split_heads(self.query(query), self.heads)  # [batch, heads, target, d_k]
        k = split_heads(self.key(key), self.heads)  # [batch, heads, source, d_k]
        weights = attention_weights(q, k, mask)  # [batch, heads, target, source]
        # The change: project the decoder's states, and leave `value` unused.
        v = split_heads(self.value(query), self.heads)  # [batch, heads, target, d_k]
        if self.own:
            mixed = weights.sum(dim=-1, keepdim=True) * v
        else:
            # One value for each key. If the target is too short, start it again.
            positions = torch.arange(k.size(2), device=v.device) % v.size(2)
            mixed = weights @ v[:, :, positions]  # [batch, heads, target, d_k]
        return self.output(join_heads(mixed)), weights


def take_values_from_decoder(
    model: Seq2Seq, own: bool, block: type[DecoderValues] = DecoderValues
) -> None:
    """Replace every cross-attention by a `block` with the same weights."""
    for layer in cast(list[DecoderLayer], model.decoder.layers):
        replacement = block(model.settings.width, model.settings.heads)
        replacement.load_state_dict(layer.cross_attention.state_dict())
        replacement.own = own
        layer.cross_attention = replacement
