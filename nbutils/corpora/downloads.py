"""One file, from the first of its addresses that gives it whole."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from tqdm import tqdm

from nbutils.errors import CourseError
from nbutils.files import write_atomically

_PAUSES = (0, 1, 3)  # seconds before each round of the addresses
_LONGEST_PAUSE = 60  # that a busy server may ask for
_CONNECT_SECONDS, _SILENCE_SECONDS = 10, 30
_GRACE_SECONDS, _SLOWEST = 60, 1000  # the deadline is a minute, and a second more for each thousand bytes that come
_failed_hosts: set[str] = set()  # tried last, so that a blocked host delays one file and not all


class Unavailable(CourseError):
    """A catalogue file or a pre-trained model cannot be had."""


class Unreachable(Unavailable):
    """None of its addresses offers it. Only then may a lesson use the starter data in its place."""


@dataclass(frozen=True)
class RemoteFile:
    file: str  # its path in a mirror
    sha256: str
    url: str
    size: int

    def is_at(self, path: Path) -> bool:
        return path.is_file() and _hash(path, (facts := path.stat()).st_mtime_ns, facts.st_size) == self.sha256


@lru_cache
def _hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class _Failure:
    cause: str
    reached: bool = False  # whether the server has the file, as far as we know
    again_in: float | None = None  # seconds; None if another try is of no use


def download(remote: RemoteFile, addresses: Sequence[str], path: Path) -> Path:
    """Save it at `path`, unless it is there already. Proxies are read from the environment, SOCKS too."""
    if remote.is_at(path):
        return path
    failures: dict[str, _Failure] = {}
    left, reached = sorted(addresses, key=lambda address: _host(address) in _failed_hosts), False
    for pause in _PAUSES:
        time.sleep(max(pause, min((failures[each].again_in or 0 for each in left if each in failures), default=0)))
        for address in left:
            if isinstance(outcome := _get(remote, address), bytes):
                _save(remote, outcome, path)
                return path
            failures[address], reached = outcome, reached or outcome.reached
            _failed_hosts.add(_host(address))
        if not (left := [address for address in left if failures[address].again_in is not None]):
            break
    causes = "; ".join(f"{_host(address)} {failure.cause}" for address, failure in failures.items())
    raise (Unavailable if reached else Unreachable)(
        f"{remote.file} could not be downloaded ({causes}): try again, name a mirror in NBUTILS_DATA_MIRROR, "
        f"or put a copy of {remote.url} at {path}."
    )


def _host(address: str) -> str:
    return urlsplit(address).netloc.rpartition("@")[2]  # never a password


def _get(remote: RemoteFile, address: str) -> bytes | _Failure:
    content, started, label = bytearray(), time.monotonic(), f"{Path(remote.file).name[:30]} from {_host(address)}"
    try:
        with (
            tqdm(desc=label, total=remote.size, unit="B", unit_scale=True, mininterval=1, leave=False) as bar,
            requests.get(address, stream=True, timeout=(_CONNECT_SECONDS, _SILENCE_SECONDS)) as response,
        ):
            if not response.ok:
                return _refusal(response)
            # read1 gives whatever has come, so that a trickle cannot outlast the deadline.
            while len(content) <= remote.size and (piece := response.raw.read1(2**16, decode_content=True)):
                content += piece
                bar.update(len(piece))
                if (seconds := time.monotonic() - started) > _GRACE_SECONDS + len(content) / _SLOWEST:
                    return _Failure(f"sent only {len(content):,} bytes in {seconds:.0f} s", reached=True)
    except (OSError, urllib3.exceptions.HTTPError) as error:
        what = f"broke off after {len(content):,} bytes" if content else "gave no answer"
        proxy = " through the proxy" * ("proxy" in repr(error).lower() or "SOCKS" in repr(error))
        return _Failure(f"{what}{proxy}: {first_cause(error)}", reached=bool(content), again_in=0)
    if hashlib.sha256(content).hexdigest() != remote.sha256:
        return _Failure("sent a file with the wrong hash", reached=True)
    return bytes(content)


def _refusal(response: requests.Response) -> _Failure:
    status, asked = response.status_code, response.headers.get("Retry-After", "")
    pause = min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0
    passing = status in (408, 429) or status >= 500
    return _Failure(f"answered {status} {response.reason}", reached=status == 429, again_in=pause if passing else None)


def first_cause(error: BaseException) -> str:
    """Each library wraps the error of the one below it, and the lowest says it best."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).partition("\n")[0].rstrip(".")


def _save(remote: RemoteFile, content: bytes, path: Path) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        if not remote.is_at(path):  # Windows will not replace a copy that another run has fetched and opened
            advice = "set NBUTILS_CACHE to another folder"
            raise Unavailable(
                f"{remote.file} cannot be saved in {path.parent} ({error.strerror}): {advice}."
            ) from error
