"""Sentence pairs from files, as written: tab-separated, TMX, two aligned files, or an IWSLT release folder."""

import html
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbutils.corpora.pairs import Pair
from nbutils.corpora.text_files import read_text, split_lines, tabbed_cells
from nbutils.errors import CourseError
from nbutils.text.script import HAN

log = logging.getLogger("nbutils")

_CHINESE = re.compile(f"[{HAN}]")
_ENGLISH = re.compile("[A-Za-z]")
_SEGMENT = re.compile(r"<seg\b[^>]*>(.*?)</seg>", re.DOTALL)
_TALK_METADATA = re.compile(r"\s*</?(url|talkid|title|description|keywords|speaker|reviewer|translator|doc)\b")


def read_pairs(path: Path, other: Path | None = None) -> list[Pair]:
    """Either column, or either file, may be the Chinese one. Rows that are left out are logged."""
    if other is not None:
        return _pair_up(_aligned_rows(path, other), f"{path} and {other}")
    if path.is_dir():
        return [pair for part in read_iwslt(path).values() for pair in part]
    text = read_text(path)
    if "<tmx" in text[:2000]:
        units = re.findall(r"<tu[\s>].*?</tu>", text, re.DOTALL)
        return _pair_up([_segments(unit) for unit in units], str(path))
    return _pair_up(tabbed_cells(text), str(path))


def read_iwslt(folder: Path) -> dict[str, list[Pair]]:
    """The parts of a release that are present, under "train", "dev" and "test"."""
    patterns = {"train": "train.tags.*.zh", "dev": "*.dev*.zh.xml", "test": "*.tst*.zh.xml"}
    parts = {
        part: [pair for zh in files for pair in read_pairs(zh, _english_twin(zh))]
        for part, pattern in patterns.items()
        if (files := sorted(folder.glob(pattern)))
    }
    if not parts:
        raise CourseError(f"{folder} is not an IWSLT release folder: it has no {' or '.join(patterns.values())}.")
    return parts


def _english_twin(chinese: Path) -> Path:
    return chinese.with_name(re.sub(r"\.zh(?=(\.xml)?$)", ".en", chinese.name))


def _segments(text: str) -> list[str]:
    # Not an XML parser: IWSLT's files have bare ampersands, and a file's own entities must not be expanded.
    unescaped = (re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), s) for s in _SEGMENT.findall(text))
    return [re.sub(r"\s*[\r\n]\s*", " ", segment) for segment in unescaped]


def _sentences(path: Path) -> list[str]:
    text = read_text(path)
    if "<mteval" in text[:2000]:
        return _segments(text)
    lines = split_lines(text.rstrip())
    return [line for line in lines if not _TALK_METADATA.match(line)] if "train.tags" in path.name else lines


def _aligned_rows(first: Path, second: Path) -> list[Sequence[str]]:
    left, right = _sentences(first), _sentences(second)
    if len(left) != len(right):
        raise CourseError(f"{first} has {len(left)} sentences and {second} has {len(right)}: they are not aligned.")
    return list(zip(left, right, strict=True))


def _first_column(rows: Iterable[Sequence[str]], language: str) -> int | None:
    """The first column that is mostly sentences in the language, so that ids and credits are passed over."""
    votes: dict[int, list[bool]] = {}
    for row in rows:
        for column, cell in enumerate(row):
            english = _ENGLISH.search(cell) and not re.fullmatch(r"[A-Za-z]*[-_]?\d+|[a-z]{2}|eng|cmn", cell.strip())
            found = "zh" if _CHINESE.search(cell) else "en" if english else None
            votes.setdefault(column, []).append(found == language)
    return next((column for column, seen in sorted(votes.items()) if sum(seen) >= len(seen) / 2), None)


def _pair_up(rows: Sequence[Sequence[str]], name: str) -> list[Pair]:
    sample = [row for row in rows if len(row) > 1 and any(map(_CHINESE.search, row))][:2000]
    zh, en = _first_column(sample, "zh"), _first_column(sample, "en")
    if zh is None or en is None or zh == en:
        raise CourseError(f"Found no Chinese-English pairs in {name}: give tab-separated columns or two aligned files.")
    pairs: list[Pair] = []
    left_out = []
    for number, row in enumerate(rows, start=1):
        cells = [cell.strip() for cell in row]
        complete = len(cells) > max(zh, en) and cells[zh] and cells[en]
        header = complete and not pairs and (not _CHINESE.search(cells[zh]) or cells[zh] in ("中文", "汉语", "漢語"))
        if complete and not header:
            pairs.append(Pair(cells[zh], cells[en]))
        elif any(cells):
            left_out.append(number)
    if left_out:
        shown = ", ".join(map(str, left_out[:10])) + (", …" if len(left_out) > 10 else "")
        log.warning(f"{name}: read {len(pairs)} pairs; left out {len(left_out)} headers or half pairs (rows {shown}).")
    return pairs
