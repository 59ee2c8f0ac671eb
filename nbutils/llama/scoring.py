"""The loss on text that was not trained on."""

import torch
from torch import Tensor, nn

from nbutils.llama.loss import next_token_loss

_AT_ONCE = 512  # tokens; SmolLM2's logits take 0.2 MB for each


@torch.no_grad()
def held_out_loss(model: nn.Module, windows: Tensor) -> float:
    """In nats a token, over [count, length + 1]."""
    batches = windows.to(next(model.parameters()).device).split(max(1, _AT_ONCE // (windows.size(1) - 1)))
    return sum(next_token_loss(model.eval(), batch).item() * len(batch) for batch in batches) / len(windows)
