"""Tokenizers, vocabularies and batches."""

from nbutils.text.batching import Batch, Example, make_batches, pad
from nbutils.text.bpe import learn_merges_fast
from nbutils.text.normalise import normalise
from nbutils.text.pinyin import spell_out
from nbutils.text.sentences import split_sentences
from nbutils.text.tokenizer import Tokenizer
from nbutils.text.vocabulary import EOS, PAD, SOS, SPECIALS, UNK, Vocabulary
from nbutils.text.words import chinese_words, english_words

__all__ = [
    "Batch",
    "EOS",
    "Example",
    "PAD",
    "SOS",
    "SPECIALS",
    "Tokenizer",
    "UNK",
    "Vocabulary",
    "chinese_words",
    "english_words",
    "learn_merges_fast",
    "make_batches",
    "normalise",
    "pad",
    "spell_out",
    "split_sentences",
]
