import io
import zipfile

import pytest

from nbutils import CourseError
from nbutils.classroom import submissions
from nbutils.classroom.submissions import find_submissions

NOTEBOOK = '{"cells": [{"cell_type": "code", "source": ["a\\n", "书"]}, {"cell_type": "markdown", "source": "b"}]}'
CANVAS, WHEN = ("group1_48213", "2023010张三_48214", "anon_aB3xZ"), "2026-10-01-09-30-00"


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def find(*paths):
    return find_submissions(paths, ["02_masks", "03_model"], paths[0] / "marks")


@pytest.mark.parametrize("packing", ["folder", "zip"])
@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["ann/02_masks.ipynb", "张三/week/02_masks.ipynb", "张三/notes.txt"], ["ann", "张三"]),
        (["ann/02_masks.ipynb", "ann/03_model.ipynb"], ["ann", "ann"]),
        (["ann/week/mine.ipynb"], ["ann"]),
        (["week 2/ann/02_masks.ipynb", "week 2/bo/02_masks.ipynb"], ["ann", "bo"]),
        (["week 2/ann.ipynb", "week 2/Bo Li - 02_masks (1).ipynb"], ["Bo Li", "ann"]),
        (["02_masks.ipynb"], ["class"]),
        (["Lab_02_20231234_Li.ipynb", "Lab_02_20231235_Wu.ipynb"], ["Lab_02_20231234_Li", "Lab_02_20231235_Wu"]),
        (["ann.ipynb", "all/Bo_7_assignsubmission_file_/a.ipynb"], ["Bo", "ann"]),
        (["ann/a.ipynb", "ann/a.ipynb - Colab.pdf", "bo/a.ipynb.txt"], ["ann", "bo"]),
        (["ann/a.ipynb", "ann/.ipynb_checkpoints/a.ipynb", "__MACOSX/ann/._a.ipynb", ".DS_Store"], ["ann"]),
        (["ann/a.ipynb", "bo/essay.pdf", "cy/"], ["ann", "bo", "cy"]),
        ([f"王伟_{n}_assignsubmission_file_/02_masks.ipynb" for n in (11, 12)], ["王伟 (11)", "王伟 (12)"]),
        (["Ann Lee_7_assignsubmission_file/a.ipynb", "Ann Lee_7_assignsubmission_file/b.ipynb"], ["Ann Lee"] * 2),
        (["leeann_123_45678_02_masks.ipynb", "libo_LATE_124_45679_x.ipynb"], ["leeann", "libo"]),
        ([f"Week 2_alee_attempt_2026-10-01-09-30-00{end}" for end in (".txt", "_02_masks.ipynb")], ["alee"]),
        (["第二课/02_masks.ipynb", "第二课/Untitled.ipynb", "第二课/data/a.txt", "第四课/作业.ipynb"], ["class"] * 3),
        (["第二课.ipynb", "Lesson 3 (1).ipynb", "hw4.ipynb"], ["class"] * 3),
        (["王芳/第2讲/a.ipynb", "王芳/03_model/b.ipynb"], ["王芳"] * 2),
        (["第二课/张伟/a.ipynb", "第四课/张伟/a.ipynb", "第四课/李明/a.ipynb", "第五课/"], ["张伟", "张伟", "李明"]),
        (["all/week 2/ann.ipynb", "all/week 2/bo.ipynb", "all/Week_3/ann.ipynb"], ["ann", "ann", "bo"]),
        (["张伟_第二课.ipynb", "第四课 张伟.ipynb"], ["张伟"] * 2),
        (["02/ann/02_masks.ipynb", "03/ann/03_model.ipynb"], ["ann"] * 2),
        (["02/02_masks.ipynb", "03/02_masks.ipynb"], ["02", "03"]),
        ([f"{name}_9912345_02_masks.ipynb" for name in CANVAS], ["2023010张三", "anon_aB3xZ", "group1"]),
        (["leeann_481_9912_a.ipynb", "leeann_481_text.html", "libo_48214_link.html"], ["leeann", "libo"]),
        ([f"作业1_{login}_尝试_{WHEN}_a.ipynb" for login in (2023001, 2023002)], ["2023001", "2023002"]),
        ([f"HW_1_a_lee_attempt_{WHEN}_a.ipynb"], ["a_lee"]),
        ([f"Final_essay_{login}_attempt_{WHEN}_a.ipynb" for login in ("a_lee", "bo")], ["a_lee", "bo"]),
        ([f"HW_{n}_alee_attempt_{WHEN}_a.ipynb" for n in (1, 2)], ["alee"] * 2),
    ],
)
def test_who_handed_in(tmp_path, packing, names, students):
    (path := tmp_path / "class.zip").write_bytes(zipped(dict.fromkeys(names, NOTEBOOK)))
    if packing == "folder":
        zipfile.ZipFile(path).extractall(path := tmp_path / "class")
    found = find(path)
    assert [each.student for each in found] == students and found[0].code() == ["a\n书"]


