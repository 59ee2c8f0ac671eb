"""From the `data` parameter to texts with labels."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nbutils.corpora.catalogue import CATALOGUE, fetch
from nbutils.corpora.loading import describe
from nbutils.corpora.pairs import Source
from nbutils.corpora.starter import starter_topics
from nbutils.errors import CourseError, log
from nbutils.readers.entries import Entry, LeftOut, sift
from nbutils.readers.labelled_files import Labelled, labelled_entries

MAX_CLASSES = 1000
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class LabelledTexts(Source):
    """`train` is shuffled so that any first part of it has the classes in proportion."""

    train: list[Labelled] = field(repr=False)
    dev: list[Labelled] = field(repr=False)
    test: list[Labelled] = field(default_factory=list, repr=False)  # only SIB-200 has one

    @cached_property
    def classes(self) -> list[str]:
        return sorted({example.label for example in self.train})


def load_labelled(
    data: str = "sib200", text: str | None = None, label: str | None = None, *, encoding: str | None = None
) -> LabelledTexts:
    """SIB-200 keeps its own parts. Of a table, with its columns `text` and `label`, a tenth is held out."""
    name, kind, credit = describe(data := "sib200" if data in ("auto", "real") else data, "sib200", "labels")
    if data in CATALOGUE:
        parts = (labelled_entries(file, encoding=CATALOGUE[data].encoding) for file in fetch(data))
        train, dev, test = ([entry.value for entry in part if isinstance(entry.value, Labelled)] for part in parts)
        return LabelledTexts(name, kind, credit, in_proportion(train), dev, test)
    if data == "starter":
        examples = [Labelled(*example) for example in starter_topics()]
    else:
        entries = _each_text_once(labelled_entries(data, text, label, encoding))
        examples = [entry.value for entry in sift(entries, data, "labelled texts")]
    return LabelledTexts(name, kind, credit, *_divided(examples, name))


def in_proportion(examples: Sequence[Labelled], seed: int = 0) -> list[Labelled]:
    """In an order that the file's has no part in: one of each class, and then each class at its own rate."""
    sizes, seen, places = Counter(example.label for example in examples), Counter[str](), []
    for example in sorted(examples, key=lambda example: hashlib.sha256(f"{seed} {example.text}".encode()).digest()):
        places.append((seen[example.label] / sizes[example.label], example))
        seen[example.label] += 1
    return [example for _, example in sorted(places, key=lambda place: place[0])]


def _each_text_once(entries: list[Entry]) -> list[Entry]:
    """So that no text is both trained on and scored. BERT ignores case, so that is no difference."""
    first: dict[str, int] = {}
    disputed = set()
    for number, (_, _, value) in enumerate(entries):
        if isinstance(value, Labelled) and entries[first.setdefault(value.text.lower(), number)].value[1] != value[1]:
            disputed.add(value.text.lower())
    for number, (source, line, value) in enumerate(entries):
        if isinstance(value, Labelled) and value.text.lower() in disputed:
            entries[number] = Entry(source, line, LeftOut("whose text also has another label"))
        elif isinstance(value, Labelled) and first[value.text.lower()] != number:
            entries[number] = Entry(source, line, LeftOut("repeated"))
    return entries


def _divided(examples: list[Labelled], name: str) -> tuple[list[Labelled], list[Labelled]]:
    sizes = Counter(example.label for example in examples)
    if len(sizes) < 2:
        raise CourseError(f"Every text in {name} has the label {min(sizes)[:40]!r}: a classifier needs two classes.")
    if len(sizes) == len(examples):
        raise CourseError(f"No two texts in {name} share a label, so none can be held out: give more, or see --label.")
    if len(sizes) > MAX_CLASSES:
        raise CourseError(f"{name} has {len(sizes):,} different labels, and the limit is {MAX_CLASSES:,}: see --label.")
    if single := sorted(label for label, size in sizes.items() if size == 1):
        named = ", ".join(repr(label[:40]) for label in single[:10]) + ", …" * (len(single) > 10)
        log.warning(f"{name}: a class with only one text is trained on, but cannot be scored: {named}.")
    spellings: dict[str, str] = {}
    for label in sorted(sizes):
        plain = re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", label).casefold())
        if (other := spellings.setdefault(plain, label)) != label:
            log.warning(
                f"{name}: {other[:40]!r} and {label[:40]!r} count as two classes: if they are one, spell it one way."
            )
    share = min(0.1, _MOST_HELD_OUT / len(examples))
    wanted = {label: max(1, round(share * size)) if size > 1 else 0 for label, size in sizes.items()}
    train: list[Labelled] = []
    dev: list[Labelled] = []
    for example in in_proportion(examples):
        wanted[example.label] -= 1
        (dev if wanted[example.label] >= 0 else train).append(example)
    return in_proportion(train), dev
