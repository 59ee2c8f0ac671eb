"""From the `data` parameter to misspelt sentences, divided into train, dev and test."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbutils.corpora.catalogue import CATALOGUE, fetch
from nbutils.corpora.confusion import ConfusionSets, homophones, misspell, official_confusions
from nbutils.corpora.downloads import Unreachable
from nbutils.corpora.loading import describe, load_corpus, real_or_starter
from nbutils.corpora.pairs import Source
from nbutils.corpora.starter import starter_sentences
from nbutils.errors import CourseError, log
from nbutils.readers import Spelling, read_corrections
from nbutils.text.script import simplified_characters

MIN_SENTENCES = 100
_BLOCK = 10  # neighbours often come from one essay, so they are held out together
_OPENING = 8  # a shorter sentence, such as a greeting, counts as leaked only where it stands alone


@dataclass(frozen=True)
class Corrections(Source):
    train: list[Spelling] = field(repr=False)
    dev: list[Spelling] = field(repr=False)
    test: list[Spelling] = field(repr=False)
    confusions: ConfusionSets = field(repr=False)


def load_corrections(
    data: str = "auto", notify: Callable[[str], None] = log.warning, *, encoding: str | None = None
) -> Corrections:
    """By default SIGHAN: its three training sets less a dev part, and the 2015 test set."""
    if data == "auto":
        return real_or_starter(load_corrections, notify)
    about = describe(data, "sighan", "corrections")
    if data == "starter":
        made = misspell([sentence.pair.zh for sentence in starter_sentences()], homophones())
        return _divide(*about, made, homophones())
    if data == "real" or data in CATALOGUE:
        encoding = CATALOGUE["sighan"].encoding
        *earlier, latest, test = (read_corrections(path, quiet=True, encoding=encoding) for path in fetch("sighan"))
        dev = _with_clean_twins(_blocks(latest, 5, 0))
        train = _unleaked([pair for part in (*earlier, latest) for pair in part], dev + test)
        return Corrections(*about, train, dev, test, official_confusions())
    try:
        confusions = official_confusions()
    except Unreachable as error:
        notify(f"Using plain homophones as confusion sets, because {error}")
        confusions = homophones()
    return _divide(*about, _read_own(Path(data), encoding), confusions)


def with_file(corpus: Corrections, path: Path | str, *, encoding: str | None = None) -> Corrections:
    """Also train on a file of corrections, such as Wang271K's train.sgml."""
    path = Path(path).expanduser()
    added = _unleaked(pairs := _read_own(path, encoding), corpus.dev + corpus.test)
    log.warning(f"{path.name}: training on {len(added):,}; {len(pairs) - len(added):,} hold a dev or test sentence.")
    return replace(corpus, name=f"{corpus.name} + {path.name}", kind="other", train=corpus.train + added)


def made_errors(corpus: Corrections, count: int) -> list[Spelling]:
    """Everyday sentences from Tatoeba's training part, each spoilt from the confusion sets. A longer list only adds."""
    if corpus.kind == "starter" or not count:
        return []
    clean = sorted({pair.zh for pair in load_corpus("real").train if 9 <= len(pair.zh) <= 40})
    random.Random(0).shuffle(clean)
    return _unleaked(misspell(clean, corpus.confusions), corpus.dev + corpus.test)[:count]


def leaks(train: Iterable[Spelling], held_out: Iterable[Spelling]) -> list[Spelling]:
    """The training pairs in which a held-out sentence stands, whether as written or as corrected."""
    by_opening = defaultdict(set)
    for text in (text for pair in held_out for text in pair):
        by_opening[text[:_OPENING]].add(text)

    def holds_one(text: str) -> bool:
        starts = range(max(1, len(text) - _OPENING + 1))
        return any(text.startswith(held, at) for at in starts for held in by_opening.get(text[at : at + _OPENING], ()))

    return [pair for pair in train if any(map(holds_one, pair))]


def _unleaked(train: Sequence[Spelling], held_out: Sequence[Spelling]) -> list[Spelling]:
    leaked = set(leaks(train, held_out))
    return [pair for pair in train if pair not in leaked]


def _read_own(path: Path, encoding: str | None) -> list[Spelling]:
    return [Spelling(*map(simplified_characters, pair)) for pair in read_corrections(path, encoding=encoding)]


def _blocks(pairs: Sequence[Spelling], every: int, first: int) -> list[Spelling]:
    return [pair for number, pair in enumerate(pairs) if number // _BLOCK % every == first]


def _with_clean_twins(pairs: Sequence[Spelling]) -> list[Spelling]:
    """Nearly every training sentence has an error, but half of the test's have none. This makes dev like test."""
    return list(dict.fromkeys(twin for pair in pairs for twin in (pair, Spelling(pair.correct, pair.correct))))


def _divide(name: str, kind: str, credit: str, pairs: list[Spelling], confusions: ConfusionSets) -> Corrections:
    every = max(10, len(pairs) // 500)  # a tenth for each held-out part, up to about 500 sentences
    test = _with_clean_twins(_blocks(pairs, every, 0))
    dev = _with_clean_twins(_unleaked(_blocks(pairs, every, 1), test))
    train = _unleaked(pairs, dev + test)
    if len(set(pairs)) < MIN_SENTENCES or not (train and dev):
        raise CourseError(
            f"{name} has {len(set(pairs))} different sentences, too few to hold out dev and test parts: "
            f"give {MIN_SENTENCES} or more, without repeats."
        )
    if kind == "other":
        log.warning(
            f"{name}: training on {len(train):,}; {len(pairs) - len(train):,} are, or hold, a dev or test sentence."
        )
    return Corrections(name, kind, credit, train, dev, test, confusions)
