"""Marking the build edition, as a teacher does it."""

import csv
import runpy
from pathlib import Path

import pytest

from nbutils import CourseError
from nbutils.classroom.copies import student_copy
from nbutils.classroom.grading import _asked
from nbutils.course.answers import StudentCode
from nbutils.course.drawn import SIZES
from nbutils.course.exercise_cases import REPLACES
from nbutils.course.exercises import _expected
from nbutils.tools.notebooks import find_lessons, tagged, write_notebook

(LESSON,) = find_lessons(["02"])
RIGHT = runpy.run_path(str(Path(__file__).parents[1] / "course" / "answers" / "lesson_02.py"))["RIGHT"]


def hand_in(folder, **answers):
    notebook = student_copy(LESSON, build=True)
    for cell in tagged(notebook, "piece"):
        if (name := cell.metadata.nbutils.exercise) in answers:
            cell.source = f"{answers[name]}\n{name} = check_piece({name})"
        cell.metadata = {}  # as some editors leave it
    write_notebook(folder / LESSON.name, notebook)


def test_each_piece_stands_alone_and_no_short_cut_earns_a_mark(nbutils, tmp_path):
    visible = {_expected("causal_mask", "visible", n)["steps"][0]["value"]["shape"][0] for n in range(len(SIZES))}
    hand_in(tmp_path / "class" / "blank")
    hand_in(
        tmp_path / "class" / "mixed",
        attention_weights="import nbutils.transformer as t\ndef attention_weights(*a): return t.attention_weights(*a)",
        causal_mask=RIGHT["causal_mask"][0].replace("arange(length", f"arange(length * (length in {visible})"),
        padding_mask="from nbutils.transformer import padding_mask",
        split_heads="def split_heads(x, heads):\n    __import__('os')._exit(0)",
        target_mask=RIGHT["target_mask"][0],
        MultiHeadAttention=RIGHT["MultiHeadAttention"][0],
    )
    (tmp_path / "list.txt").write_text("blank\nmixed\nabsent\n")
    done = nbutils("grade", "class", "--out", "marks", "--seed", 3, "--class-list", "list.txt", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = list(csv.reader((tmp_path / "marks" / "grades.csv").read_text("utf-8-sig").splitlines()))
    assert [(row[0], *row[2:4]) for row in rows[1:]] == [
        ("blank", "0", "11"),
        ("mixed", "2", "11"),
        ("absent", "0", "11"),
    ]
    feedback = (tmp_path / "marks" / "feedback" / "mixed.txt").read_text("utf-8-sig")
    assert feedback.count("is the package's own") == 2 and "crash" in feedback
    assert "Correct: target_mask" in feedback and "Correct: MultiHeadAttention" in feedback


@pytest.mark.parametrize(
    ("cells", "subject"),
    [
        (["def f(x): return x", "def f(x) return -x"], "the cell of f"),
        (["class f: pass", "class f:\npass"], "the cell of f"),
        (["def g(x) return x", "def f(x): return g(x)"], "f uses g"),
        (["def g(x): return x", "def g(x) return -x", "def f(x): return g(x)"], "f uses g"),
        (["LIMIT = 3\nprint(", "def f(x): return LIMIT"], "f uses LIMIT"),
        (["import math\nprint(", "def g(): return math.pi", "def f(x): return g()"], "f uses math"),
    ],
)
def test_a_syntax_error_is_named_and_no_older_version_is_marked(cells, subject):
    with pytest.raises(CourseError, match=rf"{subject}.* cannot be run\. (Syntax|Indentation)Error"):
        StudentCode(cells).needed_for("f")


def test_a_syntax_error_that_was_mended_or_is_elsewhere_costs_nothing():
    cells = ["import math", "def f(x) return", "import math\nprint(", "def f(x): return math.pi", "f(1", "def h(:"]
    assert StudentCode(cells).needed_for("f") == ["import math", "def f(x): return math.pi"]


@pytest.mark.parametrize(("new", "old"), REPLACES.items())
def test_a_copy_is_marked_on_the_exercise_that_it_has(new, old):
    assert [_asked("07", [new], words, False) for words in ({old}, {new}, {old, new}, set())] == [[old], *[[new]] * 3]
