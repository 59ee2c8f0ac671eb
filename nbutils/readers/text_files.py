"""Bytes to lines of text."""

import io
import os
import re
import unicodedata
from itertools import islice
from pathlib import Path

import chardet

from nbutils.errors import CourseError, log
from nbutils.readers.entries import NothingFound
from nbutils.readers.unpacking import File, files_at

ENCODING_VARIABLE = "NBUTILS_ENCODING"  # what --encoding sets, so that it reaches a lesson's kernel too
_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp950", "cp1252"]
# A stream that begins in ASCII most likely goes on in UTF-8, and Big5 is most likely as Windows writes it.
_READ_AS = {"ascii": "utf-8", "big5hkscs": "cp950"}
# Two Chinese characters, or a Chinese mark of punctuation.
_CHINESE_BYTES = re.compile(rb"[\x80-\xff](?:[\x80-\xff]{2}|[@-~][\x80-\xff]{2})|\xa1[@-\xfe]")
_BIG5_EURO = re.compile(rb"^\xa3\xe1|\xa3\xe1(?![\x80-\xbf])")  # which chardet's Big5 lacks
MAX_LINE = 100_000  # characters, where a line is a record; running text and XML may be one line


def check_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise CourseError(f"Unknown encoding {name!r}: try utf-8, utf-16, gb18030, big5 or cp1252.") from None
    return name


def encoding_of(content: bytes, name: str, stated: str | None = None) -> str:
    """The one that is stated, or else the likeliest of the usual ones, whatever the machine's locale."""
    if stated := stated or os.environ.get(ENCODING_VARIABLE):
        return check_encoding(stated)
    sample = _telling_part(content)
    found = chardet.detect(sample, include_encodings=_USUAL, no_match_encoding="utf-8", compat_names=False)["encoding"]
    found = _READ_AS.get(found or "", found)
    if not found or 5 * sample[:9999].decode(found, errors="replace").count("\ufffd") > 5 + len(sample[:9999]):
        raise NothingFound(f"{name} is not text in UTF-8, UTF-16, GB18030 or Big5: if it is text, give its --encoding.")
    return found


def _telling_part(content: bytes) -> bytes:
    """Among much English, a little Chinese would pass for accents: so chardet is shown the Chinese alone."""
    if re.match(rb"\xff\xfe|\xfe\xff|[^\0]{0,999}\0", content) or not _CHINESE_BYTES.search(content):
        return content
    runs = islice(re.finditer(rb"(?>(?:[\x80-\xff][\x30-\xff]?)+)", content), 1000)
    return b"".join(_BIG5_EURO.sub(b"", run[0]) for run in runs)


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    named, encoding = bool(encoding), encoding_of(content, name, encoding)
    text = content.decode(encoding, errors="replace")
    # Where the named encoding reads every byte, a U+FFFD was written so, and no other encoding would mend it.
    as_written = named and "\ufffd" in text and text == content.decode(encoding, errors="ignore")
    return checked(text, name, encoding, quiet=as_written).removeprefix("\ufeff")


def checked(text: str, name: str, encoding: str, first_line: int = 1, quiet: bool = False) -> str:
    def line_of(character: str) -> int:
        return first_line + text.count("\n", 0, text.index(character))

    if "\0" in text:
        raise CourseError(
            f"Line {line_of(chr(0))} of {name} holds a NUL character, which is no part of text: remove it."
        )
    if not quiet and (damaged := text.count("\ufffd")):
        log.warning(
            f"{name}, read as {encoding}, has damaged characters, {damaged:,} in all; the first is on line "
            f"{line_of(chr(0xFFFD))}. If it has another encoding, give that as --encoding."
        )
    return text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this keeps U+2028 and form feeds inside their line."""
    lines = _one_ending(text).split("\n")
    return lines if lines[-1] else lines[:-1]


def _one_ending(text: str) -> str:
    # A file converted twice ends its lines with \r\r\n.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def text_of(file: File) -> str:
    """With \\n for every line ending, and without the byte-order marks of files that were joined."""
    if file.other_format or file.is_workbook:
        raise NothingFound(f"{file.name} is not plain text: save it as .txt, or if it is a table, as .csv or .xlsx.")
    return _one_ending(decode(file.content, file.name, file.encoding)).replace("\n\ufeff", "\n")


def records_text(file: File) -> str:
    """The text of a file that should hold a record on each line."""
    if not (text := text_of(file)) or text.isspace():
        raise NothingFound(f"{file.name} is empty.")
    if re.search(r"(?m)^[\d:]+[,.]\d{3} --> \d", text[:500]):
        raise NothingFound(
            f"{file.name} holds subtitles, which are not read: put its sentences in two columns of a table."
        )
    return text


def one_spelling(text: str) -> str:
    """Undo what an editor changes unseen: the way accents are stored, and no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def check_line_lengths(text: str, name: str) -> None:
    if found := re.search(rf"^[^\n]{{{MAX_LINE + 1}}}", text, re.MULTILINE):
        line = 1 + text.count("\n", 0, found.start())
        raise CourseError(f"Line {line:,} of {name} is longer than the limit of {MAX_LINE:,} characters.")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A catalogue's or a model's file: itself, or the largest in its archive."""
    return text_of(max(files_at(path, encoding=encoding), key=lambda file: len(file.content)))
