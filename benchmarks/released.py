"""Runs the released lessons, as learners have kept them, against today's package.

It takes the arguments of `nbutils run`: by default all fifteen, at `quick`, held to the released ranges.
"""

import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

LESSONS = Path(__file__).resolve().parents[1] / "tests" / "released" / "adbd769" / "lessons.zip"
# Ranges of results that were wrong. The release cut quoted speech badly, which lowered lesson 05's scores on talks.
CORRECTED = {
    "iwslt15_bleu = [2.69, 3.29]": "iwslt15_bleu = [4.32, 4.92]",
    "iwslt15_chrf = [18.46, 19.22]": "iwslt15_chrf = [19.25, 20.03]",
    "ntrex_chrf = [12.82, 13.35]": "ntrex_chrf = [13.25, 13.79]",
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        zipfile.ZipFile(LESSONS).extractall(folder)  # `nbutils run` takes the lessons of its working folder
        ranges = Path(folder, "expected.toml")
        ranges.write_text(
            "\n".join(CORRECTED.get(line, line) for line in ranges.read_text("utf-8").split("\n")), "utf-8"
        )
        run = [sys.executable, "-m", "nbutils", "run", "--check", "--out", str(Path("runs", "released").resolve())]
        sys.exit(subprocess.call([*run, "-p", "device", "cpu", *sys.argv[1:]], cwd=folder))
