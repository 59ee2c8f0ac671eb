"""The loss, with its three auxiliary parts, and a way to see which predictions it really asks for."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.charlm.model import CharModel
from nbutils.settings import Checked


@dataclass(frozen=True)
class Auxiliary(Checked):
    """Which of the three auxiliary losses are on."""

    positions: bool = True
    layers: bool = True
    targets: bool = True


def prediction_loss(
    logits: Tensor, window: Tensor, ahead: int, every_position: bool
) -> Tensor:
    """The mean cross-entropy of `logits` against the bytes `ahead` places on.

    `logits` is [batch, length, 256], and `window` is [batch, length + 2].
    """
    length = logits.size(1)
    targets = window[:, ahead : ahead + length]  # [batch, length]
    if not every_position:
        logits = logits[:, -1:]  # [batch, 1, 256]
        targets = targets[:, -1:]  # [batch, 1]
    # cross_entropy wants one axis of positions, so join the batch and the length.
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


def contributing_layers(depth: int, progress: float) -> list[int]:
    """The layers, counted from 1, that still predict when the share `progress` of
    training is done."""
    layers = []
    for layer in range(1, depth):
        if progress < layer / (2 * depth):  # the lowest layer stops first
            layers.append(layer)
    return [*layers, depth]  # the last layer never stops


def char_loss(
    model: CharModel, window: Tensor, progress: float, auxiliary: Auxiliary
) -> Tensor:
    """The whole loss on `window`, which is [batch, length + 2]."""
    # The last two bytes are only ever targets. One pass serves all the terms.
    states = model.states(window[:, :-2])  # each [batch, length, d_model]
    depth = len(states)
    layers = contributing_layers(depth, progress) if auxiliary.layers else [depth]
    # The next byte counts in full, and the byte after it by half.
    weights = {1: 1.0, 2: 0.5} if auxiliary.targets else {1: 1.0}
    terms = []
    for layer in layers:
        state = states[layer - 1]  # layers are counted from 1, and lists from 0
        for ahead, weight in weights.items():
            logits = model.predict(state, layer, ahead)  # [batch, length, 256]
            loss = prediction_loss(logits, window, ahead, auxiliary.positions)
            terms.append(weight * loss)
    return torch.stack(terms).sum()  # a sum, so no term's weight depends on the others


def predictions_asked(
    model: CharModel, loss: Callable[[], Tensor]
) -> dict[tuple[int, int], list[int | None]]:
    """For each (layer, ahead) that `loss()` trains: the byte wanted at each position of the first window, or None."""
    outputs: dict[nn.Module, Tensor] = {}

    def keep(classifier: nn.Module, inputs: tuple, logits: Tensor) -> None:
        logits.retain_grad()
        outputs[classifier] = logits

    hooks = [classifier.register_forward_hook(keep) for classifier in model.classifiers]
    try:
        loss().backward()
    finally:
        model.zero_grad()
        for hook in hooks:
            hook.remove()
    asked = {}
    for number, classifier in enumerate(model.classifiers):
        if classifier in outputs and (gradient := outputs[classifier].grad) is not None:
            # Cross-entropy's gradient is negative at the wanted byte alone.
            asked[number // 2 + 1, number % 2 + 1] = [
                int(row.argmin()) if row.any() else None for row in gradient[0]
            ]
    return asked
