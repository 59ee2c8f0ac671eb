"""A learner's copy of a released lesson can still be checked and marked."""

import csv
import re

from nbutils.course.exercises import verdict
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged, write_notebook


def solved(path):
    notebook = read_notebook(path)
    for blank, solution in zip(tagged(notebook, "exercise"), tagged(notebook, "solution"), strict=True):
        blank.source = re.search(r"```python\n(.*?)```", solution.source, re.S)[1]
    return notebook


def test_every_released_solution_is_correct(lessons, released):
    for path in find_lessons(folder=lessons):
        cells = tagged(solved(path), "exercise")
        for name, cell in zip(released["lessons"][path.stem]["exercises"], cells, strict=True):
            names = {}
            exec("import torch; from torch import nn; from collections import Counter; PAD = 0", names)
            exec("from nbutils.translation.scoring import ngrams\n" + cell.source, names)
            assert verdict(names[name])[1].startswith("Correct")


def test_a_released_lesson_is_marked(lessons, nbutils, tmp_path):
    (path,) = find_lessons(["09"], lessons)
    write_notebook(tmp_path / "Ann" / path.name, solved(path))
    assert nbutils("grade", "Ann", "--out", "marks", cwd=tmp_path).returncode == 0
    rows = list(csv.reader((tmp_path / "marks" / "grades.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [["Ann", path.stem, "4", "4"]]
