"""Two ways to draw a model's first weights."""

import torch
from torch import nn


def xavier_initialise(model: nn.Module) -> None:
    """Redraw every matrix so that signals keep about the same size from layer to layer."""
    for parameter in model.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter)


@torch.no_grad()
def quiet_initialise(model: nn.Module) -> None:
    """Start every sublayer's output at zero and the token vectors small, which allows a high learning rate."""
    for name, parameter in model.named_parameters():
        if "attention.output." in name or "feed_forward.narrow." in name:
            parameter.zero_()
        elif "embedding.tokens." in name:
            parameter.mul_(0.4)
