"""The one way from a recipe to a trained model, for every system."""

import json
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import torch
from torch import nn

from nbutils.corpora import Source
from nbutils.errors import CourseError
from nbutils.settings import Settings
from nbutils.training.checkpoints import read_settings
from nbutils.training.distributed import by_leader, world_size
from nbutils.training.formats import as_built, described, fingerprint
from nbutils.training.loop import fit
from nbutils.training.progress import AnotherRun, History
from nbutils.training.settings import BaseRecipe, TrainingSettings


class Model(Protocol):
    """An `nn.Module` that keeps the settings from which it can be built again."""

    @property
    def settings(self) -> Settings: ...


class Epoch(NamedTuple):
    number: int  # from 0
    seed: int  # its own, to shuffle with
    steps: int  # of the whole run


def train_by_recipe(
    model: Model,
    recipe: BaseRecipe,
    *,
    corpus: Source,
    data: Any,
    steps_per_pass: int,
    batches: Callable[[Epoch], Sequence[Any]],
    save: Callable[[Path, dict[str, Any]], None],
    sizes: dict[str, int] | None = None,
    seed: int = 0,
    folder: Path | str | None = None,
    command: str | None = None,
    resume: bool = False,
    **options: Any,
) -> History:
    """Train in place, keeping the best checkpoint in `folder`. `loss_function`, `evaluate` and the rest go to `fit`.

    `data` is what the model reads, as JSON or as a hash: the run resumes with no other. `batches` must give the same
    whenever it is asked for an epoch. `save(folder, notes)` writes a checkpoint whose settings are those notes, in
    which `sizes` describe the data and `command` is what to type to train it again.
    """
    settings, path = recipe.planned(steps_per_pass), None if folder is None else Path(folder)
    data = data if isinstance(data, str) else fingerprint(data if path or world_size() > 1 else None)
    notes = {
        "model": asdict(model.settings),
        "recipe": {name: value for name, value in asdict(recipe).items() if name not in ("model", "training")},
        "training": asdict(settings),
        "steps": recipe.training.steps,  # as asked for, before a small corpus cut them short
        "seed": seed,
        "world_size": world_size(),
        "command": command,
        "data": {"name": corpus.name, "credit": corpus.credit, "hash": fingerprint(data)[:16], **(sizes or {})},
    }
    began = by_leader(lambda: _notes_in(path)) if resume and path else {}
    built = began and began | {"model": as_built(began["model"], began["system"])}
    changed = {name: how for name, how in _differences(began, notes).items() if name in _differences(built, notes)}
    differs = any(name.startswith(("model.", "recipe.", "training.")) for name in changed)
    formerly = _as_spelt(began, settings, recipe, seed, data) if began and not differs else None
    torch.manual_seed(seed)
    try:
        return fit(
            cast(nn.Module, model),
            settings,
            batches=lambda number: batches(Epoch(number, seed * 100_003 + number, settings.steps)),
            folder=path,
            save=lambda: None if path is None else save(path, notes),
            resume=resume,
            identity=None if differs else [recipe, seed, data],  # the model may differ where its recipe does not
            formerly=formerly,
            **options,
        )
    except AnotherRun:
        if began:
            raise CourseError(_refusal(began, changed, str(path))) from None
        raise


def _notes_in(folder: Path) -> dict[str, Any]:
    with suppress(CourseError, OSError):  # a run needs only its progress to go on, and writes these again
        notes = read_settings(folder)
        if all(isinstance(notes.get(name), dict) for name in ("model", "recipe", "training")):
            return notes
    return {}


def _as_spelt(began: dict[str, Any], settings: TrainingSettings, recipe: BaseRecipe, *rest: Any) -> list[Any]:
    """The first release hashed a run as its notes spell it: with a subclass's fields, 6.0 for 6, any `positions`."""
    asked = began["training"] | ({} if settings.steps == recipe.training.steps else {"steps": recipe.training.steps})
    whole = _overlaid(described(recipe), began["recipe"] | {"model": began["model"], "training": asked})
    return [described(settings) | began["training"], [whole, *rest]]


def _overlaid(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {name: _overlaid(under.get(name), value) for name, value in over.items()}
    return over


def _differences(was: Any, now: Any, path: str = "") -> dict[str, str]:
    """For each value that both record and that has changed, such as "model.width": what it was, and is."""
    if isinstance(was, dict) and isinstance(now, dict):
        inner = (_differences(was[name], now[name], f"{path}.{name}".lstrip(".")) for name in now if name in was)
        return {name: change for found in inner for name, change in found.items()}
    return {} if was == json.loads(json.dumps(now)) else {path: f"{was}, not {now}"}


def _refusal(began: dict[str, Any], changed: dict[str, str], folder: str) -> str:
    causes = []
    if any(name.startswith("data.") for name in changed):
        causes.append(f"other data ({changed.get('data.name') or 'of the same name, since changed'})")
    if "world_size" in changed:
        causes.append(f"another number of processes ({changed['world_size']})")
    # Other data can change the steps that are taken, where those that were asked for are the same.
    aside = ("data.", "world_size", "command", *["training.steps"] * bool("steps" in began or causes))
    if named := [f"{name.split('.', 1)[-1]} = {how}" for name, how in changed.items() if not name.startswith(aside)]:
        causes.append(f"other settings ({'; '.join(named[:4])}{'; and more' * (len(named) > 4)})")
    command = str(began.get("command") or "")
    again = f"run {command} --resume" if command else "give it what it began with."
    again += f" --out {shlex.quote(folder)}" * command.startswith("nbutils")
    cause = " and ".join(causes) or "other data, or a setting that it did not record"
    return f"The run in {folder} began with {cause}: to go on with it, {again}"