def test_notebooks_named_one_by_one(tmp_path):
    (tmp_path / "ann").mkdir()
    for path in (paths := [tmp_path / "ann" / "02_masks.ipynb", tmp_path / "bo.ipynb"]):
        path.write_text(NOTEBOOK, "utf-8")
    assert [each.student for each in find(*paths, paths[0])] == ["ann", "bo"]
    (namesake := tmp_path / "ann" / "bo.ipynb").write_text(NOTEBOOK, "utf-8")
    assert {each.student for each in find(namesake, paths[1])} == {"ann/bo", f"{tmp_path.name}/bo"}


def test_a_path_that_is_called_after_a_lesson_is_not_the_student(tmp_path):
    for lesson in (folders := [tmp_path / "王芳" / "第二课", tmp_path / "王芳" / "第四课"]):
        lesson.mkdir(parents=True)
        (lesson / "02_masks.ipynb").write_text(NOTEBOOK, "utf-8")
    assert [each.student for each in find(folders[0], folders[1] / "02_masks.ipynb")] == ["王芳"] * 2


@pytest.mark.parametrize(
    ("student", "codec"), [("张三", "gbk"), ("王喆", "gbk"), ("张三", "utf-8"), ("müller", "cp437")]
)
def test_unmarked_names_and_a_zip_for_each_student(tmp_path, student, codec):
    name = student.encode(codec)
    inner = {"x" * len(name) + ".zip": zipped({"../../02_masks.ipynb": NOTEBOOK}), "bo.zip": b"damaged"}
    (path := tmp_path / "class.zip").write_bytes(zipped(inner).replace(b"x" * len(name), name))
    assert [(each.student, bool(each.file)) for each in find(path)] == [("bo", False), (student, True)]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "gbk"])
def test_a_notebook_saved_by_an_editor(tmp_path, monkeypatch, codec):
    monkeypatch.setenv("NBUTILS_ENCODING", "gbk")  # which may be meant for the class list alone
    (path := tmp_path / "ann.ipynb").write_text(NOTEBOOK, codec)
    assert find(path)[0].code() == ["a\n书"]


@pytest.mark.parametrize(
    "content", [b"", b"%PDF\xff\x00", b"[]", b'{"cells": [3]}', b"[" * 99_999, b" " * 100_001], ids=len
)
def test_what_is_no_notebook_is_named(tmp_path, monkeypatch, content):
    monkeypatch.setattr(submissions, "MAX_BYTES", 100_000)
    (path := tmp_path / "ann.ipynb").write_bytes(content)
    with pytest.raises(CourseError, match="ann.ipynb is larger" if len(content) > 100_000 else "ann.ipynb"):
        find(path)[0].code()


def test_a_wrong_path_is_refused(tmp_path):
    with pytest.raises(CourseError, match="no file or folder"):
        find(tmp_path / "missing")
    with pytest.raises(CourseError, match="no notebook"):
        find(tmp_path)
