import csv
import json

import psutil
import pytest

from nbutils import CourseError
from nbutils.classroom import grading
from nbutils.classroom.class_list import read_class_list
from nbutils.classroom.marking_process import try_answers
from nbutils.course.answers import StudentCode
from nbutils.course.exercise_cases import CASES, REPLACES
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook


def test_every_solution_gets_full_marks_with_what_its_own_lesson_defines(handed_in):
    answers = {}
    for path in find_lessons():
        cells = json.loads(handed_in(path.stem))["cells"]
        code = StudentCode(["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"])
        answers |= {name: code.needed_for(name) for name in exercise_names(read_notebook(path))}
    assert answers.keys() == CASES.keys() - set(REPLACES.values()) and "start_lesson(" not in str(answers)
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
    while True: print("and again")"""
LEAVES_A_THREAD = """
import os, threading
threading.mine = threading.Event()
threading.Thread(target=lambda: threading.mine.wait() and os._exit(1)).start()"""
WAKES_IT = "import threading, time\nif hasattr(threading, 'mine'): threading.mine.set(); time.sleep(9)\n"


def test_a_class_with_every_kind_of_trouble(nbutils, handed_in, solutions, tmp_path):
    lesson, crash = "02_masks_and_attention", "import os; os._exit(0)\ndef cosine_weights(q, k): pass"
    # What one right answer leaves behind brings down the next, which must not pay for it.
    left, hit = LEAVES_A_THREAD + "\n" + solutions["window_mask"], WAKES_IT + solutions["prefix_mask"]
    work = {
        "=1+1": (handed_in(window_mask=FORGED, prefix_mask=None), 2),
        "Ann": (
            handed_in(cosine_weights=crash, mask_from_lengths=SPAWNS_AND_LOOPS, window_mask=left, prefix_mask=hit),
            2,
        ),
        "Bo, Li": ("<html>not a notebook", 0),
        "张三": (handed_in().replace("    back = ", "    display('书'); back = "), 4),
    }
    for student, (text, _) in work.items():
        (tmp_path / student).mkdir()
        (tmp_path / student / "homework.ipynb").write_text(text, "utf-8")
    (tmp_path / "marks").mkdir()
    done = nbutils("grade", ".", "--out", "marks", "--seconds", 1, cwd=tmp_path)
    assert done.returncode == 0 and "Bo, Li: homework.ipynb is not a readable notebook" in done.stderr

    content = (tmp_path / "marks" / "grades.csv").read_bytes()
    header, *rows = csv.reader(content.decode("utf-8-sig").splitlines())
    assert content.startswith(b"\xef\xbb\xbf") and header == ["student", "lesson", "score", "out_of"]
    assert rows == [[name.replace("=", "'="), lesson, str(score), "4"] for name, (_, score) in work.items()]
    feedback = {path.stem: path.read_text("utf-8") for path in (tmp_path / "marks" / "feedback").iterdir()}
    assert "within 1 seconds" in feedback["Ann"] and "cosine_weights made Python crash" in feedback["Ann"]
    assert "no cell defines prefix_mask" in feedback["=1+1"] and feedback.keys() == work.keys()
    assert not list(tmp_path.rglob("litter.txt"))
    assert not [p for p in psutil.process_iter(["cmdline"]) if "left-by-a-student" in (p.info["cmdline"] or [])]


MASKS, TRAINING = "02_masks_and_attention", "04_training"


def notebook(*names):
    return json.dumps({"cells": [{"cell_type": "code", "source": f"def {name}(): pass"} for name in names]})


def table(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def marked(tmp_path, monkeypatch):
    """Marks a class with no process: here an answer is right if it is there."""
    monkeypatch.setattr(grading, "try_answers", lambda answers, *_: dict.fromkeys(answers, (True, "Correct")))
    work = {
        f"李明/{MASKS}.ipynb": notebook("window_mask"),
        f"李明/{MASKS} (1).ipynb": notebook("window_mask", "prefix_mask"),
        f"李明/{MASKS} (2).ipynb": "damaged",
        "李明/Untitled.ipynb": notebook(),
        "李明华/a.ipynb": notebook("window_mask"),
        "李明华/b.ipynb": notebook("clip_by_norm"),
        "王伟/a.ipynb": notebook("prefix_mask"),
        "赵六/essay.pdf": "",
    }
    for name, text in work.items():
        (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")

    def mark(names=None):
        (tmp_path / "list.csv").write_text(names or "", "utf-8")
        grading.grade([tmp_path / "class"], tmp_path, 1, names and read_class_list(tmp_path / "list.csv"))
        return table(tmp_path / "grades.csv")

    return mark


def test_without_a_list_the_best_copy_counts_and_no_row_is_added(marked, tmp_path):
    header, *rows = marked()
    assert header == ["student", "lesson", "score", "out_of"] and not (tmp_path / "unmatched.csv").exists()
    assert [row[:3] for row in rows] == [
        ["李明", MASKS, "2"],
        ["李明", "", "0"],
        ["李明华", MASKS, "1"],
        ["李明华", TRAINING, "1"],
        ["王伟", MASKS, "1"],
        ["赵六", "", "0"],
    ]
    feedback = (tmp_path / "feedback" / "李明.txt").read_text("utf-8")
    assert f"highest score counts: 李明/{MASKS} (1).ipynb, and not" in feedback and f"{MASKS}.ipynb (1 of" in feedback


def test_with_a_list_every_student_has_one_row_for_each_lesson(marked, tmp_path):
    header, *rows = marked("学号,姓名\n2023004,王伟\n2023001,李明\n2023002,赵六\n2023003,王伟\n")
    assert header == ["student", "lesson", "score", "out_of", "id", "note"]
    students = {"王伟 (2023004)": "2023004", "李明": "2023001", "赵六": "2023002", "王伟 (2023003)": "2023003"}
    assert [(row[0], row[4], row[1]) for row in rows] == [(*s, n) for s in students.items() for n in (MASKS, TRAINING)]
    assert [row[2] for row in rows] == list("00200000") and "0" not in [row[3] for row in rows]
    notes = [row[5] for row in rows]
    assert notes[:2] == notes[6:] == ["Nothing was handed in."] * 2 and notes[4].startswith("No notebook")
    assert "highest score" in notes[2] and "Untitled.ipynb is not counted" in notes[3]
    assert [[*row[:3], row[4]] for row in table(tmp_path / "unmatched.csv")[1:]] == [
        ["class/李明华/a.ipynb", MASKS, "1", "It names nobody on the list."],
        ["class/李明华/b.ipynb", TRAINING, "1", "It names nobody on the list."],
        ["class/王伟/a.ipynb", MASKS, "1", "It may be the work of 王伟 (2023003) or 王伟 (2023004)."],
    ]
    assert {path.stem for path in (tmp_path / "feedback").iterdir()} == students.keys()
    assert (tmp_path / "unmatched.txt").read_text("utf-8").count("Correct") == 3

    assert len(marked("李明\n李明华\n王伟\n赵六\n")) == 9 and len(table(tmp_path / "unmatched.csv")) == 1


def test_the_command_takes_a_list_in_its_encoding(nbutils, tmp_path):
    (tmp_path / "list.txt").write_text("谢谢\n张三\n", "gbk")
    for name in ("谢谢", "王五"):
        (tmp_path / f"{name}_{MASKS}.ipynb").write_text(notebook(), "utf-8")
    done = nbutils("grade", ".", "--class-list", "list.txt", "--encoding", "gbk", "--out", "marks", cwd=tmp_path)
    assert done.returncode == 0 and f"王五_{MASKS}.ipynb: It names nobody" in done.stderr
    assert [(row[0], row[5]) for row in table(tmp_path / "marks" / "grades.csv")[1:]] == [
        ("谢谢", ""),
        ("张三", "Nothing was handed in."),
    ]
