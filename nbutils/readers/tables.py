"""Rows of cells, out of separated text, JSON lines or an Excel workbook."""

import io
import json
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from nbutils.errors import CourseError
from nbutils.readers.delimited import delimited_rows
from nbutils.readers.entries import Entry, LeftOut, NothingFound
from nbutils.readers.text_files import MAX_LINE, check_line_lengths, records_text
from nbutils.readers.unpacking import File, plain_name
from nbutils.text.script import has_chinese
from nbutils.waiting import tracked

HEADER = LeftOut("of titles or headers")
SENTENCE_END = re.compile("[.?!。？！][\"'”’」]?$")
MAX_COLUMNS = 50  # of a workbook or of JSON
_SAMPLE = 2000  # rows from which the columns are chosen
_EXCEL_ROWS = 2**20
_EXCEL_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
RowTest = Callable[[list[str]], int]


class Table(NamedTuple):
    name: str
    rows: list[Entry]  # each value is a list of stripped cells, not all empty, or a `LeftOut`
    keys: list[str] | None = None  # the columns' names: JSON's own, or what `with_header` found


def cell_at(row: list[str], column: int) -> str:
    """A row may end early."""
    return row[column] if column < len(row) else ""


def sample_of(table: Table) -> list[list[str]]:
    return [row.value[:100] for row in table.rows[:_SAMPLE] if not isinstance(row.value, LeftOut)]


def with_header(table: Table, names_columns: RowTest, could_be_data: RowTest) -> Table:
    """The one rule: a header names columns, holds no Chinese sentence, and stands above the data, under any titles.

    A row that could also be data counts only if it is the first with several cells. Of several, the one that
    names most, and then the lowest, gives the table's keys: a title may hold a column's name by chance. They are left
    out wherever they stand, since files that were joined repeat theirs.
    """
    rows = [row for row in sample_of(table) if sum(map(bool, row)) > 1] if table.keys is None else []
    headers, titles, data = [], [], 0
    for number, row in enumerate(rows):
        cells, beside = list(filter(None, row)), rows[number + 1 if number + 1 < len(rows) else number - 1]
        echoed = row != beside and any(cell in beside for cell in cells)  # as when each row says "en" beside its text
        has_sentence = any(has_chinese(cell) and SENTENCE_END.search(cell) for cell in cells)
        if names_columns(cells) and not (echoed or has_sentence or (number and could_be_data(cells))):
            headers.append(row)
        elif not could_be_data(cells):
            titles += [] if headers else [row]
        elif (data := data + 1) > 1:  # the first may be a title in two languages
            break
    if not headers:
        return table
    left_out, keys = headers + titles, max(reversed(headers), key=names_columns)
    return Table(table.name, [row._replace(value=HEADER) if row.value in left_out else row for row in table.rows], keys)


def tables_in(file: File) -> list[Table]:
    """One table, or one for each visible sheet."""
    if file.content.startswith(_OLD_OFFICE):
        raise NothingFound(
            f"{file.name} is an old or encrypted Office file: save it as .xlsx or .csv, with no password."
        )
    if file.is_workbook:
        return _sheets(file)
    text = records_text(file)
    if plain_name(file.name).endswith((".json", ".jsonl", ".ndjson")) or re.match(r'\s*+(\[\s*+)?\{\s*+"', text):
        return [_json_table(text, file.name)]
    check_line_lengths(text, file.name)
    return [Table(file.name, _filled(delimited_rows(text, file.name)))]


def _filled(rows: Iterator[Entry]) -> list[Entry]:
    tidy = (
        row if isinstance(row.value, LeftOut) else Entry(row.source, row.line, [cell.strip() for cell in row.value])
        for row in rows
    )
    return [row for row in tidy if any(row.value)]


