"""Finds who handed in what, in files, folders and zips. Nothing is unpacked onto the disk."""

import io
import json
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from nbutils.classroom.class_list import ClassList
from nbutils.classroom.naming import Naming, Parts, is_notebook
from nbutils.errors import CourseError
from nbutils.readers.text_files import decode

MAX_BYTES = 50_000_000  # of a notebook, or of a zip inside a zip
_ZIP_DEPTH = 2  # a platform's zip may hold each student's own
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|before-restore|Thumbs\.db|desktop\.ini")


@dataclass(frozen=True)
class File:
    parts: Parts
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                content = stream.read(MAX_BYTES + 1)
        except _UNREADABLE as error:
            raise CourseError(f"{self.parts[-1]} cannot be read: it is damaged, or locked.") from error
        if len(content) > MAX_BYTES:
            raise CourseError(f"{self.parts[-1]} is larger than {MAX_BYTES // 10**6} MB.")
        return content


@dataclass(frozen=True)
class Submission:
    student: str
    file: File | None  # None if the student handed in no notebook
    doubt: str = ""  # why it is given to nobody on the class list; `student` is then its path

    def code(self) -> list[str]:
        """The source of each code cell, and nothing else: outputs, tags and the schema's finer points are ignored."""
        if self.file is None:
            raise CourseError("No notebook (.ipynb) was handed in.")
        try:
            content = self.file.read()
            try:
                cells = json.loads(content)["cells"]  # as Jupyter wrote it, whatever the class list's --encoding
            except UnicodeDecodeError:
                cells = json.loads(decode(content, self.file.parts[-1]))["cells"]
            return ["".join(cell.get("source", "")) for cell in cells if cell.get("cell_type") == "code"]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise CourseError(f"{self.file.parts[-1]} is not a readable notebook.") from error


def find_submissions(
    paths: Sequence[Path], lessons: Sequence[str], leave_out: Path, class_list: ClassList | None = None
) -> list[Submission]:
    """One for each notebook, and one for each student who has only other files. `lessons` are the lessons' names."""
    places = dict.fromkeys(path.resolve() for path in paths)
    named = [_in_path(path, leave_out.resolve(), Naming(lessons)) for path in places]
    naming = Naming(lessons, {part for _, files in named for file in files for part in file.parts})
    submissions = _listed(named, naming, class_list) if class_list else _guessed(named, naming)
    if not any(submission.file for submission in submissions):
        raise CourseError(f"There is no notebook in {', '.join(map(str, paths))}.")
    return submissions


def _guessed(named: Sequence[tuple[str, list[File]]], naming: Naming) -> list[Submission]:
    found = [
        (container, owner, file)
        for container, files in named
        for owner, file in zip(naming.owners([file.parts for file in files], container), files, strict=True)
        if owner
    ]
    # With ann/homework.ipynb and bo/homework.ipynb, the file's name alone would make the two one student.
    places = {(owner, file.parts, container) for container, owner, file in found if len(file.parts) == 1}
    loose: Counter[object] = Counter((owner, parts) for owner, parts, _ in places)
    owned = [
        ((f"{container}/{owner[0]}", "") if loose[owner, file.parts] > 1 else owner, file)
        for container, owner, file in found
    ]

    owners, submissions = dict.fromkeys(owner for owner, _ in owned), []
    for name, number in sorted(owners):
        student = f"{name} ({number})" if number and [other for other, _ in owners].count(name) > 1 else name
        files = [file for owner, file in owned if owner == (name, number)]
        submissions += [Submission(student, file) for file in _notebooks(files)] or [Submission(student, None)]
    return submissions


