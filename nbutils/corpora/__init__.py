"""Public corpora, the starter data, and readers for pairs, running text and corrections."""

from nbutils.corpora.catalogue import fetch
from nbutils.corpora.correction_files import Spelling, read_corrections
from nbutils.corpora.corrections import Corrections, load_corrections
from nbutils.corpora.loading import catalogue_pairs, load_corpus
from nbutils.corpora.pair_files import read_pairs
from nbutils.corpora.pairs import Corpus, Pair, Source
from nbutils.corpora.running_text import Documents, Text, load_documents, load_text
from nbutils.corpora.starter import AlignedPair, starter_sentences

__all__ = [
    "AlignedPair",
    "Corpus",
    "Corrections",
    "Documents",
    "Pair",
    "Source",
    "Spelling",
    "Text",
    "catalogue_pairs",
    "fetch",
    "load_corpus",
    "load_corrections",
    "load_documents",
    "load_text",
    "read_corrections",
    "read_pairs",
    "starter_sentences",
]
