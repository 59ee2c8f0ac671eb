"""Every row of a user's file becomes an entry, so that none is dropped in silence."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nbutils.errors import CourseError, log
from nbutils.readers.unpacking import File, plain_name

_NOTES = re.compile(r"(readme|licen[cs]e|copying|_about)(\.\w+)?")


class Entry(NamedTuple):
    source: str
    line: int
    value: Any  # what stands there, or a `LeftOut`


class LeftOut(str):
    """Why, in words that follow a number: 3 "with one side empty"."""


class NothingFound(CourseError):
    """A file is not of the wanted kind. Among several files, it is named and passed over."""


def without_notes(files: list[File]) -> list[File]:
    return [file for file in files if not _NOTES.fullmatch(plain_name(file.name))] or files


def from_any(sources: Sequence[Any], read: Callable[[Any], Iterable[Entry]]) -> list[Entry]:
    """The entries of every file or sheet that is of the wanted kind. One at least must be."""
    entries: list[Entry] = []
    others = []
    for source in sources:
        try:
            entries += list(read(source))
        except NothingFound as error:
            others.append(error)
    if others and not entries:
        raise others[0]
    for other in others:
        log.warning(f"Passed over: {other}")
    return entries


def without_repeats(entries: Iterable[Entry], tidy: Callable[[Any], Any]) -> Iterator[Entry]:
    seen = set()
    for source, line, value in entries:
        if not isinstance(value, LeftOut):
            value = LeftOut("repeated") if (value := tidy(value)) in seen else value
            seen.add(value)
        yield Entry(source, line, value)


def sift(entries: Iterable[Entry], name: str, things: str, quiet: bool = False) -> list[Entry]:
    """The entries that hold something. The rest are counted in the log, by cause and with their lines."""
    kept: list[Entry] = []
    left_out: dict[str, list[Entry]] = {}
    for entry in entries:
        (left_out.setdefault(entry.value, []) if isinstance(entry.value, LeftOut) else kept).append(entry)
    causes = "; ".join(f"{len(found):,} {why} ({_lines(found, name)})" for why, found in left_out.items())
    if not kept:
        raise CourseError(f"{name} holds no {things}{f', but {causes}' * bool(causes)}.")
    if causes or not quiet:
        log.warning(f"{name}: read {len(kept):,} {things}, and left out {causes or 'none'}.")
    return kept


def _lines(entries: list[Entry], name: str) -> str:
    by_source: dict[str, list[str]] = {}
    for entry in entries[:10]:
        by_source.setdefault(entry.source, []).append(str(entry.line))
    parts = [
        f"line {', '.join(lines)}" + f" of {Path(source).name}" * (source != name)
        for source, lines in by_source.items()
    ]
    return ", ".join(parts) + ", …" * (len(entries) > 10)


class Pair(NamedTuple):
    zh: str
    en: str
