"""Public corpora and the starter data, and how any corpus is divided."""

from nbutils.corpora.catalogue import fetch
from nbutils.corpora.corrections import Corrections, leaks, load_corrections, with_file
from nbutils.corpora.glosses import glossed
from nbutils.corpora.labelled import LabelledTexts, load_labelled
from nbutils.corpora.loading import catalogue_pairs, load_corpus
from nbutils.corpora.pairs import Corpus, Source
from nbutils.corpora.running_text import Documents, Text, as_written, load_documents, load_text
from nbutils.corpora.starter import AlignedPair, starter_sentences
from nbutils.readers import Pair, Spelling, read_corrections, read_pairs

__all__ = [
    "AlignedPair",
    "Corpus",
    "Corrections",
    "Documents",
    "LabelledTexts",
    "Pair",
    "Source",
    "Spelling",
    "Text",
    "as_written",
    "catalogue_pairs",
    "fetch",
    "glossed",
    "leaks",
    "load_corpus",
    "load_corrections",
    "load_documents",
    "load_labelled",
    "load_text",
    "read_corrections",
    "read_pairs",
    "starter_sentences",
    "with_file",
]
