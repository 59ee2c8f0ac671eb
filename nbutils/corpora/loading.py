"""From the `data` parameter to a corpus."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from nbutils.corpora.catalogue import CATALOGUE, Unavailable, check_holds, fetch
from nbutils.corpora.pairs import Corpus, Pair, clean, split_pairs
from nbutils.corpora.readers import read_iwslt, read_pairs
from nbutils.corpora.starter import CREDIT, starter_sentences
from nbutils.errors import CourseError

log = logging.getLogger("nbutils")

DATA_NAMES = ("auto", "real", "starter", *CATALOGUE)
T = TypeVar("T")


def check_data(data: str) -> str:
    if data not in DATA_NAMES and not (data and Path(data).expanduser().exists()):
        raise CourseError(f"{data!r} is not a file, a folder, or one of {', '.join(DATA_NAMES)}.")
    return data


def real_or_starter(load: Callable[[str], T], notify: Callable[[str], None]) -> T:
    """What `auto` means."""
    try:
        return load("real")
    except Unavailable as error:
        notify(f"Using the synthetic STARTER DATA, because {error}")
        return load("starter")


def catalogue_pairs(name: str) -> list[Pair]:
    """Every pair of a catalogue corpus, as written."""
    check_holds(name, "pairs")
    files = fetch(name)
    return read_pairs(files[0].parent) if name == "iwslt15" else read_pairs(*files)


def load_corpus(data: str = "auto", notify: Callable[[str], None] = log.warning) -> Corpus:
    """`data` is auto, real, starter, a catalogue name or a path. `notify` is told if auto has to fall back."""
    if data == "auto":
        return real_or_starter(load_corpus, notify)
    if data == "starter":
        return _divide("starter", "starter", CREDIT, [sentence.pair for sentence in starter_sentences()])
    name = "tatoeba" if data == "real" else data
    if name in CATALOGUE:
        kind = "real" if name == "tatoeba" else "other"
        return _divide(name, kind, CATALOGUE[name].attribution, catalogue_pairs(name))

    path, credit = Path(check_data(data)).expanduser(), "supplied by the user"
    if path.is_dir() and len(parts := read_iwslt(path)) == 3:
        held_out = {sentence for pair in clean(parts["dev"] + parts["test"]) for sentence in pair}
        train = [pair for pair in clean(parts["train"]) if held_out.isdisjoint(pair)]
        return Corpus(path.name, "other", credit, train, clean(parts["dev"]), clean(parts["test"]))
    return _divide(path.name, "other", credit, read_pairs(path))


def _divide(name: str, kind: str, credit: str, pairs: list[Pair]) -> Corpus:
    parts = split_pairs(clean(pairs))
    if not all(parts):
        raise CourseError(f"{name} has {len(pairs)} pairs, too few to hold out dev and test parts: give a few hundred.")
    return Corpus(name, kind, credit, *parts)
