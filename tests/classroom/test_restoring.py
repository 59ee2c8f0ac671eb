"""Working copies and `restore`, in a small checkout of two lessons."""

import json
import shutil
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from nbutils import CourseError, files
from nbutils.classroom import working
from nbutils.classroom.copies import student_copy, write_course, write_student_copies
from nbutils.classroom.originals import RECORD
from nbutils.classroom.restoring import restore
from nbutils.classroom.submissions import find_submissions
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook, tagged, write_notebook

ROOT = Path(__file__).parents[2]
FIRST, MASTER = find_lessons(["00", "02"])
NAME = MASTER.name
ANSWER = "def helper():\n    return LIMIT\n\n\ndef {0}(*given):\n    return helper()\n\n\ncheck({0})"


def commit(folder):
    for words in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "All"]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def course(tmp_path, monkeypatch):
    for name in ["start.py", ".gitignore", "LICENSE", "data/README.md", "docs/usage.md", "notebooks/expected.toml"]:
        files.write_atomically(tmp_path / "课程" / name, (ROOT / name).read_bytes())
    files.write_atomically(tmp_path / "课程" / "notebooks/assignments/teacher/index.md", "The key")
    for path in (FIRST, MASTER):
        shutil.copy(path, tmp_path / "课程" / "notebooks")
    monkeypatch.setattr(files, "__file__", str(tmp_path / "课程" / "nbutils" / "files.py"))
    monkeypatch.chdir(tmp_path / "课程")
    return Path.cwd()


@pytest.fixture
def lab(monkeypatch, caplog):
    """Gives the command line that JupyterLab got, and what was said."""
    monkeypatch.setattr(working.runpy, "run_module", lambda *_, **__: None)
    monkeypatch.setattr(sys, "argv", [])

    def start(*options, **named):
        caplog.clear()
        working.open_lab([*options], **named)
        return " ".join(sys.argv[1:]), caplog.text

    return start


def sources(path):
    nbformat.validate(notebook := read_notebook(path))
    assert len({cell["id"] for cell in json.loads(path.read_bytes())["cells"]}) == len(notebook.cells)
    return [cell.source for cell in notebook.cells]


def study(path):
    """Break the lesson, and do some work in it. Gives the cells that the learner would miss."""
    notebook = read_notebook(path)
    exercise, (settings,) = tagged(notebook, "exercise")[0], tagged(notebook, "parameters")
    exercise.source = ANSWER.format(exercise.metadata.nbutils.exercise)
    settings.source = settings.source.replace("seed = 0", "seed = 7")
    for cell in tagged(notebook, "taught")[:1]:
        cell.source += "\nBROKEN"
    next(cell for cell in notebook.cells if cell.cell_type == "code" and not cell.metadata).source += "\nBROKEN"
    del notebook.cells[-1]
    own = [new_code_cell("LIMIT = 3"), new_markdown_cell("我的笔记")]
    for offset, cell in zip((0, 1), own, strict=True):
        cell.id = str(uuid.uuid4())
        notebook.cells.insert(notebook.cells.index(exercise) + offset, cell)
    write_notebook(path, notebook)
    return [own[0].source, exercise.source, own[1].source]


def assert_restored(path, lesson, work):
    """The learner's cells stand together, and all else is the lesson's."""
    expected = [cell.source for cell in lesson.cells]
    (settings,), got = tagged(lesson, "parameters"), sources(path)
    assert "seed = 7" in got.pop(expected.index(settings.source))
    expected.remove(settings.source)
    place = next(n for n, source in enumerate(expected) if source.endswith(work[1].rpartition("\n")[2]))
    assert got == [*expected[:place], *work, *expected[place + 1 :]]


def test_lab_copies_the_lessons_as_they_stand_once(course, lab):
    commit(course)
    study(course / "notebooks" / NAME)
    files.write_atomically(course / "notebooks/runs/old/settings.json", "{}")
    (course / "notebooks/my.tsv").write_text("mine")
    line, said = lab("--no-browser")
    assert line.endswith("/tree/work/00_start.ipynb --no-browser") and "Edited in notebooks/ itself: 02." in said
    assert (course / "work" / NAME).read_bytes() == (course / "notebooks" / NAME).read_bytes()
    assert (course / "work/my.tsv").read_text() == "mine" and not (course / "work/assignments").exists()
    assert (course / "work/runs/old/settings.json").is_file() or "../notebooks/runs" in said
    assert b"work" not in subprocess.check_output(["git", "status", "--porcelain"])

    (course / "work" / NAME).write_text("not even a notebook")
    (course / "work" / FIRST.name).unlink()
    assert "restore 0" not in lab()[1] and (course / "work" / NAME).read_text() == "not even a notebook"
    assert (course / "work" / FIRST.name).read_bytes() == FIRST.read_bytes()


