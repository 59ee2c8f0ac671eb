"""Texts with their labels, from a table whose header names the two columns."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nbutils.errors import CourseError
from nbutils.readers.entries import Entry, LeftOut, NothingFound, from_any, without_notes
from nbutils.readers.tables import HEADER, Table, cell_at, sample_of, tables_in
from nbutils.readers.text_files import one_spelling
from nbutils.readers.unpacking import check_rows, files_at

_USUAL = {"text": ["text", "文本"], "label": ["label", "category", "标签", "类别"]}  # the first that is there counts


class Labelled(NamedTuple):
    text: str
    label: str


def labelled_entries(
    path: Path | str, text: str | None = None, label: str | None = None, encoding: str | None = None
) -> list[Entry]:
    """`text` and `label` are the columns' names, or in a table with no header, their numbers from 1."""
    files = without_notes(files_at(path := Path(path).expanduser(), encoding=encoding))
    check_rows(files, path)
    names = {"text": [text] if text else _USUAL["text"], "label": [label] if label else _USUAL["label"]}
    return from_any(files, lambda file: from_any(tables_in(file), partial(_table_rows, names=names)))


def _plain(cell: str) -> str:
    """On one line, however it was spaced."""
    return " ".join(one_spelling(cell).split())


def _columns(header: list[str], names: dict[str, list[str]]) -> dict[str, list[int]]:
    """The places of the text's column and of the label's, for each that this row names."""
    heads, found = [_plain(cell).casefold() for cell in header], {}
    for role, choices in names.items():
        if name := next((each for choice in choices if (each := _plain(choice).casefold()) in heads), None):
            found[role] = [place for place, head in enumerate(heads) if head == name]
    return found


def _table_rows(table: Table, names: dict[str, list[str]]) -> Iterator[Entry]:
    numbers = {role: [int(name) - 1] for role, (name, *_) in names.items() if name.isdecimal() and int(name)}
    # Numbers in a row are data, and only the usual names then mark a header.
    by_number = len(numbers) == 2
    columns = numbers if by_number else _columns(table.keys or [], names)
    if len(columns) < 2:
        rows = [table.keys] if table.keys else sample_of(table)[:50] or [[]]
        header = max(rows, key=lambda row: (len(_columns(row, names)), sum(map(bool, row)) > 1))
        if missing := [role for role in names if role not in _columns(header, names)]:
            raise NothingFound(
                f"{table.name} has no column called {' or '.join(names[missing[0]][:2])}, among "
                f"{', '.join(repr(cell[:20]) for cell in header[:8] if cell) or 'none'}: give --text and --label "
                "the columns' names, or both their numbers."
            )
    for source, line, cells in table.rows:
        if isinstance(cells, LeftOut):
            yield Entry(source, line, cells)
        elif not table.keys and len(named := _columns(cells, _USUAL if by_number else names)) == 2:
            columns = columns if by_number else named  # files that were joined may order theirs differently
            yield Entry(source, line, HEADER)
        elif len(columns) < 2:
            yield Entry(source, line, HEADER)
        elif len(places := columns["text"] + columns["label"]) != 2 or places[0] == places[1]:
            raise CourseError(f"In {table.name}, the text and the label each need one column, with a name of its own.")
        else:
            text, label = (_plain(cell_at(cells, place)) for place in places)
            value = Labelled(text, label) if text and label else LeftOut(f"with no {'label' if text else 'text'}")
            yield Entry(source, line, value)
