"""The Chinese-English translator."""

from nbutils.translation.decoding import beam_search, greedy_batch, greedy_cached
from nbutils.translation.evaluation import evaluate
from nbutils.translation.inference import Translator, find_checkpoint, shipped_checkpoint
from nbutils.translation.inspection import true_links
from nbutils.translation.loss import corpus_loss, translation_loss
from nbutils.translation.model import Seq2Seq
from nbutils.translation.recipes import TEXTBOOK, Recipe, recipe_for, recipe_from
from nbutils.translation.scoring import score
from nbutils.translation.stock import Uncached
from nbutils.translation.training import new_translator, train_translator

__all__ = [
    "Recipe",
    "Seq2Seq",
    "TEXTBOOK",
    "Translator",
    "Uncached",
    "beam_search",
    "corpus_loss",
    "evaluate",
    "find_checkpoint",
    "greedy_batch",
    "greedy_cached",
    "new_translator",
    "recipe_for",
    "recipe_from",
    "score",
    "shipped_checkpoint",
    "train_translator",
    "translation_loss",
    "true_links",
]
