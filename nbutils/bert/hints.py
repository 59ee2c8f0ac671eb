"""Soft masks that tell a small BERT where to look first. The real BERT has none."""

import torch
from torch import Tensor

from nbutils.bert.settings import BertSettings
from nbutils.bert.wordpiece import SPECIALS
from nbutils.transformer import distance_penalty, padding_mask


def shared_tokens(tokens: Tensor, segments: Tensor) -> Tensor:
    """True at each ordinary token that also stands in the other segment: [batch, length]."""
    twins = (tokens[:, :, None] == tokens[:, None, :]) & (segments[:, :, None] != segments[:, None, :])
    return twins.any(dim=-1) & (tokens >= len(SPECIALS))


def soft_mask(tokens: Tensor, segments: Tensor, settings: BertSettings) -> Tensor:
    """What is added to the attention scores: [batch, heads, query, key]."""
    batch, length = tokens.shape
    mask = torch.zeros(batch, settings.heads, length, length, device=tokens.device)
    if settings.near_hint:
        mask += distance_penalty(length, settings.heads, tokens.device)
    if settings.shared_hint:  # in the last head, [CLS] favours the shared tokens, and itself in case there are none
        mask[:, -1, 0] += 8.0 * shared_tokens(tokens, segments)
        mask[:, -1, 0, 0] += 8.0
    return mask.masked_fill_(~padding_mask(tokens), torch.finfo(mask.dtype).min)
