"""The public corpora: their addresses and hashes, and how a checked copy is found."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from nbutils.corpora.downloads import RemoteFile, Unavailable, Unreachable, download
from nbutils.errors import CourseError
from nbutils.files import cache_folder, write_atomically
from nbutils.readers.text_files import read_text

MIRROR_VARIABLE = "NBUTILS_DATA_MIRROR"
_GITHUB = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/([0-9a-f]{40})/")
_KINDS = {
    "pairs": "sentence pairs",
    "text": "running text",
    "corrections": "corrections",
    "labels": "labelled texts",
    "reference": "reference files",
}


@dataclass(frozen=True)
class Entry:
    about: str
    licence: str
    credit: str
    files: tuple[RemoteFile, ...]
    holds: str = "pairs"  # or running "text", "corrections", "labels", or "reference" files that are never trained on
    encoding: str = "utf-8"

    @property
    def attribution(self) -> str:
        return f"{self.credit} ({self.licence})"


CATALOGUE = {
    name: Entry(**entry | {"files": tuple(RemoteFile(**file) for file in entry["files"])})
    for name, entry in json.loads(Path(__file__).with_name("catalogue.json").read_bytes()).items()
}


def check_holds(name: str, wanted: str) -> None:
    if name in CATALOGUE and CATALOGUE[name].holds != wanted:
        others = ", ".join(other for other, entry in CATALOGUE.items() if entry.holds == wanted)
        raise CourseError(f"{name} holds {_KINDS[CATALOGUE[name].holds]}, not {_KINDS[wanted]}: choose from {others}.")


def fetch(name: str, to: Path | None = None) -> list[Path]:
    """The hash-checked files of a corpus. With `to`, they are copied there, laid out as a mirror."""
    if name not in CATALOGUE:
        raise CourseError(f"Unknown corpus {name!r}: the catalogue has {', '.join(CATALOGUE)}.")
    return [copied(remote, _find(remote), to) for remote in CATALOGUE[name].files]


def texts(name: str) -> list[str]:
    return [read_text(path, CATALOGUE[name].encoding) for path in fetch(name)]


def mirror() -> Path | str | None:
    """A folder, a URL, or None."""
    named = os.environ.get(MIRROR_VARIABLE, "").strip()
    return named.rstrip("/") if re.match("(?i)https?://", named) else Path(named).expanduser() if named else None


def addresses(remote: RemoteFile) -> list[str]:
    """The class's mirror, the file's home on GitHub, and jsDelivr, which serves every commit of GitHub."""
    public = [remote.url, _GITHUB.sub(r"https://cdn.jsdelivr.net/gh/\1@\2/", remote.url)]
    own = [f"{source}/{remote.file}"] if isinstance(source := mirror(), str) else []
    return list(dict.fromkeys(own + public))


def _find(remote: RemoteFile) -> Path:
    if isinstance(folder := mirror(), Path):
        return from_folder(remote, folder)
    return download(remote, addresses(remote), cache_folder() / "corpora" / remote.file)


def from_folder(remote: RemoteFile, folder: Path) -> Path:
    if not remote.is_at(path := folder / remote.file):
        error, problem = (Unavailable, "has the wrong hash in") if path.exists() else (Unreachable, "is missing from")
        raise error(f"{remote.file} {problem} {MIRROR_VARIABLE}: put a copy of {remote.url} at {path}.")
    return path


def copied(remote: RemoteFile, path: Path, to: Path | None) -> Path:
    if to is not None and not remote.is_at(to / remote.file):
        write_atomically(to / remote.file, path.read_bytes())
    return path if to is None else to / remote.file
