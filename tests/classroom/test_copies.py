import nbformat
import pytest

from nbutils.classroom.copies import student_copy, write_course
from nbutils.files import course_folder
from nbutils.tools.notebooks import exercise_names, find_lessons, lessons_in_use, read_notebook, tagged


@pytest.mark.parametrize("path", find_lessons(), ids=lambda path: path.stem)
def test_a_student_copy_has_the_hints_and_the_code_but_no_solution(path, solutions):
    lesson, copy = read_notebook(path), student_copy(path)
    nbformat.validate(copy)
    text, names = "\n".join(cell.source for cell in copy.cells), exercise_names(lesson)
    assert text.count("<summary>Hint") == len(names) and "<summary>Solution" not in text and "](../" not in text
    assert not [name for name in names if solutions[name].strip() in text]
    # So it runs top to bottom whenever the lesson does.
    code = [[cell.source for cell in each.cells if cell.cell_type == "code"] for each in (lesson, copy)]
    assert code[1][:-1] == code[0]


def test_what_the_teacher_solved_in_place_is_taken_out(solutions, tmp_path):
    solved = read_notebook(find_lessons(["02"])[0])
    cell = tagged(solved, "exercise")[1]
    cell.source, cell.outputs = solutions["window_mask"], [nbformat.v4.new_output("stream", text="the secret")]
    nbformat.write(solved, path := tmp_path / "02_solved.ipynb")
    text = nbformat.writes(student_copy(path))
    assert "the secret" not in text and solutions["window_mask"].splitlines()[-1] not in text


def test_an_edited_notebook_is_kept_and_a_missing_one_comes_back(tmp_path, monkeypatch):
    assert write_course(tmp_path) == [] and (tmp_path / "docs" / "results.md").is_file()
    edited, deleted, *_ = find_lessons(folder=tmp_path / "notebooks")
    edited.write_text("my work")
    deleted.unlink()
    assert write_course(tmp_path) == [edited] and edited.read_text() == "my work" and deleted.is_file()
    monkeypatch.chdir(tmp_path)
    assert lessons_in_use() == tmp_path / "notebooks"
    monkeypatch.chdir(tmp_path / "docs")
    assert lessons_in_use() == course_folder("notebooks")


def test_exporting_over_the_lessons_changes_nothing_and_fails(nbutils, tmp_path):
    write_course(tmp_path)
    done = nbutils("export", "student", "00", "--out", "notebooks", cwd=tmp_path)
    assert done.returncode == 1 and "Kept" in done.stderr
    assert tagged(read_notebook(tmp_path / "notebooks" / "00_start.ipynb"), "solution")
