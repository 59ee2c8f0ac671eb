"""Making, training, saving and loading a character model."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nbutils.charlm.data import batches_per_pass, to_bytes, window_batches
from nbutils.charlm.loss import char_loss
from nbutils.charlm.model import CharModel
from nbutils.charlm.recipes import Recipe
from nbutils.charlm.scoring import surprise
from nbutils.corpora import Text
from nbutils.training import Epoch, History, read_checkpoint, save_checkpoint, train_by_recipe
from nbutils.transformer import TransformerSettings, quiet_initialise

Build = Callable[[TransformerSettings], CharModel]
_SYSTEM = "character"
_WATCHED_BYTES = 32_768  # of the validation set, at each evaluation during a run


def new_char_model(
    recipe: Recipe, seed: int = 0, device: torch.device | str = "cpu", build: Build = CharModel
) -> CharModel:
    torch.manual_seed(seed)
    model = build(recipe.model)
    if recipe.quiet_start:
        quiet_initialise(model)
    return model.to(device)


def load_char_model(
    folder: Path | str = "shipped", device: torch.device | str = "cpu", build: Build = CharModel
) -> CharModel:
    """Read a checkpoint into a model made by `build`, which may be a lesson's own class."""
    stored = read_checkpoint(folder, _SYSTEM, {"shipped": "charlm"})
    stored.settings["model"]["positions"] = "learned"  # as they were, whatever word version 1 stored
    return stored.load_into(build(stored.model_settings(TransformerSettings)), device)


def train_char_model(
    model: CharModel,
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

    def batches(epoch: Epoch) -> list[tuple[Tensor, float]]:
        # Each batch carries the progress of its own step, so a resumed run keeps to the layers' schedule.
        windows = window_batches(train, model.context, recipe.batch_size, epoch.seed)
        return [(window, step / epoch.steps) for step, window in enumerate(windows, start=epoch.number * per_pass)]

    return train_by_recipe(
        model,
        recipe,
        corpus=text,
        data=sha256((text.train + text.dev).encode(errors="replace")).hexdigest(),
        steps_per_pass=per_pass,
        batches=batches,
        loss_function=lambda model, batch: loss_function(model, batch[0].long(), batch[1], recipe.auxiliary),
        evaluate=lambda model: surprise(model, dev).mean().item(),
        save=lambda path, notes: save_checkpoint(path, _SYSTEM, model, notes, {"kind": "bytes"}),
        seed=seed,
        folder=folder,
        command=command,
        **options,
    )
