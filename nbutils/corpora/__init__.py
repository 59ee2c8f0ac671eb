"""Public corpora, the starter data, and readers for files of pairs."""

from nbutils.corpora.catalogue import fetch
from nbutils.corpora.loading import catalogue_pairs, load_corpus
from nbutils.corpora.pairs import Corpus, Pair
from nbutils.corpora.readers import read_pairs
from nbutils.corpora.starter import AlignedPair, starter_sentences

__all__ = [
    "AlignedPair",
    "Corpus",
    "Pair",
    "catalogue_pairs",
    "fetch",
    "load_corpus",
    "read_pairs",
    "starter_sentences",
]