def _sheets(file: File) -> list[Table]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def text(value: Any) -> str:
        if value is None or value in _EXCEL_ERRORS:
            return ""
        return unescape(str(value)).replace("\r\n", "\n").encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def table(sheet: Any, name: str) -> Table:
        recorded = sheet.max_row or 0
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = enumerate(tracked(islice(sheet.values, _EXCEL_ROWS), "Opening the workbook", recorded), start=1)
        return Table(name, _filled(Entry(name, line, list(map(text, row[:MAX_COLUMNS]))) for line, row in rows))

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            book = load_workbook(io.BytesIO(file.content), read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tables = [table(sheet, file.name + f" ({sheet.title})" * (len(sheets) > 1)) for sheet in sheets]
    except Exception as error:  # whatever its zip and XML libraries raise; defusedxml refuses entities
        raise CourseError(f"{file.name} is a damaged workbook ({type(error).__name__}).") from error
    if not (filled := [table for table in tables if table.rows]):
        raise NothingFound(f"{file.name} is empty.")
    return filled


def _json_table(text: str, name: str) -> Table:
    columns: dict[str, int] = {}

    def row(line: int, record: Any) -> Entry:
        cells = {}
        for key, value in _texts(record, ""):
            if key in columns or len(columns) < MAX_COLUMNS:
                cells[columns.setdefault(key, len(columns))] = value.strip()
        if re.search("[\ud800-\udfff]", "".join(cells.values())):
            return Entry(name, line, LeftOut("with half of a surrogate pair"))
        if not any(cells.values()):
            return Entry(name, line, LeftOut("with no text"))
        return Entry(name, line, [cells.get(column, "") for column in range(max(cells) + 1)])

    rows = []
    for line, record in _records(text, name):
        rows.append(Entry(name, line, record) if isinstance(record, LeftOut) else row(line, record))
    return Table(name, rows, [key.rpartition("/")[2] for key in columns])


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """One to a line, or one array, whose records are then numbered as if they were lines."""
    if (whole := _parse(text)) in ([], {}):
        raise NothingFound(f"{name} is empty.")
    if isinstance(whole, list) and not any(isinstance(record, str) for record in whole):
        yield from enumerate(whole, start=1)
    elif isinstance(whole, dict) and all(isinstance(part, dict) and "0" in part for part in whole.values()):
        numbers = enumerate(next(iter(whole.values()), {}), start=1)  # pandas writes column by column
        yield from ((line, {key: part.get(number) for key, part in whole.items()}) for line, number in numbers)
    elif isinstance(whole, dict):
        lists = [key for key, part in whole.items() if isinstance(part, list)]
        many = any(len(whole[key]) > 2 and isinstance(whole[key][0], dict | list) for key in lists)
        if lists and (many or len(list(_texts(whole, ""))) < 2):
            raise NothingFound(f"{name} keeps its data in a list under {lists[-1]!r}: save one array of records alone.")
        if len(whole) > MAX_COLUMNS or "0" in whole or not any(has_chinese(text) for _, text in _texts(whole, "")):
            raise NothingFound(f"{name} is one JSON object, with a key for each entry: save an array of records.")
        yield 1, whole
    else:
        first = [_parse(line) for line in text[:MAX_LINE].split("\n") if line.strip()]
        if isinstance(whole, LeftOut) and 2 * sum(isinstance(record, dict | list) for record in first) < len(first):
            cause = "is damaged" if text.rstrip().endswith("]" if text.lstrip()[0] == "[" else "}") else "is cut short"
            raise NothingFound(f"{name} {cause}: it is neither one JSON array nor a JSON record on each line.")
        check_line_lengths(text, name)
        yield from ((number, _parse(line)) for number, line in enumerate(text.split("\n"), start=1) if line.strip())


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return LeftOut("that cannot be read as JSON")


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, bool):  # which may be a label
        yield path, json.dumps(value)
    elif isinstance(value, dict) and path.count("/") < 3:
        for key, item in value.items():
            yield from _texts(item, f"{path}/{key}")
    elif isinstance(value, list) and not path:  # a row, with no names
        yield from _texts(dict(enumerate(value)), path)
