"""The files at a path, be it one file, an archive or a folder. Archives are unpacked in memory, never on disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from nbutils.errors import CourseError, log

MAX_MEGABYTES = 200  # on disk, and again when unpacked
MAX_ROWS = 2_000_000  # a short row costs far more memory than its bytes
MAX_FILES = 200_000
_MAX_DEPTH = 3  # archives within archives
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
)
_OTHER_FORMATS = (".ods", ".odt", ".numbers", ".pages", ".docx", ".rtf", ".pdf", ".epub", ".parquet", ".apkg")
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)")
_ARCHIVE = re.compile(r"\.(gz|bz2|zip|tgz|tar)$", re.IGNORECASE)


def plain_name(name: str) -> str:
    """In lower case, with no folder and no .gz or .bz2."""
    return re.sub(r"\.(gz|bz2)$", "", Path(name).name.lower())


class File(NamedTuple):
    name: str  # for messages; a member of an archive is named as if the archive were a folder
    content: bytes
    encoding: str | None = None  # None if it is to be found out

    @property
    def opening(self) -> bytes:
        """Its start, in which an ASCII tag can be found whatever the encoding: UTF-16's zeros are taken out."""
        return self.content[:5000].replace(b"\0", b"")

    @property
    def rows(self) -> int:
        """Roughly, without decoding it. XML and workbooks spend so many bytes on a row that size bounds them."""
        if re.match(rb"[^!-~]*+(<|PK\x03)", self.opening):
            return 0
        is_array = re.match(rb"[^!-~]*+\[\s*+[\[{]", self.opening)
        return max(map(self.content.count, (b"},", b"],", b"\n[") if is_array else (b"\n", b"\r")))

    @property
    def other_format(self) -> bool:
        """Whether it is of a kind that people will try, and that is not read."""
        return Path(plain_name(self.name)).suffix in _OTHER_FORMATS

    @property
    def is_workbook(self) -> bool:
        if self.content.startswith(b"PK"):
            with suppress(*_DAMAGE):
                return "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(self.content)).namelist()
        return False


def files_at(path: Path, suffixes: tuple[str, ...] = (), encoding: str | None = None) -> list[File]:
    """In the order of their names, without hidden ones. With `suffixes`, only such files are taken from several."""
    if not path.is_dir() and not path.is_file():
        raise CourseError(f"There is no file at {path}.")
    unpacker = _Unpacker(path, suffixes)
    paths = unpacker.choose([(str(file), file) for file in _walk(path)] if path.is_dir() else [(str(path), path)])
    unpacker.check(sum(file.stat().st_size for _, file in paths))
    files = [found for name, file in paths for found in unpacker.unpack(File(name, file.read_bytes()), depth=0)]
    if others := unpacker.passed_over:
        log.warning(
            f"{path}: left out {len(others):,} of its files, such as {others[0]}: {', '.join(suffixes)} are read."
        )
    if not files:
        raise CourseError(f"{path} holds no file{' that ends in ' * bool(suffixes)}{', '.join(suffixes)}.")
    return [file._replace(encoding=encoding) for file in files]


def check_rows(files: list[File], path: Path) -> None:
    if sum(file.rows for file in files) > MAX_ROWS:
        raise CourseError(f"{path} holds more than the limit of {MAX_ROWS:,} rows.")


def _hidden(name: str) -> bool:
    """With the folder that macOS adds to a zip, Windows' own files, and Office's lock on an open workbook."""
    parts = [part for part in PurePosixPath(name).parts if part != ".."]
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in parts)


def _natural_order(name: str) -> str:
    """So that chapter 2 comes before chapter 10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)


def _walk(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _hidden(name)]
        found += [file for name in names if not _hidden(name) and (file := Path(parent, name)).is_file()]
        if len(found) > MAX_FILES:
            break
    return found


class _Unpacker:
    """Holds all that one path unpacks to within the limits."""

    def __init__(self, path: Path, suffixes: tuple[str, ...]) -> None:
        self.path, self.suffixes = path, suffixes
        self.unpacked = self.count = 0
        self.passed_over: list[str] = []

    def check(self, more_bytes: int) -> None:
        if self.unpacked + more_bytes > MAX_MEGABYTES * 10**6:
            raise CourseError(f"{self.path} holds more than the limit of {MAX_MEGABYTES} MB.")

    def choose(self, named: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        self.count += len(named)
        if self.count > MAX_FILES:
            raise CourseError(f"{self.path} holds more than the limit of {MAX_FILES:,} files.")
        chosen = []
        for name, source in sorted(named, key=lambda each: _natural_order(each[0])):
            if len(named) == 1 or not self.suffixes or name.lower().endswith(self.suffixes) or _ARCHIVE.search(name):
                chosen.append((name, source))
            else:
                self.passed_over.append(Path(name).name)
        return chosen

    def unpack(self, file: File, depth: int) -> Iterator[File]:
        try:
            if (members := self._members(file)) is None:
                yield file
                return
            if depth == _MAX_DEPTH:
                raise CourseError(f"{self.path} holds archives more than {_MAX_DEPTH} deep.")
            for name, open_member in members:
                with open_member() as stream:
                    content = self._read(stream)
                yield from self.unpack(File(name, content), depth + 1)
        except _DAMAGE as error:
            raise CourseError(f"{file.name} is a damaged or encrypted archive.") from error

    def _read(self, stream: IO[bytes]) -> bytes:
        """Piece by piece, since an archive's word for its size may be false."""
        content = io.BytesIO()
        while piece := stream.read(2**22):
            self.check(len(piece))
            self.unpacked += content.write(piece)
        return content.getvalue()

    def _members(self, file: File) -> list[tuple[str, Callable]] | None:
        """None if it is no archive. The content decides, since browsers unpack files and leave their names."""
        stream = io.BytesIO(file.content)
        if file.content.startswith(b"\x1f\x8b"):
            return [(file.name, partial(gzip.open, stream))]
        if _BZIP2.match(file.content):
            return [(file.name, partial(bz2.open, stream))]
        listed: list[tuple[str, int, Callable]]
        if file.content.startswith((b"PK\3\4", b"PK\5\6")):
            archive = zipfile.ZipFile(stream)
            listed = [(m.filename, m.file_size, partial(archive.open, m)) for m in archive.infolist() if not m.is_dir()]
        elif file.content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in file.content[:257]:
            tar = tarfile.open(fileobj=stream, mode="r:")  # noqa: SIM115 - only memory is held
            listed = [(m.name, m.size, partial(tar.extractfile, m)) for m in tar if m.isfile()]
        else:
            return None
        self.check(sum(size for _, size, _ in listed))
        if file.is_workbook or file.other_format:
            return None
        return self.choose([(f"{file.name}/{name}", opener) for name, _, opener in listed if not _hidden(name)])
