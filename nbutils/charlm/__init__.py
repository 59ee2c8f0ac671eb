"""The character language model and its auxiliary losses."""

from nbutils.charlm.data import to_bytes, to_text
from nbutils.charlm.inference import sample
from nbutils.charlm.loss import Auxiliary, char_loss, predictions_asked
from nbutils.charlm.model import CharModel
from nbutils.charlm.recipes import ABLATIONS, DEEP_STACKS, Recipe, recipe_for
from nbutils.charlm.scoring import gzip_bits, ngram_surprise, surprise
from nbutils.charlm.training import load_char_model, new_char_model, train_char_model

__all__ = [
    "ABLATIONS",
    "Auxiliary",
    "CharModel",
    "DEEP_STACKS",
    "Recipe",
    "char_loss",
    "gzip_bits",
    "load_char_model",
    "new_char_model",
    "ngram_surprise",
    "predictions_asked",
    "recipe_for",
    "sample",
    "surprise",
    "to_bytes",
    "to_text",
    "train_char_model",
]
