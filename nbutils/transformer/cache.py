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
        self.block, self.mask = block, mask
        self.keys, self.values = self.project(x)  # [batch, heads, key, d]

    def project(self, x: Tensor) -> list[Tensor]:
        return [
            split_heads(linear(x), self.block.heads).contiguous()
            for linear in (self.block.key, self.block.value)
        ]

    def attend(self, x: Tensor) -> Tensor:
        weights = attention_weights(
            split_heads(self.block.query(x), self.block.heads), self.keys, self.mask
        )
        return self.block.output(join_heads(weights @ self.values))

    def add_and_attend(self, x: Tensor, mask: Tensor) -> Tensor:
        """For self-attention, where the new token becomes a key too."""
        key, value = self.project(x)
        self.keys, self.values = (
            torch.cat([self.keys, key], dim=2),
            torch.cat([self.values, value], dim=2),
        )
        self.mask = torch.cat([self.mask, mask], dim=3)
        return self.attend(x)

    def keep(self, rows: Tensor) -> None:
        self.keys, self.values = (
            self.keys.index_select(0, rows),
            self.values.index_select(0, rows),
        )
        self.mask = self.mask.index_select(0, rows)
