"""The character language model and its auxiliary losses."""

from nbutils.charlm.data import to_bytes, to_text
from nbutils.charlm.inference import sample, surprise
from nbutils.charlm.loss import Auxiliary, char_loss
from nbutils.charlm.model import CharModel
from nbutils.charlm.recipes import Recipe, recipe_for
from nbutils.charlm.training import load_char_model, new_char_model, train_char_model

__all__ = [
    "Auxiliary",
    "CharModel",
    "Recipe",
    "char_loss",
    "load_char_model",
    "new_char_model",
    "recipe_for",
    "sample",
    "surprise",
    "to_bytes",
    "to_text",
    "train_char_model",
]
