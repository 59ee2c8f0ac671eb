"""Real processes, which import nothing, so that each starts at once."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from nbutils.classroom import marking_limits
from nbutils.classroom.marking_limits import Watch

WORKS = "import time\nwhile time.process_time() < {}: pass"
PYTHON = [sys.executable, "-S", "-c"]


def in_a_child(code):
    """As on Windows, where .venv's Python only starts the real one."""
    return f"import subprocess\nsubprocess.run({[*PYTHON, code]!r})"


@pytest.fixture
def start(tmp_path):
    watches = []

    def started(code):
        watches.append(Watch(psutil.Popen([*PYTHON, code], cwd=tmp_path, stdout=subprocess.DEVNULL)))
        return watches[-1]

    yield started
    for watch in watches:
        watch.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="pins its processes to one core")
@pytest.mark.parametrize(("sees_sleep", "wrap"), [(True, str), (True, in_a_child), (False, str)])
def test_waiting_for_a_core_is_not_counted(start, tmp_path, monkeypatch, sees_sleep, wrap):
    monkeypatch.setattr(marking_limits, "_SEES_SLEEP", sees_sleep)
    pinned = f"import os\nos.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
    for _ in range(4):
        start(pinned + "while True: pass")
    began, work = time.monotonic(), WORKS.format(0.12 if sees_sleep else 0.24)
    limit = 0.3 if sees_sleep else 0.5
    assert start(pinned + wrap(work) + "\nopen('done', 'w')").wait_for(tmp_path / "done", limit) is None
    assert time.monotonic() - began > limit


@pytest.mark.parametrize(
    ("code", "sees_sleep"),
    [
        ("while True: print('again')", True),
        ("import time\ntime.sleep(3)", True),
        ("import time\ntime.sleep(3)", False),
        ("import time\nfor _ in range(600): time.sleep(0.005)", True),
        (in_a_child(WORKS.format(3)), True),
        ("\n".join([in_a_child(WORKS.format(0.01))] * 100), True),
    ],
    ids=["prints", "sleeps", "sleeps unseen", "naps", "a child works", "brief children work"],
)
def test_work_and_sleep_are_counted(start, tmp_path, monkeypatch, code, sees_sleep):
    monkeypatch.setattr(marking_limits, "_SEES_SLEEP", sees_sleep and sys.platform == "linux")
    monkeypatch.setattr(marking_limits, "_GIVE_UP", float("inf"))
    trouble = start(code + "\nopen('done', 'w')").wait_for(tmp_path / "done", 0.15)
    assert trouble == "did not finish within 0.15 seconds"


def test_the_memory_of_children_is_counted(start, tmp_path, monkeypatch):
    monkeypatch.setattr(marking_limits, "MAX_MEMORY", 10**8)
    watch = start(in_a_child("import time\nheld = b'x' * 10**8\ntime.sleep(9)"))
    assert watch.wait_for(tmp_path / "done", 5) == "took more than 0.1 GB of memory"
