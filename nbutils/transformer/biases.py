"""Attention biases: soft masks, added to the scores, that tell a small model where to look first."""

import torch
from torch import Tensor


def distance_penalty(
    length: int, heads: int, device: torch.device | None = None
) -> Tensor:
    """Heads take turns to favour the token before, the token after, and the
    neighbourhood: [heads, query, key]."""
    places = torch.arange(length, device=device)
    offset = places - places[:, None]  # [query, key]: -1 at the token before the query
    kinds = [2.0 * (offset + 1).abs(), 2.0 * (offset - 1).abs(), 0.5 * offset.abs()]
    # At most 16, so that distant keys are not hidden completely.
    penalty = torch.stack([kinds[head % 3] for head in range(heads)]).clamp(max=16)
    penalty[-1] = 0  # the last head sees the whole input alike
    penalty[:, 0] = 0  # and so does [CLS], in every head
    return -penalty


def recency_penalty(
    length: int, heads: int, device: torch.device | None = None
) -> Tensor:
    """Head h favours the byte h + 1 places back, and the last head all recent bytes: [heads, query, key]."""
    places = torch.arange(length, device=device)
    back = places[:, None] - places  # [query, key]
    penalties = [2.0 * (back - head - 1).abs() for head in range(heads - 1)] + [
        0.25 * back.abs()
    ]
    return torch.stack(penalties).clamp(max=16)  # distant keys stay visible


def with_mask(bias: Tensor, visible: Tensor) -> Tensor:
    """One soft mask that does the work of both: [heads, query, key], [..., key] -> [..., heads, query, key]."""
    return torch.where(visible, bias, torch.finfo(bias.dtype).min)
