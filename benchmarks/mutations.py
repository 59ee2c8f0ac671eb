"""Makes each mistake of mutations.toml in a scratch copy, and asks whether pytest and the lessons notice."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from nbutils.tools.notebooks import find_lessons
from nbutils.tools.publish import replace_table

ROOT = Path(__file__).resolve().parents[1]
MUTATIONS: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
MISSED = "MISSED"
# The first is the lesson run again. The second would only notice that a line of the list has been changed.
_NOT_COUNTED = ("tests/course/test_lessons.py", "tests/test_upkeep.py")


def python(copy: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """With a cache of its own, so that nothing made by wrong code outlives the copy."""
    own = {"PYTHONPATH": str(copy), "NBUTILS_CACHE": str(copy / "cache"), "OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=copy, env=os.environ | own, capture_output=True, encoding="utf-8")


@contextmanager
def scratch_copy(mutation: dict[str, str] | None) -> Iterator[Path]:
    """The taught cells get the mistake too, as they would from a maintainer who believed in the change."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "course")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "runs", "wheels", "__pycache__"))
        if mutation:
            path = copy / "nbutils" / mutation["file"]
            before, after = path.read_text(encoding="utf-8").split(mutation["old"])
            path.write_text(before + mutation["new"] + after, encoding="utf-8")
        python(copy, "nbutils.tools.sync").check_returncode()
        yield copy


def failing_test(copy: Path, folders: list[str]) -> str | None:
    done = python(copy, "pytest", "-x", "-q", *folders, *(f"--ignore={path}" for path in _NOT_COUNTED))
    if done.returncode == 0:
        return None
    if not (failed := re.search(r"^(?:FAILED|ERROR) \S+::(\w+)", done.stdout, re.MULTILINE)):
        raise RuntimeError(f"pytest could not run:\n{done.stdout}{done.stderr}")
    return f"`{failed[1]}`"


def failing_lesson(copy: Path, lessons: list[str]) -> str | None:
    for lesson in lessons:
        done = python(
            copy, "nbutils", "run", lesson, "--check", "--data", "real", "-p", "device", "cpu", "--out", "out"
        )
        if done.returncode:
            (result,) = json.loads((copy / "out" / "metrics.json").read_bytes()).values()
            figure = re.search(r"(\w+) = \S+ is outside", result["problems"][0])
            cause = f"`{figure[1]}`" if figure else "stops with " + re.sub(r"^cell \S+ |:.*", "", result["problems"][0])
            return f"{lesson}: {cause}"
    return None


def judge(name: str) -> list[str]:
    """The likeliest checks run first. A mistake is missed only when all the others have run too."""
    mutation = MUTATIONS[name]
    others = [path.name[:2] for path in find_lessons() if path.name[:2] != mutation["lesson"]]
    with scratch_copy(mutation) as copy:
        test = failing_test(copy, [f"tests/{mutation['tests']}"]) or failing_test(copy, ["tests"])
        lesson = failing_lesson(copy, [mutation["lesson"], *others])
    row = [mutation["mistake"], test or MISSED, lesson or MISSED]
    print(*row, sep="\t", flush=True)
    return row


def false_alarm(check: str) -> str | None:
    with scratch_copy(None) as copy:
        lessons = [path.name[:2] for path in find_lessons()]
        return failing_test(copy, ["tests"]) if check == "pytest" else failing_lesson(copy, lessons)


def main(names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Try the named mistakes. With no name: check the unbroken course, try them all, and write docs/results.md."""
    if unknown := set(names or []) - MUTATIONS.keys():
        sys.exit(f"There is no mistake {min(unknown)!r}: choose from {', '.join(MUTATIONS)}.")
    with ThreadPoolExecutor(2) as pool:
        if not names and (alarm := next(filter(None, pool.map(false_alarm, ["pytest", "lessons"])), None)):
            sys.exit(f"The unbroken course fails ({alarm}), so a failure would prove nothing.")
        rows = list(pool.map(judge, names or MUTATIONS))
    by_pytest, by_lessons = (sum(row[column] != MISSED for row in rows) for column in (1, 2))
    crashed = sum("stops with" in row[2] for row in rows)
    total = [str(len(rows)), str(by_pytest), f"{by_lessons}, of which {crashed} by stopping with an error"]
    print("Caught", *total, sep="\t")
    if len(rows) == len(MUTATIONS):
        replace_table("mutations", ["Mistakes", "Caught by pytest", "Caught by `nbutils run --check`"], [total])
    sys.exit(by_pytest < len(rows) or by_lessons < 0.8 * len(rows))


if __name__ == "__main__":
    typer.run(main)
