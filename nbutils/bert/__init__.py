"""BERT: its tokenizer, its model and its pre-training, and the released weights."""

from nbutils.bert.inference import fill_blanks
from nbutils.bert.model import Bert
from nbutils.bert.released import load_released
from nbutils.bert.settings import BertSettings
from nbutils.bert.training import load_bert
from nbutils.bert.wordpiece import WordPiece

__all__ = ["Bert", "BertSettings", "WordPiece", "fill_blanks", "load_bert", "load_released"]
