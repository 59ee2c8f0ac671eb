"""Finding out which predictions a loss really asks for, by following its gradient."""

from collections.abc import Callable

from torch import Tensor, nn

from nbutils.charlm.model import CharModel


def predictions_asked(model: CharModel, loss: Callable[[], Tensor]) -> dict[tuple[int, int], list[int | None]]:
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
            asked[number // 2 + 1, number % 2 + 1] = [int(row.argmin()) if row.any() else None for row in gradient[0]]
    return asked
