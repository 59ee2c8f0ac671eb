"""Training for a fixed number of operations, which is the same on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from nbutils.errors import CourseError
from nbutils.lab.trials import Lab, Trial, whole
from nbutils.training import History, TrainingSettings
from nbutils.training.step import train_step
from nbutils.training.tensor_files import copy_weights, load_weights
from nbutils.translation import Translator, score, train_translator

MOST_STEPS = 3000  # or tiny batches would make a run last for hours


class Meter(TorchDispatchMode):
    """Counts what PyTorch's FlopCounterMode does, by its formulas. That one would double a small model's time."""

    flops = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if formula := flop_registry.get(func.overloadpacket):
            self.flops += formula(*args, **(kwargs or {}), out_val=result)
        return result

    @contextmanager
    def running(self) -> Iterator[None]:
        """The CPU's fused attention and LSTM have no formula, and would be free. So they run as plain products."""
        fused, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
        try:
            with sdpa_kernel(SDPBackend.MATH), self:
                yield
        finally:
            torch.backends.mkldnn.enabled = fused


def train_on_budget(lab: Lab, trial: Trial, flops: float, seed: int = 0) -> tuple[Translator, dict[str, Any]]:
    """Train until `flops` are spent on matrix products, the optimizer's included, and score the last weights on dev.

    The trial's own `steps` are ignored: its schedule follows the share of the budget that has been spent.
    """
    if trial.parent or trial.dictionary_pairs or trial.marked_pairs:
        raise CourseError("A run on a budget has only the training pairs: no parent, dictionary_pairs or marked_pairs.")
    if trial.to != "en":
        raise CourseError("A run on a budget translates into English: leave `to` as it was.")
    if trial.schedule not in lab.schedules:
        raise CourseError(f"Unknown schedule {trial.schedule!r}: choose from {', '.join(lab.schedules)}.")
    meter, spent = Meter(), [0]  # after each step that was paid for
    translator, examples = lab.prepare(trial, seed)

    def step(model: nn.Module, *rest: Any) -> float:
        before = copy_weights(model)
        with meter.running():
            loss = train_step(model, *rest)
        if meter.flops <= flops:
            spent.append(meter.flops)
        elif len(spent) == 1:
            raise CourseError("One step costs more than the whole budget: choose a smaller model or batch.")
        else:  # its price was known only afterwards
            load_weights(model, before)
        return loss

    def schedule(step: int, settings: TrainingSettings) -> float:
        return lab.schedules[trial.schedule](max(step, MOST_STEPS * meter.flops / flops), settings)

    def watch(history: History) -> None:
        # Never the next step, at which the loop would set weights aside as the best.
        expected = max(history.step + 2, round(history.step * flops / max(1, meter.flops)))
        history.steps = history.step if meter.flops > flops else min(expected, MOST_STEPS)
        lab.watch(history)

    recipe = replace(trial, build=None).adjusted(MOST_STEPS).but(evaluations=1)
    parts: dict[str, Any] = {"step": step, "schedule": schedule, "watch": watch}
    history = whole(train_translator(translator, lab.corpus, recipe, seed=seed, examples=examples, **parts))
    sources, references = translator.sides(lab.corpus.dev)
    scores, steps = score(translator.translate(sources, beam=1), references), len(spent) - 1
    found = {"bleu": scores.bleu, "chrf": scores.chrf, "steps": steps, "flops": spent[-1], "seconds": history.seconds}
    return translator, found | {"parameters": sum(weight.numel() for weight in translator.model.parameters())}
