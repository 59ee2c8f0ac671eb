"""The time and memory that an answer takes, with all that it starts. Time spent waiting for a core is not its own."""

import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

MAX_MEMORY = 2 * 10**9
_STEP = 0.04  # seconds between two looks
_SEES_SLEEP = sys.platform == "linux"  # elsewhere, a process that sleeps is "running" too
_IDLE_SHARE = 0.01  # there, a second with less CPU time than this counts as sleep
_GIVE_UP = 100  # times the limit, by the wall clock: a disk may never answer


class Watch:
    """Over a process and its descendants. On Windows, .venv's Python only starts the real one."""

    def __init__(self, process: psutil.Process) -> None:
        self.process = process
        self._family = {process: 0.0}  # with each one's CPU time; kept, since an orphan is nobody's child
        self._cpu = 0.0
        self.memory = self.threads = 0

    def wait_for(self, path: Path, seconds: float) -> str | None:
        """None once the file is there, or else what went wrong."""
        self._look(for_children=True)
        started, cpu_at_start, slept = time.monotonic(), self._cpu, 0.0
        last, cpu_at_last = started, self._cpu
        for turn in count(1):
            ended = self._has_ended()  # asked first, since it may write the file and then end
            if path.exists():
                break
            if ended:
                return "made Python crash or exit"
            if self.memory > MAX_MEMORY:
                return f"took more than {MAX_MEMORY / 10**9:g} GB of memory"
            if self._cpu - cpu_at_start + slept > seconds or last - started > _GIVE_UP * seconds:
                return f"did not finish within {seconds:g} seconds"
            time.sleep(_STEP)
            self._look(for_children=turn % 5 == 0)  # which reads the whole machine's list of processes
            step = time.monotonic() - last
            if _SEES_SLEEP or step >= 1:
                asleep = self._asleep() if _SEES_SLEEP else self._cpu - cpu_at_last < _IDLE_SHARE * step
                slept += min(step, 1.5) * asleep  # any longer, and the marker itself was held up
                last, cpu_at_last = last + step, self._cpu
        return None

    def kill(self) -> None:
        self._look(for_children=True)
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()
        if isinstance(self.process, psutil.Popen):  # a copy is waited for by its original
            self.process.wait()

    def _has_ended(self) -> bool:
        with suppress(psutil.Error):
            return not self.process.is_running() or self.process.status() == psutil.STATUS_ZOMBIE
        return True

    def _look(self, for_children: bool) -> None:
        if for_children:
            with suppress(psutil.Error):
                for member in self.process.children(recursive=True):
                    self._family.setdefault(member, 0.0)
        self.memory = self.threads = 0
        of_living = 0.0  # with that of the children they have waited for, where the system keeps it
        for member in filter(psutil.Process.is_running, self._family):
            with suppress(psutil.Error), member.oneshot():
                times = member.cpu_times()
                self._family[member] = times.user + times.system
                of_living += times.user + times.system + times.children_user + times.children_system
                self.memory += member.memory_info().rss
                self.threads += member.num_threads()
        self._cpu = max(self._cpu, of_living, sum(self._family.values()))

    def _asleep(self) -> bool:
        """Whether no thread has a core or waits for one, or for the disk, which a busy machine also keeps waiting."""
        if any(map(_is_ready, self._family)):
            return False
        self._look(for_children=True)  # it may be waiting for a child that is new
        return not any(map(_is_ready, self._family))


def _is_ready(process: psutil.Process) -> bool:
    with suppress(psutil.Error, OSError):
        states = (psutil.Process(thread.id).status() for thread in process.threads())
        return any(state in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for state in states)
    return False
