"""Making, training, saving and loading a character model."""

from collections.abc import Callable
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nbutils.charlm.data import batches_per_pass, to_bytes, window_batches
from nbutils.charlm.inference import surprise
from nbutils.charlm.loss import char_loss
from nbutils.charlm.model import CharModel
from nbutils.charlm.recipes import Recipe
from nbutils.corpora import Text
from nbutils.training import History, fit, load_weights, read_checkpoint, save_checkpoint
from nbutils.training.checkpoints import run_notes, shipped_folder
from nbutils.transformer import TransformerSettings
from nbutils.transformer.initialise import quiet_initialise

_SYSTEM = "character"
_WATCHED_BYTES = 32_768  # of the held-out text, at each evaluation during a run


def new_char_model(
    recipe: Recipe, seed: int = 0, device: torch.device | str = "cpu", build: Callable = CharModel
) -> Any:
    torch.manual_seed(seed)
    model = build(recipe.model)
    if recipe.quiet_start:
        quiet_initialise(model)
    return model.to(device)


def load_char_model(
    folder: Path | str = "shipped", device: torch.device | str = "cpu", build: Callable = CharModel
) -> Any:
    """Read a checkpoint into a model made by `build`, which may be a lesson's own class."""
    stored = read_checkpoint(shipped_folder("charlm") if folder == "shipped" else Path(folder), _SYSTEM)
    model = build(TransformerSettings(**stored.settings["model"]))
    load_weights(model, stored.weights)
    return model.to(device).eval()


def train_char_model(
    model: Any,
    text: Text,
    recipe: Recipe,
    *,
    seed: int = 0,
    folder: Path | str | None = None,
    loss_function: Callable = char_loss,
    command: str | None = None,
    **options: Any,
) -> History:
    """Train in place, keeping the best checkpoint in `folder`. `options` go to `nbutils.training.fit`."""
    train = to_bytes(text.train).to(model.positions.device, torch.uint8)
    dev = to_bytes(text.dev[:_WATCHED_BYTES])[:_WATCHED_BYTES]
    per_pass = batches_per_pass(len(train), model.context, recipe.batch_size)
    settings = recipe.training.adjusted(min(recipe.training.steps, recipe.max_passes * per_pass))

    def batches(epoch: int) -> list[tuple[Tensor, float]]:
        # Each batch carries the progress of its own step, so a resumed run keeps to the layers' schedule.
        windows = window_batches(train, model.context, recipe.batch_size, seed * 100_003 + epoch)
        return [(window, step / settings.steps) for step, window in enumerate(windows, start=epoch * per_pass)]

    path = None if folder is None else Path(folder)
    notes = {"model": asdict(model.settings)} | run_notes(recipe, settings, seed, command, text)
    torch.manual_seed(seed)
    return fit(
        model,
        settings,
        batches=batches,
        loss_function=lambda model, batch: loss_function(model, batch[0].long(), batch[1], recipe.auxiliary),
        evaluate=lambda model: surprise(model, dev).mean().item(),
        folder=path,
        save=lambda: None if path is None else save_checkpoint(path, _SYSTEM, model, notes, {"kind": "bytes"}),
        identity=[asdict(recipe), seed, sha256((text.train + text.dev).encode(errors="replace")).hexdigest()],
        **options,
    )
