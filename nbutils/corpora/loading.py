"""From the `data` parameter to a corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from nbutils.corpora.catalogue import CATALOGUE, check_holds, fetch
from nbutils.corpora.downloads import Unreachable
from nbutils.corpora.pairs import Corpus, clean, simplified, split_pairs
from nbutils.corpora.starter import CREDIT, starter_sentences
from nbutils.errors import CourseError, log
from nbutils.readers import Pair, pair_entries
from nbutils.readers.entries import Entry, LeftOut, sift, without_repeats
from nbutils.readers.pair_files import iwslt_part
from nbutils.readers.text_files import one_spelling
from nbutils.waiting import tracked

MIN_PAIRS = 20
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
    except Unreachable as error:
        notify(f"Using the synthetic STARTER DATA, because {error}")
        return load("starter")


def describe(data: str, default: str, holds: str) -> tuple[str, str, str]:
    """The name, kind and credit of what `data` stands for. `default` is the catalogue corpus that "real" means."""
    if data == "starter":
        return "starter", "starter", CREDIT
    if (name := default if data == "real" else data) in CATALOGUE:
        check_holds(name, holds)
        return name, "real" if name == default else "other", CATALOGUE[name].attribution
    return Path(check_data(data)).expanduser().resolve().name, "other", "supplied by the user"


def catalogue_pairs(name: str) -> list[Pair]:
    """Every pair of a catalogue corpus, as written."""
    check_holds(name, "pairs")
    files = fetch(name)
    entries = pair_entries(*([files[0].parent] if name == "iwslt15" else files), encoding=CATALOGUE[name].encoding)
    return [entry.value for entry in sift(entries, name, "pairs", quiet=True)]


def load_corpus(
    data: str = "auto", notify: Callable[[str], None] = log.warning, *, encoding: str | None = None
) -> Corpus:
    """`data` is auto, real, starter, a catalogue name or a path. `notify` is told if auto has to fall back."""
    if data == "auto":
        return real_or_starter(load_corpus, notify)
    name, kind, credit = describe(data, "tatoeba", "pairs")
    if data not in DATA_NAMES:
        return _own_corpus(name, credit, Path(data).expanduser(), encoding)
    pairs = [sentence.pair for sentence in starter_sentences()] if data == "starter" else catalogue_pairs(name)
    return _divide(name, kind, credit, clean(pairs))


def _tidied(pair: Pair) -> Pair:
    return simplified(Pair(*map(one_spelling, pair)))


def _own_corpus(name: str, credit: str, path: Path, encoding: str | None) -> Corpus:
    entries = pair_entries(path, encoding=encoding)
    part_of = {source: iwslt_part(source) for source in {entry.source for entry in entries}}
    if set(part_of.values()) != {"train", "dev", "test"}:
        kept = sift(without_repeats(tracked(entries, "Simplifying"), _tidied), str(path), "pairs")
        return _divide(name, "other", credit, [entry.value for entry in kept])

    # An IWSLT release keeps its own division. Held-out parts come first, so that a repeat leaves the training part.
    entries.sort(key=lambda entry: part_of[entry.source] == "train")
    entries = list(without_repeats(tracked(entries, "Simplifying"), _tidied))
    pairs = [(part_of[source], pair) for source, _, pair in entries if isinstance(pair, Pair)]
    held_out = {sentence for part, pair in pairs if part != "train" for sentence in pair}
    for number, (source, line, pair) in enumerate(entries):
        if isinstance(pair, Pair) and part_of[source] == "train" and not held_out.isdisjoint(pair):
            entries[number] = Entry(source, line, LeftOut("that share a sentence with dev or test"))
    kept = sift(entries, str(path), "pairs")
    parts = {part: [e.value for e in kept if part_of[e.source] == part] for part in ("train", "dev", "test")}
    if empty := [part for part, found in parts.items() if not found]:
        raise CourseError(f"No pair is left in the {empty[0]} part of {path}.")
    return Corpus(name, "other", credit, **parts)


def _divide(name: str, kind: str, credit: str, pairs: list[Pair]) -> Corpus:
    if len(pairs) < MIN_PAIRS:
        raise CourseError(
            f"{name} has {len(pairs)} different pairs, too few to hold any out: give {MIN_PAIRS} or more."
        )
    train, dev, test = split_pairs(pairs)
    if 2 * len(train) < len(pairs):
        raise CourseError(
            f"{name} cannot be divided into train, dev and test: most of its pairs are linked by shared sentences."
        )
    return Corpus(name, kind, credit, train, dev, test)
