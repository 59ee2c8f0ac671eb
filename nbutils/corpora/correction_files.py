"""Files of sentences as written and as corrected."""

import html
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nbutils.corpora.text_files import read_text, split_lines, tabbed_cells
from nbutils.errors import CourseError
from nbutils.text.script import is_chinese

log = logging.getLogger("nbutils")

MAX_LENGTH = 500  # BERT reads at most 512 tokens


class Spelling(NamedTuple):
    """Two texts of the same length."""

    written: str
    correct: str

    @property
    def errors(self) -> list[int]:
        return [place for place, (a, b) in enumerate(zip(self.written, self.correct, strict=True)) if a != b]


_Rows = Iterator[tuple[int, Spelling | str]]  # a line number, and what stands there or why it is left out


def read_corrections(path: Path) -> list[Spelling]:
    """Wang271K's SGML, or lines of `written<TAB>correct` among any other columns. What is left out is logged."""
    text = read_text(path)
    kept: list[Spelling] = []
    left_out: dict[str, list[int]] = {}
    for line, row in _wang_rows("\n".join(split_lines(text))) if "<SENTENCE>" in text else _tabbed_rows(text):
        if isinstance(row, Spelling) and len(row.written) > MAX_LENGTH:
            row = f"of more than {MAX_LENGTH} characters"
        if isinstance(row, Spelling):
            kept.append(row)
        else:
            left_out.setdefault(row, []).append(line)
    reasons = "; ".join(
        f"{len(lines):,} {why} (line {', '.join(map(str, lines[:10]))}{', …' * (len(lines) > 10)})"
        for why, lines in left_out.items()
    )
    if not kept:
        wanted = "give lines of written<TAB>correct, or Wang271K's SGML"
        raise CourseError(f"{path} holds no corrections{f', but {reasons}' * bool(reasons)}: {wanted}.")
    if reasons:
        log.warning(f"{path}: read {len(kept):,} sentences, and left out {reasons}.")
    return kept


def _tabbed_rows(text: str) -> _Rows:
    for number, row in enumerate(tabbed_cells(text), start=1):
        if not "".join(row).strip():
            continue
        cells = [cell.strip() for cell in row if any(map(is_chinese, cell))]
        if len(cells) != 2:
            yield number, "without two Chinese sentences"
        else:
            yield number, Spelling(*cells) if len(cells[0]) == len(cells[1]) else "of unequal length"


def _wang_rows(text: str) -> _Rows:
    """Not an XML parser's job: the release has no root element, and bare ampersands."""
    before, *blocks = text.split("<SENTENCE>")
    line = 1 + before.count("\n")
    for block in blocks:
        yield line, _wang_sentence(block)
        line += block.count("\n")


def _fields(block: str, tag: str) -> list[str]:
    parts = (part.partition(f"</{tag}>") for part in block.split(f"<{tag}>")[1:])
    return [_unescape(content.strip()) for content, closed, _ in parts if closed]


def _unescape(text: str) -> str:
    return re.sub(r"&(?:amp|lt|gt|quot);", lambda entity: html.unescape(entity[0]), text)


def _wang_sentence(block: str) -> Spelling | str:
    texts, *mistakes = (_fields(block, tag) for tag in ("TEXT", "LOCATION", "WRONG", "CORRECTION"))
    if len(texts) != 1 or not texts[0] or len(set(map(len, mistakes))) != 1 or "</SENTENCE>" not in block:
        return "with a tag missing"
    written, correct = texts[0], list(texts[0])
    for location, wrong, right in zip(*mistakes, strict=True):
        place = int(location) - 1 if re.fullmatch(r"[0-9]{1,9}", location) else -1
        if not wrong or place < 0 or not written.startswith(wrong, place):
            return "whose mistake is not at its LOCATION"
        if len(right) != len(wrong):
            return "of unequal length"
        correct[place : place + len(wrong)] = right
    return Spelling(written, "".join(correct))
