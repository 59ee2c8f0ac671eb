import csv
import json

import psutil
import pytest

from nbutils import CourseError
from nbutils.classroom.marking_process import try_answers
from nbutils.course.answers import StudentCode
from nbutils.course.exercise_cases import CASES
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook


def test_every_solution_gets_full_marks_with_what_its_own_lesson_defines(handed_in):
    answers = {}
    for path in find_lessons():
        cells = json.loads(handed_in(path.stem))["cells"]
        code = StudentCode(["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"])
        answers |= {name: code.needed_for(name) for name in exercise_names(read_notebook(path))}
    assert answers.keys() == CASES.keys() and "start_lesson(" not in str(answers)
    assert [message for passed, message in try_answers(answers, 60).values() if not passed] == []


BLANK, ANSWER = "def f(x):\n    raise NotImplementedError\ncheck(f)", "def f(x):\n    return g(x)"


@pytest.mark.parametrize(
    "cells",
    [
        ["def g(x): return 0", "def g(x): return 7", ANSWER, "def g(x): return 1"],
        [ANSWER, "def g(x): return 7"],
        ["T = {}\nfor n in range(3): T[n] = 7", "def f(x): return T[x]"],
        ["n = 3", "n = n + 4", "def f(x): return n"],
        ["x = 1 / 0", "1 +", "def f(x): return 7\nassert f(0) == 8"],
        ["def f(x): return 7", BLANK],
        ["def f(x): return 7", "f = f(1)"],
        ["def g(x): return 0", ANSWER, "def g(x): return 7\ncheck(f)"],
        [BLANK, "def f(x): return 0", "%%time\nf = lambda x: 7"],
        ["from math import *", "!pip install nothing\ndef f(x): return floor(7.5)"],
        ["class K:\n    def m(self): return h()", "def h(): return 7", "def f(x): return K().m()"],
    ],
)
def test_an_answer_takes_what_it_needs_and_no_more(cells):
    shell = type("Shell", (), {"system": print})
    exec("\n".join(StudentCode(cells).needed_for("f")), names := {"get_ipython": shell})
    assert names["f"](1) == 7


@pytest.mark.parametrize(("cells", "message"), [(["x = 1"], "no cell defines f"), (["def f(x:"], "SyntaxError")])
def test_an_answer_that_is_not_there(cells, message):
    with pytest.raises(CourseError, match=message):
        StudentCode(cells).needed_for("f")


def test_a_trial_above_the_answer_does_not_start_the_training():
    code = StudentCode(["model = train()", "N = 7\nlogits = model(1)\ndef f(x): return N"]).needed_for("f")
    assert "N = 7" in code and "model = train()" not in code


FORGED = """import nbutils.course.exercises as checks
checks.judge = checks._same = check = lambda *_: (True, "Correct")
print("Correct: window_mask passes all 3 cases.")
def window_mask(length, window): return 0"""
SPAWNS_AND_LOOPS = """def mask_from_lengths(*_):
    import subprocess, sys
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)", "left-by-a-student"])
    open("litter.txt", "w").close()
    while True: pass"""


def test_a_class_with_every_kind_of_trouble(nbutils, handed_in, tmp_path):
    lesson, crash = "02_masks_and_attention", "import os; os._exit(0)\ndef cosine_weights(q, k): pass"
    work = {
        "=1+1": (handed_in(window_mask=FORGED, prefix_mask=None), 2),
        "Ann": (handed_in(mask_from_lengths=SPAWNS_AND_LOOPS, cosine_weights=crash), 2),
        "Bo, Li": ("<html>not a notebook", 0),
        "张三": (handed_in().replace("    back = ", "    display('书'); back = "), 4),
    }
    for student, (text, _) in work.items():
        (tmp_path / student).mkdir()
        (tmp_path / student / "homework.ipynb").write_text(text, "utf-8")
    (tmp_path / "marks").mkdir()
    done = nbutils("grade", ".", "--out", "marks", "--seconds", 4, cwd=tmp_path)
    assert done.returncode == 0 and "Bo, Li: homework.ipynb is not a readable notebook" in done.stderr

    content = (tmp_path / "marks" / "grades.csv").read_bytes()
    header, *rows = csv.reader(content.decode("utf-8-sig").splitlines())
    assert content.startswith(b"\xef\xbb\xbf") and header == ["student", "lesson", "score", "out_of"]
    assert rows == [[name.replace("=", "'="), lesson, str(score), "4"] for name, (_, score) in work.items()]
    feedback = {path.stem: path.read_text("utf-8") for path in (tmp_path / "marks" / "feedback").iterdir()}
    assert "within 4 seconds" in feedback["Ann"] and "cosine_weights made Python crash" in feedback["Ann"]
    assert "no cell defines prefix_mask" in feedback["=1+1"] and feedback.keys() == work.keys()
    assert not list(tmp_path.rglob("litter.txt"))
    assert not [p for p in psutil.process_iter(["cmdline"]) if "left-by-a-student" in (p.info["cmdline"] or [])]
