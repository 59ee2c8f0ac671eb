"""Rows out of text that is separated by tabs, commas or semicolons.

The csv module cannot serve: it takes the quotes off a sentence that begins with one, and runs on past the line's end.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from nbutils.errors import CourseError
from nbutils.readers.entries import Entry, LeftOut
from nbutils.readers.markup import plain_text
from nbutils.text.script import has_chinese

_QUOTED = r'"((?>(?:[^"]++|"")*))"'
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "colon": ":"}
_EXCEL_LINE = re.compile(r'"?sep=([^\w\s]|\t)"?[\t,;]*', re.IGNORECASE)
_ANKI_LINE = re.compile(r"#(separator|html|tags|columns|notetype|deck|\w+ column):(.*)")
_SAMPLE = 200_000  # characters


def delimited_rows(text: str, name: str) -> Iterator[Entry]:
    """Each value is a list of cells."""
    settings, first = {}, 1
    for line in text[:_SAMPLE].split("\n")[:20]:
        if excel := _EXCEL_LINE.fullmatch(line):
            settings["separator"] = excel[1]
        elif anki := _ANKI_LINE.fullmatch(line):
            settings[anki[1]] = _SEPARATORS.get(anki[2].strip().lower(), anki[2].strip())
        else:
            break
        if not line.startswith("#columns"):  # that one becomes the header
            yield Entry(name, first, LeftOut("of settings"))
        text, first = text.partition("\n")[2], first + 1
    text = re.sub(r"\[sound:[^\[\]\n]*\]", "", text)  # Anki's
    if "columns" in settings:
        text, first = f"{settings['columns']}\n{text}", first - 1
    declared = settings.get("separator", "")
    separator = declared if len(declared) == 1 else _guess_separator(text, name)
    quoting = '"' in text and (separator != "\t" or bool(settings) or _quoted_by_program(text))
    rows = list(_split(text, separator, first) if quoting else _split_plainly(text, separator, first))
    not_fields = {value for key, value in settings.items() if key.endswith(" column")}
    width = _usual_width([cells for _, cells in rows[:2000]])
    for number, cells in rows:
        if separator != "\t" and "".join(cells[width:]).strip():
            yield Entry(name, number, LeftOut(f"with too many cells, perhaps from a {separator!r} outside quotes"))
            continue
        if not_fields:
            cells = ["" if str(column) in not_fields else cell for column, cell in enumerate(cells, start=1)]
        if settings.get("html") == "true":
            cells = [plain_text(re.sub(r"<[^<>]*>", "", re.sub(r"<(br|div)\b", " <", cell))) for cell in cells]
        yield Entry(name, number, cells)


def _usual_width(rows: list[list[str]]) -> int:
    """The header's, or else the commonest."""
    first = next((cells for cells in rows if len(cells) > 1), [""])
    if all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_ ()-]{0,29}", cell) for cell in first):
        return len(first)
    widths = Counter(len(cells) - _cuts_in_sentences(cells) for cells in rows if len(cells) > 1)
    return max(sorted(widths), key=widths.__getitem__, default=1)


def _cuts_in_sentences(cells: list[str]) -> int:
    """In `你好,Hello, Tom` the second comma is the sentence's own: it alone has a space after it, between two words."""
    if all(cell.startswith(" ") for cell in cells[1:] if cell):
        return 0
    return sum(bool(re.fullmatch("[A-Za-z] [A-Za-z]", left[-1:] + right[:2])) for left, right in pairwise(cells))


def _guess_separator(text: str, name: str) -> str:
    """Tabs if most lines have one. Otherwise whichever of comma and semicolon cuts the lines most evenly."""
    quoted_cell = rf"(?<![^\t,;\n]) *+{_QUOTED} *+(?![^\t,;\n])"
    bare = re.sub(quoted_cell, lambda cell: "中" if has_chinese(cell[0]) else "x", text[:_SAMPLE]).split("\n")
    lines = [line for line in bare if re.search("[\t,;]", line)]
    chinese = list(filter(has_chinese, lines))
    lines = chinese if 10 * len(chinese) >= len(lines) else lines  # a labelled table may be in English
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"

    def fit(mark: str) -> tuple[int, bool]:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        # Within a sentence, a space follows the mark.
        return max(counts.values(), default=0), any(re.search(f"{mark}(?! )", line) for line in lines)

    if fit(",") == fit(";"):
        raise CourseError(f"{name} may be separated by commas or by semicolons: add the first line sep=, or sep=;")
    return max(",;", key=fit)


def _quoted_by_program(text: str) -> bool:
    """Whether the quotes of a tab-separated file were added by a spreadsheet, or belong to its sentences."""
    wrapped = re.compile(rf"(?<![^\t\n]){_QUOTED}(?![^\t\n])")
    inside, outside = wrapped.findall(text), wrapped.sub("", text)
    # A speech that opens on one row and closes on a later one also looks wrapped. It holds both a tab and a line's end.
    needed = [cell for cell in inside if '""' in cell or ("\t" in cell) != ("\n" in cell)]
    stray = sum('"' in line for line in outside.split("\n"))
    if needed or stray:
        return len(needed) > stray
    every_cell = not has_chinese(outside.partition("\t")[2])  # a title may stand above
    for_commas = "," not in outside and all("," in cell and "\n" not in cell for cell in inside)  # Excel's way
    return every_cell or (for_commas and not re.search("(?<![^\t\n])[“「]", outside))


def _split_plainly(text: str, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    return enumerate((line.split(separator) for line in text.split("\n")), start=first)


def _split(text: str, separator: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """A cell loses its quotes only if they wrap it whole. Each row comes with the line on which it begins."""
    mark, cells, lines = re.escape(separator), [], 1
    for cell in re.finditer(rf"(?: *+{_QUOTED} *+|([^{mark}\n]*+))({mark}|\n)", text + "\n"):
        quoted, bare, end = cell.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        lines += cells[-1].count("\n")
        if end == "\n":
            yield line, cells
            line, cells, lines = line + lines, [], 1
