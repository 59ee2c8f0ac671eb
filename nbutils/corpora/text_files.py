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