def test_lab_makes_no_copies_for_the_masters_or_for_another_folder(course, lab, tmp_path):
    for line, _ in (lab(edit_masters=True), lab("--version"), lab("--notebook-dir", str(tmp_path))):
        assert "/lab/tree/notebooks/00_start.ipynb" in line and not (course / "work").exists()
    assert "/tree/work/" in lab("--ServerApp.root_dir=.")[0]


def test_a_changed_lesson_is_named_until_it_is_restored(course, lab):
    lab()
    work = study(course / "work" / NAME)
    assert "restore" not in lab()[1].replace(str(course), "")
    lesson = read_notebook(MASTER)
    lesson.cells[0].source = "# Another opening"
    lesson.cells.insert(1, new_markdown_cell("A new paragraph."))
    for number, cell in enumerate(lesson.cells):
        cell.id = f"02-{number:03}"
    write_notebook(course / "notebooks" / NAME, lesson)
    assert "were made: 02. `python start.py restore 02`" in lab()[1]
    assert_restored(restore("2"), lesson, work)
    assert "were made" not in lab()[1]


def test_what_is_replaced_is_kept_every_time_and_is_never_marked(course, lab, caplog):
    lab()
    path, before = course / "work" / NAME, []
    work = study(path)
    for _ in range(2):
        before.append(path.read_bytes())
        assert_restored(restore("02"), read_notebook(MASTER), work)
        path.write_text(path.read_text("utf-8").replace("# 02", "# mine"), "utf-8")
    assert sorted(each.read_bytes() for each in course.glob("work/before-restore/*")) == sorted(before)
    assert "Reload Notebook from Disk" in caplog.text
    restore("02"), restore("02")
    assert len(list(course.glob("work/before-restore/*"))) == 3 and "nothing was changed" in caplog.text
    marked = [each.file.parts for each in find_submissions([path.parent], [], course / "runs") if each.file]
    assert marked == [(FIRST.name,), (NAME,)]


def test_nothing_is_replaced_unless_it_could_be_kept(course, lab):
    lab()
    study(path := course / "work" / NAME)
    before = path.read_bytes()
    (course / "work/before-restore").write_text("in the way")
    with pytest.raises(OSError):
        restore("02")
    assert path.read_bytes() == before


@pytest.mark.parametrize("with_git", [True, False])
def test_edits_made_in_the_master_before_the_first_copy(course, with_git):
    if with_git:
        commit(course)
    work = study(master := course / "notebooks" / NAME)
    before, path = master.read_bytes(), restore("02")
    assert path == course / "work" / NAME and master.read_bytes() == before
    if with_git:
        assert_restored(path, read_notebook(MASTER), work)
    assert [sources(path).count(each) for each in work] == [1, 1, 1]
    assert not [cell for cell in tagged(read_notebook(path), "taught") if "BROKEN" in cell.source]


