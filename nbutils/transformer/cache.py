"""Keys and values kept from step to step, so that decoding reads only what is new."""

import torch
from torch import Tensor

from nbutils.transformer.attention import (
    MultiHeadAttention,
    attention_weights,
    join_heads,
    split_heads,
)


class KeyValueCache:
    """The keys and values that one attention block has computed so far."""

    def __init__(self, block: MultiHeadAttention, x: Tensor, mask: Tensor) -> None:
        self.block = block
        self.keys, self.values = self.project(x)  # [batch, heads, key, d_k]
        self.mask = mask  # [batch, 1, 1, key]; False at padding

    def project(self, x: Tensor) -> list[Tensor]:
        """The keys and the values of x, which is [batch, length, d_model]."""
        k = split_heads(self.block.key(x), self.block.heads)
        v = split_heads(self.block.value(x), self.block.heads)
        # Put in order in memory now, or `@` would copy them at every step.
        return [k.contiguous(), v.contiguous()]

    def attend(self, x: Tensor) -> Tensor:
        """The block's result for the queries of x, over all that is stored."""
        q = split_heads(self.block.query(x), self.block.heads)
        weights = attention_weights(q, self.keys, self.mask)
        mixed = weights @ self.values  # [batch, heads, query, d_k]
        return self.block.output(join_heads(mixed))  # [batch, query, d_model]

    def add_and_attend(self, x: Tensor, mask: Tensor) -> Tensor:
        """For self-attention. A token attends to itself too, so store it first."""
        k, v = self.project(x)
        self.keys = torch.cat([self.keys, k], dim=2)  # along the key axis
        self.values = torch.cat([self.values, v], dim=2)
        self.mask = torch.cat([self.mask, mask], dim=3)
        return self.attend(x)

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows of the batch, in this order."""
        self.keys = self.keys.index_select(0, rows)  # a faster self.keys[rows]
        self.values = self.values.index_select(0, rows)
        self.mask = self.mask.index_select(0, rows)
