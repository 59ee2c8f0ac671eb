"""Starts the processes that try answers. PyTorch takes seconds to load, so on Linux one Python is copied for all."""

import importlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg", "PYTHONUTF8": "1"}


def _python(module: str, arguments: list[str], folder: Path | str, streams: int) -> Any:
    return psutil.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env=os.environ | _ENVIRONMENT,
        stdin=streams,
        stdout=streams,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        bufsize=0,
    )


def _end(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.kill()


class _Starter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closing: ExitStack | None = None
        self._original: Any = None

    @contextmanager
    def many(self) -> Iterator[None]:
        """Within this, processes are copies where they can be. macOS's libraries do not survive that."""
        with ExitStack() as closing:
            self._closing = closing if sys.platform == "linux" else None
            try:
                yield
            finally:
                self._closing = self._original = None

    def start(self, module: str, arguments: list[str], folder: Path) -> psutil.Process:
        """Run the module's `main(*arguments)` in that folder, in a session of its own, with no input or output."""
        # Should the original die, the rest are started the slow way.
        with self._lock, suppress(OSError, ValueError, psutil.Error):
            if self._closing:
                if not self._original:
                    # Not in the teacher's folder, where a student's random.py would be imported.
                    self._original = self._closing.enter_context(
                        _python(__name__, [module], Path(__file__).parents[2], subprocess.PIPE)
                    )
                    self._closing.callback(_end, self._original)
                self._original.stdin.write(json.dumps([str(folder), arguments]).encode() + b"\n")
                return psutil.Process(int(self._original.stdout.readline()))
        return _python(module, arguments, folder, subprocess.DEVNULL)


starter = _Starter()


def _serve(module: str) -> None:
    """Answer each request with the id of a new copy, until the marker is gone."""
    replies, nothing = os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 1)
    main = importlib.import_module(module).main
    for request in sys.stdin:
        with suppress(ChildProcessError):  # not sooner: the marker must have found a copy, however brief its life
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if copy := os.fork():
            os.write(replies, b"%d\n" % copy)
            continue
        try:
            folder, arguments = json.loads(request)
            os.setsid()
            os.close(replies)
            os.dup2(nothing, 0)
            os.chdir(folder)
            main(*arguments)
        finally:
            os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1])
