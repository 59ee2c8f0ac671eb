"""Runs the released lessons, as learners have kept them, against today's package.

It takes the arguments of `nbutils run`: by default all fifteen, at `quick`, held to the released ranges.
"""

import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

LESSONS = Path(__file__).resolve().parents[1] / "tests" / "released" / "adbd769" / "lessons.zip"

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        zipfile.ZipFile(LESSONS).extractall(folder)  # `nbutils run` takes the lessons of its working folder
        run = [sys.executable, "-m", "nbutils", "run", "--check", "--out", str(Path("runs", "released").resolve())]
        sys.exit(subprocess.call([*run, "-p", "device", "cpu", *sys.argv[1:]], cwd=folder))
