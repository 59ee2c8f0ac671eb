"""The one training loop: it schedules, evaluates, keeps the best weights, stops cleanly and resumes."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import torch
from torch import nn

from nbutils.errors import CourseError
from nbutils.files import sole_use
from nbutils.training.devices import has_bfloat16
from nbutils.training.distributed import SharedStep, by_leader, check_same_run, rank, total, world_size
from nbutils.training.formats import fingerprint
from nbutils.training.progress import PROGRESS_FILE, History, Progress, Watcher
from nbutils.training.schedules import rate_factor
from nbutils.training.settings import TrainingSettings
from nbutils.training.step import make_optimizers, train_step
from nbutils.training.tensor_files import copy_weights, load_weights


class Diverged(CourseError):
    """The loss stopped being a number. `history` is the run until then."""

    def __init__(self, loss: float, history: History) -> None:
        super().__init__(f"The loss became {loss} after {history.step} steps: try a lower learning rate.")
        self.history = history


def fit(
    model: nn.Module,
    settings: TrainingSettings,
    *,
    batches: Callable[[int], Sequence[Any]],
    loss_function: Callable,
    evaluate: Callable[[nn.Module], float | dict[str, float]] | None = None,
    step: Callable = train_step,
    schedule: Callable[[int, TrainingSettings], float] = rate_factor,
    folder: Path | None = None,
    save: Callable[[], None] = lambda: None,
    resume: bool = False,
    identity: Any = None,
    watch: Callable[[History], None] = lambda history: None,
    stop_after: int | None = None,
    patience: int | None = None,
    divide: Callable | None = None,
    finish: Callable[[], None] = lambda: None,
    formerly: list[Any] | None = None,
) -> History:
    """Train `model`, and leave it in eval mode with the weights that `evaluate` scored lowest.

    `evaluate` gives the dev loss, or scores by name with that under "loss"; the history keeps the others too.
    Without it, the model keeps its last weights.
    `batches(epoch)` must give the same batches whenever it is asked. `save` is called when the model holds
    its best weights, and `finish` before the last `save`. Progress is kept in `folder`, which no other run may use
    meanwhile, until the run finishes; `resume` goes on from there, if the settings and `identity` (any JSON, or
    settings) are unchanged. `formerly` is those two as an earlier release wrote them. An interrupt, like reaching
    step `stop_after`, ends the run after the current step; a second interrupt ends it at once.
    With `patience`, the run is finished once that many evaluations in a row have not beaten the best.
    Several processes need `divide` (see `SharedStep`); only their leader calls `evaluate`, `save` and `watch`.
    """
    if world_size() > 1 and divide is None:
        raise CourseError("This model trains in one process only: run it without torchrun.")
    seed = torch.initial_seed()
    optimizers = make_optimizers(model, settings)
    if resume and folder is None:
        raise CourseError("Name the folder of the run to resume.")
    identities = [
        fingerprint([*run, world_size()]) for run in ([settings, identity], formerly or [asdict(settings), identity])
    ]
    check_same_run(identities[0])
    progress = Progress(model, optimizers, History(settings.steps), identities)
    device = next(model.parameters()).device
    if settings.mixed_precision and has_bfloat16(device):
        loss_function = torch.autocast(device.type, torch.bfloat16)(loss_function)
    interval = math.ceil(settings.steps / settings.evaluations)

    with ExitStack() as claim, _deferred_interrupt() as interrupted:
        if folder is not None:
            by_leader(lambda: claim_folder(folder, resume, claim))
            if resume:
                progress.restore(folder)
        history = progress.history
        if world_size() > 1 and divide:
            step = SharedStep(step, model, divide, lambda: [seed, history.step])
        for batch in _remaining_batches(batches, history):
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = settings.learning_rate * schedule(history.step, settings)
            history.losses.append(_finite(step(model, batch, loss_function, optimizers, settings.clip), history))
            if evaluate and (history.step % interval == 0 or history.finished):
                scores = _scores(evaluate, model)
                dev_loss = _finite(scores.pop("loss"), history)
                for name, score in scores.items():
                    history.dev_scores.setdefault(name, []).append(score)
                improved = dev_loss < min(history.dev_losses, default=math.inf)
                history.dev_steps.append(history.step)
                history.dev_losses.append(dev_loss)
                if improved:
                    progress.best = copy_weights(model)
                elif patience and min(history.dev_losses[:-patience], default=math.inf) == min(history.dev_losses):
                    history.steps = history.step
                if folder is not None:
                    progress.save(folder)
                if improved:
                    by_leader(save)
            if rank() == 0:
                watch(history)
            if total(interrupted.is_set()) or history.step == stop_after:
                break

        if folder is not None and not history.finished:
            progress.save(folder)
        # This last look stays out of the history, so that a resumed run equals an unbroken one.
        if (
            progress.best
            and evaluate
            and (history.finished or not _scores(evaluate, model)["loss"] < min(history.dev_losses))
        ):
            load_weights(model, progress.best)
        model.eval()
        finish()
        by_leader(save)
        if folder is not None and history.finished:
            by_leader(lambda: (folder / PROGRESS_FILE).unlink(missing_ok=True))
    if isinstance(watch, Watcher) and not history.finished and rank() == 0:
        watch.stopped(history, folder)
    return history


def _scores(evaluate: Callable, model: nn.Module) -> dict[str, float]:
    result = by_leader(lambda: evaluate(model.eval()))
    return dict(result) if isinstance(result, dict) else {"loss": result}


def claim_folder(folder: Path, resume: bool, claim: ExitStack) -> None:
    if folder.exists() or not resume:
        claim.enter_context(sole_use(folder))
    if resume and not (folder / PROGRESS_FILE).is_file():
        raise CourseError(f"{folder} holds no unfinished run to resume.")
    if not resume and any(not path.name.startswith(".") for path in folder.iterdir()):
        resuming = ", or resume the run in it" * (folder / PROGRESS_FILE).is_file()
        raise CourseError(f"{folder} is not empty: choose another folder{resuming}.")


def _finite(loss: float, history: History) -> float:
    if not math.isfinite(loss):
        raise Diverged(loss, history)
    return loss


def _remaining_batches(batches: Callable[[int], Sequence[Any]], history: History) -> Iterator[Any]:
    """The batches of the steps not yet taken, timing each epoch as it goes."""
    to_skip, clock = history.step, time.perf_counter()
    for epoch in count():
        if not (epoch_batches := batches(epoch)):
            raise CourseError("There is nothing to train on.")
        for batch in epoch_batches[to_skip:]:
            if history.finished:
                return
            if len(history.epoch_seconds) <= epoch:
                history.epoch_seconds.append(0.0)
            yield batch
            now = time.perf_counter()
            history.epoch_seconds[epoch] += now - clock
            clock = now
        to_skip = max(0, to_skip - len(epoch_batches))


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into a flag, so that it cannot land in the middle of an update."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
