"""Bytes on disk to lines of text."""

import bz2
import gzip
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from charset_normalizer import from_bytes

from nbutils.errors import CourseError

MAX_MEGABYTES = 500
_OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open}
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16, GB18030 or Big5, whatever the machine's locale."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = str(from_bytes(content, cp_isolation=["utf_16", "gb18030", "cp950"]).best() or "\0")
    if "\0" in text:
        raise CourseError(f"{name} is not text in UTF-8, UTF-16, GB18030 or Big5.")
    return text.removeprefix("\ufeff")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this keeps U+2028 and form feeds inside their line."""
    lines = re.split(r"\r*\n|\r", text)
    return lines if lines[-1] else lines[:-1]


def tabbed_cells(text: str) -> list[list[str]]:
    """A row for each line, without the quotes that a spreadsheet added."""
    rows = [line.split("\t") for line in split_lines(text)]
    all_quoted = all(_QUOTED.fullmatch(cell) for row in rows for cell in row if cell and not cell.isdigit())
    return [[_unquote(cell, all_quoted) for cell in row] for row in rows]


def _unquote(cell: str, all_quoted: bool) -> str:
    """A spreadsheet wraps every cell, or those that hold a quote, which it doubles. Other quotes are the sentence's."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and (all_quoted or '""' in quoted[1]) else cell


def read_text(path: Path) -> str:
    """A plain, gzip or bzip2 file, or the largest file in a zip, which is read without being unpacked to disk."""
    if not path.is_file():
        raise CourseError(f"There is no file at {path}.")
    limit = MAX_MEGABYTES * 10**6
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(max(archive.infolist(), key=_size)) as member:
                content = member.read(limit + 1)
        else:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
                content = file.read(limit + 1)
    except (zipfile.BadZipFile, OSError, zlib.error, EOFError, ValueError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bzip2 report damage as an OSError with no number
            raise
        raise CourseError(f"{path} is a damaged, empty or encrypted archive.") from error
    if len(content) > limit:
        raise CourseError(f"{path} holds more than the limit of {MAX_MEGABYTES} MB.")
    return decode(content, str(path))


def _size(member: zipfile.ZipInfo) -> int:
    return member.file_size