def _listed(named: Sequence[tuple[str, list[File]]], naming: Naming, class_list: ClassList) -> list[Submission]:
    owned: dict[str, list[File]] = defaultdict(list)
    strays = []
    for container, files in named:
        paths = [file.parts for file in files]
        guesses = naming.owners(paths, container)
        with_notebook = {guess for guess, parts in zip(guesses, paths, strict=True) if is_notebook(parts)}
        for file, guess, (names, sure) in zip(files, guesses, class_list.whose(paths, container, naming), strict=True):
            if sure:
                owned[names[0]].append(file)
            elif is_notebook(file.parts) or (file.parts[-1] and guess not in with_notebook):
                doubt = f"It may be the work of {' or '.join(names)}." if names else "It names nobody on the list."
                path = "/".join((container, *file.parts))
                strays.append(Submission(path, file if is_notebook(file.parts) else None, doubt))
    handed_in = {name: _notebooks(files) for name, files in owned.items() if any(file.parts[-1] for file in files)}
    return [Submission(name, file) for name, files in handed_in.items() for file in files or [None]] + strays


def _notebooks(files: Sequence[File]) -> list[File | None]:
    """Such as a.ipynb.txt count only where there is no better."""
    plain: list[File | None] = [file for file in files if file.parts[-1].lower().endswith(".ipynb")]
    return plain or [file for file in files if is_notebook(file.parts)]


def _in_path(path: Path, leave_out: Path, naming: Naming) -> tuple[str, list[File]]:
    """The name of what holds the files, and the files."""
    folder = path if path.is_dir() else path.parent
    holder = next((part for part in reversed(folder.parts[1:]) if not naming.names_a_lesson(part)), folder.name)
    if path.is_dir():
        return holder, list(_in_folder(path, (), leave_out))
    if not path.exists():
        raise CourseError(f"There is no file or folder {path}.")
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        return path.stem, list(_in_zip(path, (), _ZIP_DEPTH))
    return holder, [File((path.name,), partial(io.FileIO, path))]


def _in_folder(folder: Path, parts: tuple[str, ...], leave_out: Path) -> Iterator[File]:
    try:
        entries = [path for path in sorted(folder.iterdir()) if not _CLUTTER.fullmatch(path.name) and path != leave_out]
    except OSError:
        entries = []
    if parts and not entries and folder not in leave_out.parents:  # so that a student with an empty folder gets a row
        yield File((*parts, ""), io.BytesIO)
    for path in entries:
        if path.is_file():
            yield from _unzipped(File((*parts, path.name), partial(io.FileIO, path)), _ZIP_DEPTH)
        elif path.is_dir() and not (parts and path.is_symlink()):
            yield from _in_folder(path, (*parts, path.name), leave_out)


def _in_zip(source: Path | IO[bytes], parts: tuple[str, ...], depth: int) -> Iterator[File]:
    try:
        archive = zipfile.ZipFile(source)
    except _UNREADABLE as error:
        raise CourseError(f"{source} is a damaged zip.") from error
    for member in archive.infolist():
        name = member.filename if member.flag_bits & 0x800 else _unmarked(member.filename)
        inner = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        if inner and not any(map(_CLUTTER.fullmatch, inner)):
            file = File((*parts, *inner, *[""] * member.is_dir()), partial(archive.open, member))
            yield from _unzipped(file, depth - 1)


def _unmarked(name: str) -> str:
    """A name that is not marked as UTF-8: macOS means that anyway, and Chinese Windows means GBK."""
    for codec, wanted in (("utf-8", ""), ("gb2312", ""), ("gb18030", r"[一-鿿]{2}")):  # "üll" is one character of GBK
        with suppress(UnicodeError):
            if re.search(wanted, recoded := name.encode("cp437").decode(codec)):
                return recoded
    return name


def _unzipped(file: File, depth: int) -> list[File]:
    """A zip counts as a folder of its name; one that cannot be opened stays a file."""
    if not depth or not file.parts[-1].lower().endswith(".zip"):
        return [file]
    try:
        return list(_in_zip(io.BytesIO(file.read()), (*file.parts[:-1], file.parts[-1][:-4]), depth)) or [file]
    except CourseError:
        return [file]
