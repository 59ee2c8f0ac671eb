"""One update of the weights, and the optimizers that make it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from nbutils.errors import CourseError
from nbutils.training.muon import Muon
from nbutils.training.settings import TrainingSettings
from nbutils.transformer.roles import roles_of, weights_in


def train_step(
    model: nn.Module,
    batch: Any,
    loss_function: Callable,
    optimizers: list[Optimizer],
    clip: float,
) -> float:
    """Learn from one batch, and return its loss."""
    model.train()  # dropout on
    model.zero_grad()  # or backward would add to the last step's gradients
    loss = loss_function(model, batch)
    loss.backward()  # fills every parameter's .grad
    nn.utils.clip_grad_norm_(model.parameters(), clip)
    for optimizer in optimizers:
        optimizer.step()  # moves the parameters that this optimizer was given
    return loss.item()


def make_optimizers(model: nn.Module, settings: TrainingSettings) -> list[Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimizer == "adam":
        return [
            torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
        ]
    if settings.optimizer == "momentum":
        return [
            torch.optim.SGD(model.parameters(), rate, momentum=0.99, weight_decay=decay)
        ]
    if not (
        matrices := [
            weight
            for weight in weights_in(model, roles_of(model).hidden)
            if weight.dim() == 2
        ]
    ):
        raise CourseError(
            f"Muon finds no hidden matrix in {type(model).__name__}: give it a weight_roles method that names some."
        )
    others = weights_in(model, list(set(model.parameters()) - set(matrices)))
    adam = torch.optim.AdamW(
        [{"params": others}], rate, betas=(0.9, 0.98), weight_decay=decay, fused=True
    )
    return [Muon(matrices, rate, decay), adam]
