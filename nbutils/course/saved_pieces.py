"""my_pieces.py: the pieces that a learner has passed, as plain Python, beside their notebooks."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from nbutils.errors import CourseError
from nbutils.files import write_atomically

FOLDER_VARIABLE = "NBUTILS_LESSON_FOLDER"  # set by `nbutils run`, whose kernels work in another folder
_FORMAT_VERSION = 1
_HEAD = f"""# The pieces that you have written and passed. Later lessons run them in place of the package's.
# Each section stands alone, and is replaced when its piece passes again in its notebook.
# Where a section imports another piece from nbutils, it gets yours, if you have passed that one.
# Delete a section to go back to the package's version. One that you edit here is checked again.
# format_version: {_FORMAT_VERSION}
"""
_TITLE = re.compile(r"^# %% piece (\w+)(?: \(passed (\w+)\))?[ \t]*$", re.MULTILINE)


class Section(NamedTuple):
    source: str
    passed: str  # a hash of the source as it passed

    @property
    def edited(self) -> bool:
        return self.passed != _hash(self.source)


def _hash(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def pieces_file() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE, "."), "my_pieces.py")


def _read(path: Path) -> tuple[str, dict[str, Section]]:
    try:
        head, *parts = _TITLE.split(path.read_text("utf-8-sig") if path.exists() else _HEAD)
    except UnicodeError:
        raise CourseError(f"{path.name} is not UTF-8: save it as that again.") from None
    if (version := re.search(r"format_version: (\d+)", head)) and int(version[1]) > _FORMAT_VERSION:
        raise CourseError(f"{path.name} has format version {version[1]}, and this release reads {_FORMAT_VERSION}.")
    if len(set(names := parts[::3])) < len(names):
        raise CourseError(f"{path.name} has two sections for {max(names, key=names.count)}: delete one.")
    return head, {parts[n]: Section(parts[n + 2].strip(), parts[n + 1] or "") for n in range(0, len(parts), 3)}


def read_sections() -> dict[str, Section]:
    return _read(pieces_file())[1]


def save_section(name: str, source: str) -> Path | None:
    """Where the section that it replaces was kept, if that had been edited by hand."""
    path, kept = pieces_file(), None
    with FileLock(path.with_name(f".{path.name}.lock")):  # two notebooks may be open
        head, sections = _read(path)
        if (old := sections.get(name)) and old.edited and old.source != source:
            write_atomically(kept := path.with_name("before-restore") / f"{name}-{_hash(old.source)}.py", old.source)
        sections[name] = Section(source, _hash(source))
        texts = [f"# %% piece {each} (passed {passed or 'no'})\n{text}" for each, (text, passed) in sections.items()]
        write_atomically(path, "\n\n\n".join([head.strip() or _HEAD.strip(), *texts]) + "\n")
    return kept
