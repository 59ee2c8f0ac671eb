"""Finds who handed in what, in files, folders and zips. Nothing is unpacked onto the disk."""

import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from nbutils.errors import CourseError
from nbutils.readers.text_files import decode

MAX_BYTES = 50_000_000  # of a notebook, or of a zip inside a zip
_ZIP_DEPTH = 2  # a platform's zip may hold each student's own
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|before-restore|Thumbs\.db|desktop\.ini")
# How Moodle, Blackboard and Canvas name a submission. The groups are the student, and a number that tells two apart.
_PLATFORMS = [
    r"(.+?)_(\d+)_assignsubmission_.*",
    r"[^_]+_(.+)_attempt_\d{4}(?:-\d\d){5}().*",
    r"([^_\d]+?)_(?:LATE_|late_)?(\d{3,})_\d{4,}_.+",
]


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # its path, from the folder or zip that was named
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

    def code(self) -> list[str]:
        """The source of each code cell, and nothing else: outputs, tags and the schema's finer points are ignored."""
        if self.file is None:
            raise CourseError("No notebook (.ipynb) was handed in.")
        try:
            cells = json.loads(decode(self.file.read(), self.file.parts[-1]))["cells"]
            return ["".join(cell.get("source", "")) for cell in cells if cell.get("cell_type") == "code"]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise CourseError(f"{self.file.parts[-1]} is not a readable notebook.") from error


def find_submissions(paths: Sequence[Path], lessons: Sequence[str], leave_out: Path) -> list[Submission]:
    """One for each notebook, and one for each student who has none. `lessons` are the lessons' names."""
    named = [_in_path(path, leave_out.resolve()) for path in dict.fromkeys(path.resolve() for path in paths)]
    found = [
        (container, owner, file) for container, files in named for owner, file in _owners(files, container, lessons)
    ]
    # With ann/homework.ipynb and bo/homework.ipynb, the file's name alone would make the two one student.
    loose: Counter[object] = Counter((owner, file.parts) for _, owner, file in found if len(file.parts) == 1)
    owned = [
        ((f"{container}/{owner[0]}", "") if loose[owner, file.parts] > 1 else owner, file)
        for container, owner, file in found
    ]

    owners, submissions = dict.fromkeys(owner for owner, _ in owned), []
    for name, number in sorted(owners):
        student = f"{name} ({number})" if number and [other for other, _ in owners].count(name) > 1 else name
        files = [file for owner, file in owned if owner == (name, number)]
        notebooks = [file for file in files if file.parts[-1].lower().endswith(".ipynb")]
        notebooks = notebooks or [file for file in files if ".ipynb" in file.parts[-1].lower()]  # as in .ipynb.txt
        submissions += [Submission(student, file) for file in notebooks] or [Submission(student, None)]
    if not any(submission.file for submission in submissions):
        raise CourseError(f"There is no notebook in {', '.join(map(str, paths))}.")
    return submissions


def _in_path(path: Path, leave_out: Path) -> tuple[str, list[File]]:
    """The name of what holds the files, and the files."""
    if path.is_dir():
        return path.name, list(_in_folder(path, (), leave_out))
    if not path.exists():
        raise CourseError(f"There is no file or folder {path}.")
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        return path.stem, list(_in_zip(path, (), _ZIP_DEPTH))
    return path.parent.name, [File((path.name,), partial(io.FileIO, path))]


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


def _owners(files: list[File], container: str, lessons: Sequence[str]) -> list[tuple[tuple[str, str], File]]:
    """A file belongs to its top folder, or if it is loose, to its own name. A folder around everyone is passed over."""
    top = 0
    for depth in range(max((len(file.parts) for file in files), default=0)):
        inside = [file.parts[depth:] for file in files if any(file.parts[depth:])]
        around = {file.parts[:depth] for file in files if any(file.parts[depth:])}
        if len(around) != 1 or any(_by_platform(name) for name in min(around)):
            break
        if len({_owner(parts, "", lessons) for parts in inside if ".ipynb" in parts[-1].lower()}) > 1:
            top = depth
            break
    files = [file for file in files if any(file.parts[top:])]
    return [(_owner(f.parts[top:], (container, *f.parts)[top], lessons), f) for f in files]


def _by_platform(name: str) -> tuple[str, str] | None:
    return next(((found[1], found[2]) for pattern in _PLATFORMS if (found := re.fullmatch(pattern, name))), None)


def _owner(parts: tuple[str, ...], container: str, lessons: Sequence[str]) -> tuple[str, str]:
    if owner := next(filter(None, map(_by_platform, parts)), None):
        return owner
    if len(parts) > 1:
        return parts[0], ""
    name = re.sub(r"(?i)\.ipynb.*|\.\w+$", "", parts[0])
    name = re.sub(rf"[ _-]*(?:{'|'.join(map(re.escape, lessons))})(?: ?\(\d+\)|-Copy\d+)?[ _-]*", " ", name).strip()
    return (name, "") if name else _by_platform(container) or (container, "")
