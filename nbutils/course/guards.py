"""What watches an answer while it is tried: what it calls, and how much time, memory and output it takes."""

import ctypes
import io
import os
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

import psutil
import torch

OWN = "the package's own"
_PACKAGE, _LIBRARIES = str(Path(__file__).parents[1]) + os.sep, str(Path(torch.__file__).parents[1])
_MOST_PRINTED = 2000  # characters
_MOST_GROWTH = 2 * 10**9  # bytes


class Refused(Exception):
    """An answer broke a rule that its task states. The message is the advice."""


class Runaway(Exception):
    pass


class _Stop(BaseException):
    """Passes through an answer's own `except Exception`."""


@contextmanager
def noting_calls(own: str, names: Collection[str], found: list[str]) -> Iterator[None]:
    """Note any call of the package's `own`, or of a library's function or class in `names`, whatever its alias."""

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if event == "c_call" and getattr(argument, "__name__", "") in names:
            found.append(argument.__name__)
        elif event == "call" and (file := frame.f_code.co_filename).startswith((_PACKAGE, _LIBRARIES)):
            parts = frame.f_code.co_qualname.split(".")
            found.extend([OWN] if parts[0] == own and file.startswith(_PACKAGE) else filter(names.__contains__, parts))

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(previous)


class _Beginning(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() <= _MOST_PRINTED:
            super().write(text[: _MOST_PRINTED + 1])
        return len(text)


@contextmanager
def kept_in_bounds(seconds: float) -> Iterator[None]:
    """For a notebook, which must go on: interrupt an answer that runs away, and show only its first output."""
    done, reasons, process, printed = threading.Event(), [], psutil.Process(), _Beginning()
    started, worked = time.monotonic(), time.process_time()
    most = process.memory_info().rss + _MOST_GROWTH

    thread = ctypes.c_ulong(threading.get_ident())

    def watch() -> None:
        while not done.wait(0.05):
            waited = time.monotonic() - started  # on a busy machine, much of this is not the answer's
            if min(waited, time.process_time() - worked) > seconds or waited > 5 * seconds:
                reasons.append(f"did not finish within {seconds:g} seconds. Does a loop never end?")
            elif process.memory_info().rss > most:
                reasons.append(f"took more than {_MOST_GROWTH // 10**9} GB of memory.")
            if reasons and not done.is_set():
                # Not Ctrl-C's signal, which a process in the background ignores.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Stop))
                done.wait(1)  # and then again, in case the answer caught it

    threading.Thread(target=watch, daemon=True).start()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
    except _Stop:
        raise Runaway(reasons[0]) from None
    finally:
        done.set()
        if text := printed.getvalue():
            print(text[:_MOST_PRINTED].rstrip("\n") + "\n… and more." * (len(text) > _MOST_PRINTED))
