"""A full disk, a read-only folder, a kill, and two runs at once. Downloads and kernels are tested beside their code."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from nbutils.tools.notebooks import write_notebook
from nbutils.training import new_run_folder
from nbutils.translation import Translator

if sys.platform == "win32":
    pytest.skip("The faults are made with POSIX limits and permissions.", allow_module_level=True)

ROOT = Path(__file__).parents[1]
TRAIN = ["train", "--profile", "quick", "--steps", "4", "--data"]
# A write fails part of the way through, as on a full disk. Python 3.11 would keep half of a .pyc file.
LITTLE_ROOM = """import os, resource, sys
sys.dont_write_bytecode = os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"""


def python(*arguments, cwd, prepare=None, **environment):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | environment
    return subprocess.run(command, cwd=cwd, env=environment, preexec_fn=prepare, capture_output=True, text=True)


def obey_permissions():
    if os.geteuid() == 0:  # root may write anywhere, until it gives up CAP_DAC_OVERRIDE
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


def test_a_full_disk_names_the_file_and_keeps_no_part_of_it(nbutils, few_pairs_file, tmp_path):
    done = nbutils(*TRAIN, few_pairs_file, "--out", "model", cwd=tmp_path, prepare=LITTLE_ROOM)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.endswith(": model/progress.safetensors.\n") and not list((tmp_path / "model").iterdir())


def test_a_full_disk_fails_the_lesson_and_is_reported(nbutils, tmp_path):
    lesson = new_notebook(cells=[new_code_cell("print('x' * 30_000)")], metadata={"language_info": {"name": "python"}})
    write_notebook(tmp_path / "00_long.ipynb", lesson)
    (tmp_path / "expected.toml").touch()
    done = nbutils("run", cwd=tmp_path, prepare=LITTLE_ROOM)
    assert done.returncode == 1 and "Traceback" not in done.stderr and "File too large" in done.stderr
    assert "failed" in (tmp_path / "runs/lessons/metrics.json").read_text() and not list(
        tmp_path.glob("runs/*/*.ipynb")
    )


def test_a_read_only_folder(few_pairs_file, tmp_path):
    (course := tmp_path / "course").mkdir()
    for name in ("start.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, course)
    shutil.copytree(ROOT / "bootstrap", course / "bootstrap")
    course.chmod(0o555)
    options = {"cwd": course, "prepare": obey_permissions, "NBUTILS_CACHE": str(tmp_path / "cache")}
    for arguments, message in [
        (["start.py", "lab"], "read-only"),
        (["-m", "nbutils", "run"], "Permission denied: runs"),
    ]:
        done = python(*arguments, **options)
        assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
    folder = Path(python("-m", "nbutils", *TRAIN, few_pairs_file, **options).stdout.strip())
    assert folder.is_relative_to(tmp_path / "cache") and Translator.load(folder).target.language == "en"


def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file(tmp_path):
    (tmp_path / "model").write_text("old")
    script = """import os, pathlib, nbutils.files
os.fsync = lambda _: os.kill(os.getpid(), 9)
nbutils.files.write_atomically(pathlib.Path("model"), "new")"""
    assert python("-c", script, cwd=tmp_path).returncode == -9 and (tmp_path / "model").read_text() == "old"


def test_two_runs_that_share_a_cached_file_only_ever_read_a_whole_one(tmp_path):
    script = """import pathlib, sys, time
from nbutils.files import write_atomically
path = pathlib.Path("cache/table")
write_atomically(pathlib.Path(sys.argv[1]), "")
while len(list(pathlib.Path().glob("?"))) < 2:
    time.sleep(0.01)
for _ in range(50):
    write_atomically(path, sys.argv[1] * 1_000_000)
    assert path.read_text() in ("a" * 1_000_000, "b" * 1_000_000)"""
    runs = [subprocess.Popen([sys.executable, "-c", script, letter], cwd=tmp_path) for letter in "ab"]
    assert [run.wait(120) for run in runs] == [0, 0] and os.listdir(tmp_path / "cache") == ["table"]


def test_runs_that_start_together_get_folders_of_their_own():
    assert len({new_run_folder("a") for _ in range(5)}) > 3