@pytest.mark.parametrize("master", [path for path in find_lessons() if path.name < "15"], ids=lambda path: path.stem)
def test_a_released_lesson_becomes_todays_with_its_answers(master, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/released/adbd769/lessons.zip") as archive:
        path = Path(archive.extract(master.name, tmp_path))
    work = study(path)
    assert_restored(restore(str(path)), read_notebook(master), work)


def test_answers_are_found_with_no_ids_no_tags_and_another_file_name(course, tmp_path):
    work = study(path := Path(shutil.copy(MASTER, tmp_path / "homework.ipynb")))
    notebook = read_notebook(path)
    for cell in notebook.cells:
        cell.id, cell.metadata = uuid.uuid4().hex[:12], {}
    write_notebook(path, notebook)
    assert_restored(restore(str(path)), read_notebook(MASTER), work)


def test_second_attempts_misplaced_answers_and_broken_settings(course, lab, caplog):
    lab()
    notebook = read_notebook(path := course / "work" / NAME)
    (first, second, *_), taught = exercise_names(notebook), tagged(notebook, "taught")[0]
    attempt, (settings,) = tagged(notebook, "exercise")[0], tagged(notebook, "parameters")
    attempt.source, settings.source = f"def {first}(:", 'profile = "quick"\nseed = ('
    again = new_code_cell(f"def {first}():\n    return 2", metadata=attempt.metadata)
    notebook.cells += [again, new_code_cell(taught.source + "  # my own", metadata=taught.metadata)]
    taught.source += f"\nBROKEN\ndef {second}():\n    return 3\nBROKEN"
    write_notebook(path, notebook)
    got = sources(restore("02"))
    assert {attempt.source, again.source, f"def {second}():\n    return 3"} <= set(got) and "BROKEN" not in str(got)
    assert f"also defines {sorted(taught.metadata.nbutils.names)[0]}" in caplog.text
    exec(tagged(read_notebook(path), "parameters")[0].source, values := {})
    assert (values["profile"], values["seed"], values["data"]) == ("quick", 0, "auto")
    assert sources(restore("02")) == got


@pytest.mark.parametrize("damage", [None, b"", b"\xff\xfe{", b"[]", b'{"cells": [3]}', b'{"cells": [{"source": 1}]}'])
def test_a_deleted_or_damaged_copy_in_a_folder_of_init(course, tmp_path, monkeypatch, damage):
    write_course(tmp_path / "mine")
    monkeypatch.chdir(tmp_path / "mine")
    path = tmp_path / "mine/notebooks" / NAME
    path.unlink() if damage is None else path.write_bytes(damage)
    path.with_name(RECORD).write_bytes(damage or b"")
    assert sources(restore("masks_and_attention")) == sources(MASTER) == sources(path)
    assert [each.read_bytes() for each in path.parent.glob("before-restore/*")] == [damage] * (damage is not None)
    assert not (course / "work").exists()


def test_a_damaged_copys_answers_come_from_its_checkpoint(course, lab):
    lab()
    work = study(path := course / "work" / NAME)
    files.write_atomically(path.parent / ".ipynb_checkpoints" / f"{path.stem}-checkpoint.ipynb", path.read_bytes())
    path.write_bytes(path.read_bytes()[:5000])
    assert_restored(restore("02"), read_notebook(MASTER), work)


def test_a_handout_never_gains_solutions(course, tmp_path, monkeypatch):
    write_student_copies([FIRST, MASTER], tmp_path / "class")
    monkeypatch.chdir(tmp_path / "class")
    handout, work = student_copy(MASTER), study(path := tmp_path / "class" / NAME)
    assert_restored(restore("02"), handout, work)
    assert_restored(restore(shutil.copy(path, f"{course}/notebooks/ann.ipynb")), handout, work)
    for spoil in (lambda: path.write_text("{"), path.unlink):
        spoil()
        assert sources(restore("02")) == [cell.source for cell in handout.cells]


def test_a_mistake_gets_one_sentence(course, lab, tmp_path):
    lab()
    (course / "notes.ipynb").write_text("{}")
    (course / "work" / RECORD).write_text('{"format_version": 2}')
    said = {"99": "no lesson '99'", "notes.ipynb": "not look like", f"a/{NAME}": "no folder a", "02": "version 2"}
    for name, words in said.items():
        with pytest.raises(CourseError, match=words):
            restore(name)
    assert "version 2" in lab()[1]
    (course / "start.py").unlink()  # as pip installs it
    with pytest.raises(CourseError, match="nbutils init DIR"):
        restore("02")


def test_the_commands(nbutils, tmp_path):
    write_course(tmp_path)
    work = study(path := tmp_path / "notebooks" / NAME)
    assert Path(nbutils("restore", "02", cwd=tmp_path).stdout.strip()).samefile(path)
    assert_restored(path, read_notebook(MASTER), work)


def test_the_build_edition_has_its_own_folder_and_keeps_what_was_built(course, lab):
    assert "tree/work-build/00_start" in lab(build=True)[0] and not (course / "work").exists()
    notebook = read_notebook(path := course / "work-build" / NAME)
    fresh, (first, *_, last) = sources(path), tagged(notebook, "piece")
    first.source = first.source.replace("raise", "# next: the mask\n    raise")
    last.source = last.source.replace("raise NotImplementedError", "pass")
    notebook.cells = [cell for cell in notebook.cells if cell.id not in ("code-causal_mask", "task-join_heads")]
    write_notebook(path, notebook)
    before = path.read_bytes()
    assert "changed" not in lab(build=True)[1] and path.read_bytes() == before
    assert restore("02") == path
    assert [new for old, new in zip(fresh, sources(path), strict=True) if old != new] == [first.source, last.source]
    lab()
    assert restore("02") == course / "work" / NAME and restore("02", build=True) == path
    assert not tagged(read_notebook(course / "work" / NAME), "piece")
    with pytest.raises(CourseError, match="choose one"):
        lab(build=True, edit_masters=True)


def test_a_build_handout_is_restored_as_one(tmp_path):
    write_student_copies([MASTER], tmp_path, build=True)
    fresh, notebook = sources(path := tmp_path / NAME), read_notebook(tmp_path / NAME)
    del notebook.cells[5:12]
    write_notebook(path, notebook)
    assert write_student_copies([MASTER], tmp_path, build=True) == [path]
    assert sources(restore(str(path))) == fresh
