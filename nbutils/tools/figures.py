"""Reading the figures that a lesson reported, and holding them to `expected.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbutils.course.lesson import FIGURES_MIME
from nbutils.errors import CourseError


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    cell: int  # its execution count, as Jupyter shows it
    profile: str
    data: str


def read_figures(notebook: Any) -> list[Figure]:
    return [
        Figure(name, float(value), cell.execution_count, report["profile"], report["data"])
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if (report := output.get("data", {}).get(FIGURES_MIME))
        for name, value in report["figures"].items()
    ]


def read_expected(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot read the ranges in {path}: {error}.") from error


def drift(figures: list[Figure], ranges: dict[str, list[float]], section: str) -> list[str]:
    """Every way in which the figures and the ranges of one section disagree."""
    problems = [] if figures else ["no figure was reported"]
    for figure in figures:
        reported = f"cell [{figure.cell}]: {figure.name} = {figure.value:.6g}"
        if figure.name not in ranges:
            problems.append(f"{reported} has no range under [{section}]")
        elif not ranges[figure.name][0] <= figure.value <= ranges[figure.name][1]:
            problems.append(f"{reported} is outside {ranges[figure.name]}")
    names = {figure.name for figure in figures}
    return problems + [
        f"{name} has a range under [{section}] but was not reported" for name in ranges if name not in names
    ]
