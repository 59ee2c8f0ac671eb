"""Training a small model from nothing, and the adapters of a large one."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.llama.data import ByteTokens, text_windows
from nbutils.llama.loss import next_token_loss
from nbutils.llama.model import Llama, LlamaSettings
from nbutils.llama.recipes import Recipe
from nbutils.llama.stages import PartlyModern
from nbutils.training import History, TrainingSettings, fit
from nbutils.transformer import quiet_initialise


def train_llama(
    model: nn.Module,
    windows: Tensor,
    settings: TrainingSettings,
    batch_size: int,
    seed: int = 0,
    loss_function: Callable = next_token_loss,
    **options: Any,
) -> History:
    """Train whatever is not frozen, in place, on shuffled windows. `options` go to `nbutils.training.fit`."""
    device = next(model.parameters()).device

    def batches(epoch: int) -> tuple[Tensor, ...]:
        order = torch.randperm(len(windows), generator=torch.Generator().manual_seed(seed * 100_003 + epoch))
        return windows[order].to(device).split(batch_size)

    return fit(model, settings, batches=batches, loss_function=loss_function, **options)


def train_small(
    text: str,
    recipe: Recipe,
    seed: int = 0,
    device: torch.device | str = "cpu",
    build: Callable[[int, LlamaSettings], nn.Module] = Llama,
    **options: Any,
) -> nn.Module:
    """A new model of the text's bytes: the recipe's stage, or else one made by `build`."""
    torch.manual_seed(seed)
    model = PartlyModern(256, recipe.model, recipe.stage, recipe.context) if recipe.stage else build(256, recipe.model)
    quiet_initialise(model)
    windows = text_windows(text, ByteTokens(), recipe.context)
    train_llama(model.to(device), windows, recipe.training, recipe.batch_size, seed, **options)
    return model
