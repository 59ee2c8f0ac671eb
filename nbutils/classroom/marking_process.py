"""Tries a student's answers in a process of their own. This file is also what that process runs.

The process only reports what each answer returned. Whether that is right is decided outside it.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from nbutils.classroom.marking_limits import Watch
from nbutils.classroom.marking_starts import starter
from nbutils.course.answers import NOT_FOLLOWED
from nbutils.course.exercises import attempt, judge
from nbutils.course.pieces import all_pieces
from nbutils.errors import CourseError
from nbutils.files import write_atomically

_MAX_FILE = 10**8
_OWN_THREADS = 2  # the main one and `_end_with`
_START_SECONDS = 300  # for loading PyTorch, which is not the student's doing
all_pieces()  # loaded now, for the same reason


def try_answers(answers: Mapping[str, Sequence[str]], seconds: float, seed: int = 0) -> dict[str, tuple[bool, str]]:
    """A verdict on each exercise, given its statements. After a hang or a crash, a new process takes the rest."""
    verdicts: dict[str, tuple[bool, str]] = {}
    while left := {name: code for name, code in answers.items() if name not in verdicts}:
        with TemporaryDirectory(prefix="marking-", ignore_cleanup_errors=True) as scratch:
            verdicts |= _until_it_ends(left, Path(scratch), seconds, seed)
    return verdicts


def _until_it_ends(
    answers: Mapping[str, Sequence[str]], scratch: Path, seconds: float, seed: int
) -> dict[str, tuple[bool, str]]:
    write_atomically(scratch / "answers.json", json.dumps([seed, answers]))
    (scratch / "work").mkdir()
    process = starter.start(__name__, [str(scratch), str(os.getpid())], scratch / "work")
    verdicts: dict[str, tuple[bool, str]] = {}
    watch, reports = Watch(process), {}
    try:
        if trouble := watch.wait_for(scratch / "ready", _START_SECONDS):
            raise CourseError(f"Marking could not start: its process {trouble}.")
        for name in answers:
            if trouble := watch.wait_for(scratch / f"{name}.json", seconds):
                # An earlier answer may have left memory, a thread or a process behind: then this one is tried afresh.
                if not verdicts or (trouble.startswith("did not finish") and watch.threads <= _OWN_THREADS):
                    verdicts[name] = False, f"Not yet: {name} {trouble}."
                break
            with suppress(OSError):
                reports[name] = (scratch / f"{name}.json").read_bytes()
            verdicts[name] = False, f"Not yet: the result of {name} cannot be read."
    finally:
        watch.kill()  # Windows has no process group
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
    for name, report in reports.items():  # only now, since nobody watches the process meanwhile
        with suppress(ValueError, LookupError, TypeError, AttributeError, RuntimeError, StopIteration):
            verdicts[name] = _verdict(name, json.loads(report), seed)
    return verdicts


def _verdict(name: str, report: Any, seed: int) -> tuple[bool, str]:
    passed, message = judge(name, report["outcomes"], seed) if report["outcomes"] else (False, f"Not yet: no {name}.")
    return passed, message + f" An earlier line raised {report['error']}" * bool(report["error"] and not passed)


class _Ignored:
    """Stands in for `check` and for IPython, so that `!pip install` and `%time` do nothing."""

    def __call__(self, *_: Any, **__: Any) -> "_Ignored":
        return self

    def __getattr__(self, _: str) -> "_Ignored":
        return self


def _end_with(marker: psutil.Process) -> None:
    """The limits are the marker's to enforce, so this process must not outlive it."""
    marker.wait()
    os._exit(1)


def _work(scratch: Path, marker: int) -> None:
    threading.Thread(target=_end_with, args=[psutil.Process(marker)], daemon=True).start()
    seed, answers = json.loads((scratch / "answers.json").read_bytes())
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE, _MAX_FILE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    (scratch / "ready").touch()
    for name, statements in answers.items():
        names: dict[str, Any] = dict.fromkeys(NOT_FOLLOWED, _Ignored())
        names["check_piece"] = lambda piece: piece
        names["__name__"] = "__main__"
        errors = []
        for statement in statements:
            try:
                exec(statement, names)
            except Exception as error:
                errors.append(f"{type(error).__name__}: {error}"[:300])
        report = {"outcomes": name in names and attempt(name, names[name], seed), "error": errors and errors[0]}
        write_atomically(scratch / f"{name}.json", json.dumps(report))


def main(scratch: str, marker: str) -> None:
    _work(Path(scratch), int(marker))


if __name__ == "__main__":
    main(*sys.argv[1:])
