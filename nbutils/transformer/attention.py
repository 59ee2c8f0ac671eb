"""Scaled dot-product attention and its multi-head form (Vaswani et al., 2017, section 3.2)."""

import math

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None = None) -> Tensor:
    """How much each query takes from each key.

    [..., query, d_k], [..., key, d_k] -> [..., query, key]
    """
    d_k = query.size(-1)
    scores = query @ key.transpose(-2, -1)  # [..., query, key]
    scores = scores / math.sqrt(d_k)  # so that their variance does not grow with d_k
    if mask is not None and mask.is_floating_point():
        scores = scores + mask.to(scores.dtype)  # an attention bias, for later lessons
    elif mask is not None:
        # Not -inf, which would turn a row with no visible key into NaN.
        lowest = torch.finfo(scores.dtype).min
        scores = scores.masked_fill(~mask, lowest)
    return scores.softmax(dim=-1)  # over the keys, so each row adds up to 1


def split_heads(x: Tensor, heads: int) -> Tensor:
    """[batch, length, d_model] -> [batch, heads, length, d_k]"""
    x = x.unflatten(-1, (heads, -1))  # [batch, length, heads, d_k]
    return x.transpose(1, 2)  # since @ works on the last two axes


def join_heads(x: Tensor) -> Tensor:
    """[batch, heads, length, d_k] -> [batch, length, d_model]"""
    x = x.transpose(1, 2)  # [batch, length, heads, d_k]
    return x.flatten(2)  # a token's heads, side by side


class MultiHeadAttention(nn.Module):
    """Returns a new vector for each query, and the weights.

    [batch, query, d_model] and [batch, heads, query, key]
    """

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        if width % heads:
            raise CourseError(
                f"A width of {width} cannot be shared equally among {heads} heads."
            )
        self.heads = heads
        self.query = nn.Linear(width, width)  # W^Q of all the heads, side by side
        self.key = nn.Linear(width, width)  # W^K
        self.value = nn.Linear(width, width)  # W^V
        self.output = nn.Linear(width, width)  # W^O
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        q = split_heads(self.query(query), self.heads)  # [batch, heads, query, d_k]
        k = split_heads(self.key(key), self.heads)  # [batch, heads, key, d_k]
        v = split_heads(self.value(value), self.heads)  # [batch, heads, key, d_k]
        weights = attention_weights(q, k, mask)  # [batch, heads, query, key]
        mixed = self.dropout(weights) @ v  # [batch, heads, query, d_k]
        joined = join_heads(mixed)  # [batch, query, d_model]
        return self.output(joined), weights
