"""Copies a run's outputs into the lessons: `python -m nbutils.tools.publish DIR`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer

from nbutils.errors import CourseError
from nbutils.files import course_folder, write_atomically
from nbutils.tools.figures import read_figures
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged, write_notebook

_WIDGET_MIME = "application/vnd.jupyter.widget-view+json"


def copy_outputs(executed: Any, lesson: Any) -> None:
    """The code must be the same in both; the prose may have changed since the run."""
    injected = tagged(executed, "injected-parameters")
    ran = [cell for cell in executed.cells if cell.cell_type == "code" and cell not in injected]
    cells = [cell for cell in lesson.cells if cell.cell_type == "code"]
    if [cell.source for cell in ran] != [cell.source for cell in cells]:
        raise CourseError("A lesson's code has changed since this run: run it again.")
    from_laptop = {(figure.profile, figure.data) for figure in read_figures(executed)} == {("laptop", "real")}
    if not from_laptop or not all(cell.execution_count for cell in ran):
        raise CourseError("Only a complete laptop run on the real data is published.")
    for number, (source, cell) in enumerate(zip(ran, cells, strict=True), start=1):
        cell.outputs, cell.execution_count = source.outputs, number
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number
            if _WIDGET_MIME in output.get("data", {}):  # a widget needs its kernel
                output.data = {"text/plain": "Run this cell in JupyterLab to get the interactive version."}


def replace_table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Rewrite what stands between <!-- name --> and <!-- /name --> in docs/results.md."""
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    table = "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])
    between = re.compile(rf"(?<=<!-- {name} -->\n).*(?=<!-- /{name} -->)", re.DOTALL)
    path = course_folder("docs") / "results.md"
    write_atomically(path, between.sub(lambda _: table, path.read_text(encoding="utf-8")))


def main(run_folder: Path) -> None:
    """Publish the lessons that `nbutils run --profile laptop --out RUN_FOLDER` executed."""
    for path in find_lessons():
        if (run_folder / path.name).is_file():
            copy_outputs(read_notebook(run_folder / path.name), lesson := read_notebook(path))
            write_notebook(path, lesson)


if __name__ == "__main__":
    typer.run(main)
