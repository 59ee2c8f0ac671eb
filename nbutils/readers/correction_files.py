"""Sentences as written and as corrected: a table, SIGHAN's own files, or Wang271K's SGML."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import combinations, starmap
from pathlib import Path
from typing import NamedTuple

from nbutils.errors import CourseError, log
from nbutils.readers.entries import Entry, LeftOut, NothingFound, from_any, sift, without_notes
from nbutils.readers.markup import Element, elements, plain_text
from nbutils.readers.tables import Table, cell_at, sample_of, tables_in, with_header
from nbutils.readers.text_files import check_line_lengths, split_lines, text_of
from nbutils.readers.unpacking import File, check_rows, files_at
from nbutils.text.script import HAN, has_chinese, is_spaced, simplified_characters, unspaced

MAX_LENGTH = 500  # BERT reads at most 512 tokens
_NOUN = "(?=$|[的句文字词始本稿版法解例用])"  # one character alone begins too many sentences
# What a header may say of its column: below 0 that it is the sentence as written, above 0 as corrected.
# The first tier that has a word in it decides, and the surer of two columns wins:
# 原文 is the correct one beside 错句, and the written one beside 改正.
_TIERS = [
    {
        -2: r"\b(un|in|non ?|not (yet )?|pre ?|to (be )?|for |needs? )(correct|fix|edit|revis)|before|加错之?后"
        "|(?<!加)[改正错对订辑]之?前|[未待需要请]要?经?[改纠修订更校]|不正确|不对",
        2: r"after|\bpost ?(correct|edit)|(error|typo|mistake) ?free|\b(no|without) (error|typo|mistake)|加错之?前"
        "|(?<!加)[改正错对订辑][之过]?后|已经?[改纠修订更校]|改好|(无|没有|不含)[错误]",
    },
    {
        -2: "written|wrong|error|mis|typo|student|learner|nois[ey]|corrupt|random|ocr"
        f"|错误|错别|[有含加][错误]|语病|病句|学生|我的|听写|默写|识别|^[错误]{_NOUN}",
        2: r"correct|right|fixed|gold|clean|\b(truth|key|solution)\b"
        f"|正确|[改纠修订更校]正|参考|标准|^[正对]{_NOUN}",
    },
    {
        -1: f"orig|raw|source|src|input|输入|^[原源]{_NOUN}",
        1: rf"target|tgt|trg|output|revis|edited|answer|\bref(erence)?\b|修[改订]|答案|目标|输出|^改{_NOUN}",
    },
]
_SIGHAN_INPUT = re.compile(r"\(\w+=([^()\s]+)\)\s*(.*)")
_UNEQUAL, _MISPLACED = LeftOut("of unequal length"), LeftOut("whose mistake is not at its LOCATION")
_BROKEN = LeftOut("with a tag missing")


class Spelling(NamedTuple):
    """Two texts of the same length."""

    written: str
    correct: str

    @property
    def errors(self) -> list[int]:
        return [place for place, (a, b) in enumerate(zip(self.written, self.correct, strict=True)) if a != b]


def read_corrections(path: Path | str, *, quiet: bool = False, encoding: str | None = None) -> list[Spelling]:
    """A file, a folder or an archive. What is left out is logged, and unless `quiet`, also what is read."""
    files = without_notes(files_at(path := Path(path).expanduser(), encoding=encoding))
    if len(files) == 1 and (truth := path.with_name(_truth_name(path.name))) != path and truth.is_file():
        files += files_at(truth, encoding=encoding)
    check_rows(files, path)
    by_name = {file.name: file for file in files}
    truths = {name: by_name[wanted] for name in by_name if name != (wanted := _truth_name(name)) and wanted in by_name}
    used = {truth.name for truth in truths.values()}
    entries = from_any([file for file in files if file.name not in used], lambda f: _read(f, truths.get(f.name), quiet))
    return [entry.value for entry in sift(map(_checked, entries), str(path), "corrections", quiet)]


def _truth_name(name: str) -> str:
    return re.sub(r"Input(?=[^/\\]*$)", "Truth", name)


def _checked(entry: Entry) -> Entry:
    if isinstance(entry.value, LeftOut):
        return entry
    written, correct = entry.value
    if not has_chinese(written) or not has_chinese(correct):
        return entry._replace(value=LeftOut("without two Chinese sentences"))
    if len(written) != len(correct):
        return entry._replace(value=_UNEQUAL)
    if len(written) > MAX_LENGTH:
        return entry._replace(value=LeftOut(f"of more than {MAX_LENGTH} characters"))
    if len(entry.value.errors) == len(written):
        return entry._replace(value=LeftOut("whose two sides have nothing in common"))
    return entry


def _read(file: File, truth: File | None, quiet: bool) -> Iterator[Entry] | list[Entry]:
    if b"<SENTENCE" in file.opening:
        return (Entry(file.name, block.line, _wang(block)) for block in elements(text_of(file), "SENTENCE"))
    if b"<ESSAY" in file.opening:
        return _sighan_essays(file)
    if b"(pid=" in file.opening:
        if truth is None:
            raise NothingFound(f"{file.name} is a SIGHAN test input, and its Truth file is not beside it.")
        return _sighan_test(file, truth)
    return from_any(tables_in(file), partial(_table_rows, quiet=quiet))


def _role(head: str) -> int:
    """From -2, if a header surely names the sentence as written, to 2, if as corrected."""
    if len(head) > 60 or re.search(f"[。，？！]|[{HAN}]{{11}}", head):
        return 0
    head = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", simplified_characters(head)).lower().strip()
    found = ([role for role, words in tier.items() if re.search(words, head)] for tier in _TIERS)
    return sum(next(filter(None, found), []))


def _names_columns(cells: list[str]) -> int:
    """2 if it names both, and 1 if one. A sentence beside its correction names none, whatever words it holds."""
    roles = list(map(_role, cells))
    if min(roles, default=0) < 0 < max(roles):
        return 2
    twins = any(
        _alike(a, b) and (_role(a) == _role(b) != 0 or sum(map(str.__ne__, a, b)) < 2)
        for a, b in combinations(cells, 2)
    )
    return int(any(roles) and not (twins and len(cells) < 4))


def _could_be_correction(cells: list[str]) -> bool:
    named = _names_columns(cells) == 2 or _names_columns(list(filter(has_chinese, cells)))
    return not named and any(starmap(_alike, combinations(cells, 2)))


def _alike(one: str, other: str) -> bool:
    one, other = one.replace(" ", ""), other.replace(" ", "")
    return has_chinese(one) and len(one) == len(other) and any(map(str.__eq__, one, other))


def _table_rows(table: Table, quiet: bool) -> Iterator[Entry]:
    """The two Chinese columns that are most alike. The written one is the first, unless a header says otherwise."""
    by_key = table.keys and not table.keys[0].isdigit()  # JSON's keys come in no order, so they must say which is which
    table = with_header(table, _names_columns, _could_be_correction)
    rows = sample_of(table)
    chinese = sorted({column for row in rows for column, text in enumerate(row[:100]) if has_chinese(text)})
    likeness = {
        (a, b): sum(_alike(cell_at(row, a), cell_at(row, b)) for row in rows) for a, b in combinations(chinese, 2)
    }
    most = max(likeness.values(), default=0)
    best = [columns for columns, count in likeness.items() if count == most]
    if not best or 10 * most < len(rows):
        raise NothingFound(f"{table.name} holds no corrections: no two columns have Chinese sentences of equal length.")
    roles = {column: _role(cell_at(table.keys or [], column)) for column in chinese}
    named = [columns for columns, count in likeness.items() if count and roles[columns[0]] * roles[columns[1]] < 0]
    best = named or [columns for columns in best if roles[columns[0]] != roles[columns[1]]] or best
    size = {columns: sum(len(cell_at(row, column)) for row in rows for column in columns) for columns in best}
    best = [columns for columns in best if 4 * size[columns] > 3 * max(size.values())]  # sentences before their words
    written, correct = sorted(best[0], key=roles.__getitem__)
    if len(best) > 1 or (roles[written] == roles[correct] and (by_key or roles[written])):
        raise CourseError(f"In {table.name}, the columns are ambiguous: name two of them written and correct.")
    untold = not quiet and roles[written] * roles[correct] > -2  # no header, or one that may be misunderstood
    for source, line, cells in table.rows:
        if isinstance(cells, LeftOut):
            yield Entry(source, line, cells)
            continue
        pair = Spelling(cell_at(cells, written), cell_at(cells, correct))
        if _role(pair.written) > 0 > _role(pair.correct) and set(pair) <= set(table.keys or []):
            raise CourseError(
                f"Line {line} of {table.name} names the columns the other way round: divide the file there."
            )
        if any(map(is_spaced, pair)):
            pair = Spelling(*(unspaced(text)[0] for text in pair))
        if untold and _alike(*pair) and len(pair.written) == len(pair.correct) and pair.errors:
            before, after = (text[max(0, pair.errors[0] - 2) : pair.errors[0] + 3] for text in pair)
            log.warning(
                f"Line {line} of {table.name} is read as correcting {before} to {after}. "
                "If that is backwards, name the columns correct and written."
            )
            untold = False
        yield Entry(source, line, pair)


def _fields(block: str, tag: str) -> list[str]:
    return [plain_text(element.content) for element in elements(block, tag) if element.content is not None]


def _mend(written: str, mistakes: list[tuple[str, str | None, str]]) -> Spelling | LeftOut:
    """Each mistake is a place counted from 1, the words around it (None for one character), and the right ones."""
    correct = list(written)
    for location, wrong, right in mistakes:
        place = int(location) - 1 if re.fullmatch(r"[0-9]{1,9}", location) else -1
        wrong = written[place : place + 1] if wrong is None else wrong
        start = written.find(wrong, max(0, place - len(wrong) + 1), place + len(wrong))
        if not wrong or place < 0 or start < 0:
            return _MISPLACED
        if len(right) != len(wrong):
            return _UNEQUAL
        for at, (old, new) in enumerate(zip(wrong, right, strict=True), start):
            if old != new:  # two mistakes may share their words
                correct[at] = new
    return Spelling(written, "".join(correct))


def _wang(block: Element) -> Spelling | LeftOut:
    texts, *mistakes = (_fields(block.content or "", tag) for tag in ("TEXT", "LOCATION", "WRONG", "CORRECTION"))
    if len(texts) != 1 or len(set(map(len, mistakes))) != 1:
        return _BROKEN
    return _mend(texts[0], list(zip(*mistakes, strict=True)))


def _sighan_essays(file: File) -> Iterator[Entry]:
    text = text_of(file)
    mistakes: dict[str, list] = {}
    for mistake in elements(text, "MISTAKE"):
        words = [*_fields(mistake.content or "", "WRONG"), *_fields(mistake.content or "", "CORRECTION")]
        mistakes.setdefault(mistake.attribute("id"), []).append((mistake.attribute("location"), *words))
    for passage in elements(text, "PASSAGE"):
        found = mistakes.get(passage.attribute("id"), [])
        whole = passage.content is not None and all(len(mistake) == 3 for mistake in found)
        yield Entry(file.name, passage.line, _mend(plain_text(passage.content or ""), found) if whole else _BROKEN)


def _sighan_test(file: File, truth: File) -> Iterator[Entry]:
    """A line of the truth is an id, and then 0 or places with their right characters."""
    answers = {
        key: rest for line in split_lines(text_of(truth)) for key, *rest in [re.split(r"\s*,\s*", line.strip(" ,"))]
    }
    check_line_lengths(text := text_of(file), file.name)
    for number, line in enumerate(split_lines(text), start=1):
        if not line.strip():
            continue
        found = _SIGHAN_INPUT.fullmatch(line.strip())
        answer = answers.get(found[1], []) if found else []
        if not found or not answer or (answer != ["0"] and len(answer) % 2):
            yield Entry(file.name, number, LeftOut("with no answer in the Truth file"))
        else:
            mistakes: list = [(place, None, right) for place, right in zip(answer[::2], answer[1::2], strict=False)]
            yield Entry(file.name, number, _mend(found[2], mistakes))
