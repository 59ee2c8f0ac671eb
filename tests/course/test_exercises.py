import re
from collections import Counter

import pytest
import torch

from nbutils.course.exercise_cases import CASES
from nbutils.course.exercises import verdict
from nbutils.course.notebooks import find_lessons, read_notebook, tagged
from nbutils.files import course_folder
from nbutils.translation.scoring import ngrams

NOTEBOOKS = [read_notebook(path) for path in find_lessons()]
BLANKS, SOLUTIONS = (
    {cell.metadata.nbutils.exercise: cell.source for notebook in NOTEBOOKS for cell in tagged(notebook, tag)}
    for tag in ("exercise", "solution")
)


def define(name, source):
    names = {"torch": torch, "nn": torch.nn, "Counter": Counter, "PAD": 0, "ngrams": ngrams, "check": id}
    exec(source, names)
    return names[name]


def test_every_exercise_has_cases_and_a_solution_that_cannot_be_imported():
    assert BLANKS.keys() == SOLUTIONS.keys() == CASES.keys()
    package = "".join(path.read_text("utf-8") for path in course_folder("data").parent.glob("nbutils/**/*.py"))
    assert "def verdict(" in package and not [name for name in CASES if f"def {name}(" in package]


def test_a_solution_finds_the_lent_names_in_its_own_lesson():
    for notebook in NOTEBOOKS:
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        for solution in tagged(notebook, "solution"):
            for name in set(re.findall(r"(?<![.\w])(?:Counter|ngrams|nn|torch|PAD)\b", solution.source)):
                assert re.search(rf"(import|def) .*\b{name}\b|^{name}\b", code + solution.source, re.MULTILINE), name


@pytest.mark.parametrize("name", CASES)
def test_the_solution_passes_and_the_blank_does_not(name):
    passed, message = verdict(define(name, re.search(r"```python\n(.*?)```", SOLUTIONS[name], re.DOTALL)[1]))
    assert passed, message
    assert verdict(define(name, BLANKS[name])) == (False, f"To do: {name} is not written yet.")


@pytest.mark.parametrize(
    ("name", "body", "advice"),
    [
        ("mask_from_lengths", "(n, m): return (torch.arange(m) < n[:, None])[:, None, :, None]", "hides queries"),
        ("window_mask", "(n, w): return torch.ones(n, n).tril().triu(-w).bool()", "one too wide"),
        ("rms_norm", "(x): return x / x.norm(dim=-1, keepdim=True)", "not their sum"),
        ("token_accuracy", "(x, y): return (x.argmax(-1) == y).float().mean()", "Padding must not count"),
        ("pad_left", "(x): pass", "forget to return"),
        ("pad_left", "(x): return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_typical_mistake_is_named(name, body, advice):
    passed, message = verdict(define(name, f"def {name}{body}"))
    assert not passed and advice in message
