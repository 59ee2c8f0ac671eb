"""Two ways to draw a model's first weights."""

import torch
from torch import nn

from nbutils.errors import CourseError, log
from nbutils.transformer.roles import roles_of, weights_in


def xavier_initialise(model: nn.Module) -> None:
    """Redraw every matrix, so that signals keep about their size through the layers."""
    for parameter in model.parameters():
        if parameter.dim() > 1:  # not the biases, nor LayerNorm's scale and shift
            nn.init.xavier_uniform_(parameter)


@torch.no_grad()
def quiet_initialise(model: nn.Module, within: nn.Module | None = None) -> None:
    """Zero-initialise the residual branches, and start the token vectors small."""
    hidden, silent, small = (
        weights_in(model if within is None else within, parts)
        for parts in roles_of(model)
    )
    advice = f"Zero initialisation finds no residual branch in {type(model).__name__}: give it a weight_roles method."
    if not (hidden or silent or small):
        raise CourseError(advice)
    # It can still train, though perhaps not at so high a rate.
    if hidden and not silent:
        log.warning(advice)
    for weight in silent:
        weight.zero_()
    for weight in small:
        weight.mul_(0.4)
