"""Tokenizers, vocabularies and batches."""

from nbutils.text.batching import Batch, make_batches, pad
from nbutils.text.normalise import normalise
from nbutils.text.sentences import split_sentences
from nbutils.text.tokenizer import Tokenizer
from nbutils.text.vocabulary import EOS, PAD, SOS, UNK, Vocabulary
from nbutils.text.words import chinese_words, english_words

__all__ = [
    "Batch",
    "EOS",
    "PAD",
    "SOS",
    "Tokenizer",
    "UNK",
    "Vocabulary",
    "chinese_words",
    "english_words",
    "make_batches",
    "normalise",
    "pad",
    "split_sentences",
]
