"""The build edition, worked with the versions in tests/course/answers, and left blank.

python benchmarks/build.py checks               what there is to write, and each check's time
python benchmarks/build.py lessons [LESSON...]  the lessons in order, through `nbutils run --check`
python benchmarks/build.py marking [LESSON]     a class of 30, of whom every fifth has an endless loop
"""

import inspect
import math
import re
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import torch
import typer

from nbutils.classroom.copies import student_copy
from nbutils.course.building import lines_of_code
from nbutils.course.exercises import verdict
from nbutils.course.pieces import all_pieces
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged, write_notebook

app = typer.Typer()
FILES = sorted(Path(__file__).parents[1].glob("tests/course/answers/*.py"))
RIGHT = {name: versions for path in FILES for name, versions in runpy.run_path(str(path))["RIGHT"].items()}
_IMPORTS = "import math\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"


def worked(lesson: Path, version: int = 0) -> Any:
    """The handout, with every piece and exercise answered."""
    cells = tagged(read_notebook(lesson), "solution")
    answers = {cell.metadata.nbutils.exercise: re.split("```(?:python)?", cell.source)[1] for cell in cells}
    answers |= {name: _IMPORTS + versions[version] for name, versions in RIGHT.items()}
    for cell in tagged(notebook := student_copy(lesson, build=True), "exercise"):
        cell.source = f"{answers[cell.metadata.nbutils.exercise]}\n\n{cell.source.splitlines()[-1]}"
    return notebook


@app.command()
def checks() -> None:
    lines, seconds = 0, {}
    for name, piece in all_pieces().items():
        names: dict[str, Any] = dict(vars(inspect.getmodule(piece.right)), __name__="__main__", math=math, torch=torch)
        exec(_IMPORTS + RIGHT[name][0], names)
        started = time.perf_counter()
        passed, _ = verdict(names[name])
        seconds[name] = time.perf_counter() - started
        lines += (own := lines_of_code(inspect.getsource(piece.right)))
        print(f"{piece.lesson} {name:24} {own:3} statements {piece.minutes:3} minutes {seconds[name]:5.2f} s {passed}")
    print(f"{len(seconds)} pieces, {lines} statements; the slowest check takes {max(seconds.values()):.2f} s")


@app.command()
def lessons(
    names: Annotated[list[str] | None, typer.Argument()] = None,
    blank: bool = False,
    version: int = 0,
    profile: str = "quick",
    out: Path = Path("runs", "build"),
) -> None:
    paths = [path for path in find_lessons(names or []) if tagged(student_copy(path, build=True), "piece")]
    with TemporaryDirectory() as folder:
        for path in paths:
            write_notebook(Path(folder, path.name), student_copy(path, build=True) if blank else worked(path, version))
        shutil.copy(paths[0].with_name("expected.toml"), folder)
        options = ["--check", "--data", "real", "--profile", profile, "--out", str(out.resolve())]
        failed = subprocess.call([sys.executable, "-m", "nbutils", "run", *options], cwd=folder)
    for path in paths:
        notebook = read_notebook(out / path.name)
        said = ["".join(each.get("text", "") for each in cell.outputs) for cell in tagged(notebook, "piece")]
        unexpected = [text for text in said if ("To do" if blank else "It is saved") not in text]
        print(path.stem, *(each.get("text", "").strip() for each in notebook.cells[-1].outputs), *unexpected)
        failed += len(unexpected)
    sys.exit(bool(failed))


@app.command()
def marking(name: Annotated[str, typer.Argument()] = "03") -> None:
    (lesson,) = find_lessons([name])
    with TemporaryDirectory() as folder:
        for student in range(30):
            first = tagged(notebook := worked(lesson, student % 2), "exercise")[0]
            first.source = "while True: pass\n" * (student % 5 == 0) + first.source
            write_notebook(Path(folder, "class", f"student {student:02}", lesson.name), notebook)
        started = time.perf_counter()
        command = [sys.executable, "-m", "nbutils", "grade", "class", "--out", "marks", "--seed", "1"]
        subprocess.run(command, cwd=folder, check=True)
        print(Path(folder, "marks", "grades.csv").read_text(encoding="utf-8-sig"))
        print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    app()
