"""Bytes to lines of text."""

import re
import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from nbutils.errors import CourseError, log
from nbutils.readers.entries import NothingFound
from nbutils.readers.unpacking import File, files_at
from nbutils.text.script import simplified_characters

_OTHER_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp950"]
MAX_LINE = 100_000  # characters, where a line is a record; running text and XML may be one line


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16, GB18030 or Big5, whatever the machine's locale."""
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        text = content.decode("utf-8", errors="replace")
        damaged, beyond_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", errors="ignore"))
        if 20 * damaged < beyond_ascii:  # in any other encoding, most would be; one of SIGHAN's files is like this
            line = 1 + content.count(b"\n", 0, error.start)
            log.warning(f"{name} is UTF-8 with damaged characters, {damaged:,} in all; the first is on line {line}.")
        else:
            text = _not_utf8(content)
    if 0 < 100 * text.count("\0") < len(text):
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise CourseError(f"Line {line} of {name} holds a NUL character, which is no part of text: remove it.")
    if "\0" in text:
        raise NothingFound(f"{name} is not text in UTF-8, UTF-16, GB18030 or Big5.")
    return text.removeprefix("\ufeff")


def _not_utf8(content: bytes) -> str:
    text = max(map(str, from_bytes(content, cp_isolation=_OTHER_ENCODINGS)), key=_everyday_share, default="\0")
    # English saved by Windows has a curly quote or an accent here and there, which may pass for a rare character.
    if not re.search(rb"\0|[\x80-\xff]{4}|\A(\xff\xfe|\xfe\xff)", content) and _everyday_share(text) < 0.5:
        return content.decode("cp1252", errors="replace")
    return text


def _everyday_share(text: str) -> float:
    """A few words in GB18030 are often valid Big5 too, but then as rare characters, outside GB2312's first level."""
    codes = [
        c.encode("gb2312", errors="replace")
        for c in simplified_characters(re.sub("[\0-\x7f]+", "", text[:200_000])[:2000])
    ]
    return sum(b"\xa1" <= code < b"\xa4" or b"\xb0" <= code < b"\xd8" for code in codes) / max(1, len(codes))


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
    return _one_ending(decode(file.content, file.name)).replace("\n\ufeff", "\n")


def one_spelling(text: str) -> str:
    """Undo what an editor changes unseen: the way accents are stored, and no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def check_line_lengths(text: str, name: str) -> None:
    if found := re.search(rf"^[^\n]{{{MAX_LINE + 1}}}", text, re.MULTILINE):
        line = 1 + text.count("\n", 0, found.start())
        raise CourseError(f"Line {line:,} of {name} is longer than the limit of {MAX_LINE:,} characters.")


def read_text(path: Path) -> str:
    """A catalogue's or a model's file: itself, or the largest in its archive."""
    return text_of(max(files_at(path), key=lambda file: len(file.content)))
