"""The one training loop, its optimizers and its checkpoints, and the one way to it from a recipe."""

from nbutils.training.checkpoints import new_run_folder, read_checkpoint, save_checkpoint
from nbutils.training.devices import choose_device
from nbutils.training.loop import fit
from nbutils.training.muon import orthogonalise
from nbutils.training.progress import History
from nbutils.training.runs import Epoch, train_by_recipe
from nbutils.training.settings import BaseRecipe, PassLimitedRecipe, TrainingSettings
from nbutils.training.tensor_files import load_weights

__all__ = [
    "BaseRecipe",
    "Epoch",
    "History",
    "PassLimitedRecipe",
    "TrainingSettings",
    "choose_device",
    "fit",
    "load_weights",
    "new_run_folder",
    "orthogonalise",
    "read_checkpoint",
    "save_checkpoint",
    "train_by_recipe",
]
