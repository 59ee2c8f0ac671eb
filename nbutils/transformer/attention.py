"""Scaled dot-product attention and its multi-head form (Vaswani et al., 2017, section 3.2)."""

import math

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None = None) -> Tensor:
    """How much each query takes from each key.

    [..., query, d], [..., key, d] -> [..., query, key]
    """
    scores = query @ key.transpose(-2, -1) / math.sqrt(query.size(-1))
    if mask is not None and mask.is_floating_point():
        scores = scores + mask.to(scores.dtype)  # a soft mask, needed only in lesson 10
    elif mask is not None:
        # The dtype's own minimum: -1e10 overflows float16, and -inf makes a fully
        # hidden row NaN.
        scores = scores.masked_fill(~mask, torch.finfo(scores.dtype).min)
    return scores.softmax(dim=-1)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """[batch, length, width] -> [batch, heads, length, width / heads]"""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    """[batch, heads, length, width / heads] -> [batch, length, width]"""
    return x.transpose(1, 2).flatten(2)


class MultiHeadAttention(nn.Module):
    """Returns the new vectors and the weights.

    [batch, query, width] and [batch, heads, query, key]
    """

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        if width % heads:
            raise CourseError(
                f"A width of {width} cannot be shared equally among {heads} heads."
            )
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        q = split_heads(self.query(query), self.heads)  # [batch, heads, query, d]
        k = split_heads(self.key(key), self.heads)  # [batch, heads, key, d]
        v = split_heads(self.value(value), self.heads)  # [batch, heads, key, d]
        weights = attention_weights(q, k, mask)  # [batch, heads, query, key]
        mixed = self.dropout(weights) @ v  # [batch, heads, query, d]
        return self.output(join_heads(mixed)), weights
