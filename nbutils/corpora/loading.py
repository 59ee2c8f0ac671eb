"""From the `data` parameter to a corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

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
    return [entry.value for entry in sift(_entries(name), name, "pairs", quiet=True)]


def _entries(data: str, encoding: str | None = None) -> list[Entry]:
    if data not in CATALOGUE:
        return pair_entries(data, encoding=encoding)
    check_holds(data, "pairs")
    files = fetch(data)
    return pair_entries(*([files[0].parent] if data == "iwslt15" else files), encoding=CATALOGUE[data].encoding)


def load_corpus(
    data: str = "auto", notify: Callable[[str], None] = log.warning, *, encoding: str | None = None
) -> Corpus:
    """`data` is auto, real, starter, a catalogue name or a path. `notify` is told if auto has to fall back."""
    if data == "auto":
        return real_or_starter(load_corpus, notify)
    name, kind, credit = describe(data, "tatoeba", "pairs")
    if data not in DATA_NAMES or data == "iwslt15":
        entries = _entries(data, encoding)
        if part_of := _official_parts({entry.source for entry in entries}):
            return Corpus(name, kind, credit, **_official(entries, part_of, data))
        return _divide(name, kind, credit, _pooled(entries, data))
    pairs = [sentence.pair for sentence in starter_sentences()] if data == "starter" else catalogue_pairs(name)
    return _divide(name, kind, credit, clean(pairs))


def pooled_corpus(data: str) -> Corpus | None:
    """Some of IWSLT's parts, divided afresh as the first release did. None for any other data."""
    if data in DATA_NAMES and data != "iwslt15":
        return None
    sources = {entry.source for entry in _entries(data)}
    if not _official_parts(sources) or set(map(iwslt_part, sources)) == {"train", "dev", "test"}:
        return None
    pairs = clean(catalogue_pairs(data)) if data in CATALOGUE else _pooled(_entries(data), data)
    return _divide(*describe(data, "tatoeba", "pairs"), pairs)


def _tidied(pair: Pair) -> Pair:
    return simplified(Pair(*map(one_spelling, pair)))


def _pooled(entries: list[Entry], data: str) -> list[Pair]:
    return [entry.value for entry in sift(without_repeats(tracked(entries, "Simplifying"), _tidied), data, "pairs")]


def _official_parts(sources: set[str]) -> dict[str, str] | None:
    """The part of each file of an IWSLT release. Other years' test sets are trained on only if nothing else can be."""
    part_of = {source: iwslt_part(source) for source in sources}
    if not (latest := {source for source in sources if part_of[source] and ".tst2013." in Path(source).name}):
        return cast(dict, part_of) if set(part_of.values()) == {"train", "dev", "test"} else None
    older = "older" if "train" in part_of.values() else "train"
    return {s: "test" if s in latest else older if part == "test" else part or "train" for s, part in part_of.items()}


def _official(entries: list[Entry], part_of: dict[str, str], data: str) -> dict[str, list[Pair]]:
    test = [_tidied(pair) for source, _, pair in entries if part_of[source] == "test" and isinstance(pair, Pair)]
    # Held-out parts come first, so that a repeat leaves the training part. The test part keeps its own repeats.
    entries = sorted(entries, key=lambda entry: part_of[entry.source] == "train")
    unique = list(without_repeats(tracked(entries, "Simplifying"), _tidied))
    pairs = [(part_of[source], pair) for source, _, pair in unique if isinstance(pair, Pair)]
    held_out = {sentence for part, pair in pairs if part != "train" for sentence in pair}
    for number, (source, line, pair) in enumerate(unique):
        if part_of[source] == "test":
            unique[number] = entries[number]
        elif part_of[source] == "older":
            unique[number] = Entry(source, line, LeftOut("of other years' test sets"))
        elif isinstance(pair, Pair) and part_of[source] == "train" and not held_out.isdisjoint(pair):
            unique[number] = Entry(source, line, LeftOut("that share a sentence with dev or test"))
    kept = sift(unique, data, "pairs")
    parts = {part: [e.value for e in kept if part_of[e.source] == part] for part in ("train", "dev")} | {"test": test}
    if empty := [part for part, found in parts.items() if not found]:
        raise CourseError(
            f"No pair is left in the {empty[0]} part of {data}, whose IWSLT files keep their official parts."
        )
    return parts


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
