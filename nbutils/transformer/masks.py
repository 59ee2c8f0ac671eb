"""Masks. True means "this key may be looked at"."""

import torch
from torch import Tensor


def padding_mask(tokens: Tensor, pad: int = 0) -> Tensor:
    """Hide the keys that are padding: [batch, key] -> [batch, 1, 1, key]."""
    real = tokens != pad  # [batch, key]
    return real[:, None, None, :]  # the same for every head and every query


def causal_mask(length: int, device: torch.device | None = None) -> Tensor:
    """Let each query see itself and the keys before it: [query, key]."""
    everything = torch.ones(length, length, dtype=torch.bool, device=device)
    return everything.tril()  # the lower triangle, with the diagonal


def target_mask(tokens: Tensor, pad: int = 0) -> Tensor:
    """Hide padding and the future: [batch, length] -> [batch, 1, query, key]."""
    real = padding_mask(tokens, pad)  # [batch, 1, 1, key]
    past = causal_mask(tokens.size(1), tokens.device)  # [query, key]
    return real & past
