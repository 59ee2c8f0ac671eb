"""Masks. True means "this key may be looked at"."""

import torch
from torch import Tensor


def padding_mask(tokens: Tensor, pad: int = 0) -> Tensor:
    """Hide the keys that are padding: [batch, key] -> [batch, 1, 1, key]."""
    return (tokens != pad)[:, None, None, :]


def causal_mask(length: int, device: torch.device | None = None) -> Tensor:
    """Let each query see itself and the keys before it: [query, key]."""
    return torch.ones(length, length, dtype=torch.bool, device=device).tril()


def target_mask(tokens: Tensor, pad: int = 0) -> Tensor:
    """Hide padding and the future: [batch, length] -> [batch, 1, query, key]."""
    return padding_mask(tokens, pad) & causal_mask(tokens.size(1), tokens.device)
