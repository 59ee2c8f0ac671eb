"""The one loss of pre-training and of adapting."""

import torch.nn.functional as F
from torch import Tensor, nn


def next_token_loss(model: nn.Module, windows: Tensor) -> Tensor:
    """The mean cross-entropy of each token but the first of [batch, length + 1]."""
    logits = model(windows[:, :-1])  # [batch, length, vocabulary]
    following = windows[:, 1:]  # the same text, one place on
    return F.cross_entropy(logits.flatten(0, 1), following.flatten())
