import unicodedata

import pytest
from openpyxl import Workbook

from nbutils import CourseError
from nbutils.classroom.class_list import read_class_list
from nbutils.classroom.naming import Naming

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (771),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,4.00,(read only)
"Lee, Ann",48213,2023001,alee,CS 1,3.00,75
"Li, Bo",48214,2023002,bli,CS 1,,
"Student, Test",48299,,a1b2c3,CS 1,,
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t"HW_1 [Total Pts: 4 Score] |77"
"Lee"\t"Ann"\t"alee"\t"2023001"\t"2026-10-01 09:30:00"\t""
"张"\t"三"\t"zs"\t""\t""\t""
"""


def read(tmp_path, text, codec="utf-8", name="list.csv"):
    (tmp_path / name).write_bytes(text.encode(codec))
    return read_class_list(tmp_path / name)


def listed(class_list):
    return [" ".join((student.name, *student.ids)) for student in class_list.students]


@pytest.mark.parametrize(
    ("text", "codec", "students"),
    [
        ("Lee, Ann\r\n\r\nSid\r\nReggie Romano", "utf-8-sig", ["Lee, Ann", "Sid", "Reggie Romano"]),
        ("姓名\n张三丰\n欧阳明月\n", "gbk", ["张三丰", "欧阳明月"]),
        ("Name\nLee, Ann\nLi, Bo\n", "utf-8", ["Lee, Ann", "Li, Bo"]),
        ("学号 姓名\n2023001 张三\n李四,2023002\n3. 王五\n", "utf-8", ["张三 2023001", "李四 2023002", "王五"]),
        ("Ann Lee <al@uni.example>\n2023002\n", "utf-8", ["Ann Lee al@uni.example", "2023002 2023002"]),
        ("一班名单\n序号,姓名 Name,班级,学号（必填）\n1,张三,1班,2023001\n", "utf-8", ["张三 2023001"]),
        ("E-mail;Full name\nal@uni.example;Ann Lee\nal@uni.example;Ann Lee\n", "utf-8", ["Ann Lee al@uni.example"]),
        (CANVAS, "utf-8", ["Lee, Ann 2023001 alee 48213", "Li, Bo 2023002 bli 48214"]),
        (BLACKBOARD, "utf-16", ["Ann Lee 2023001 alee", "张三 zs"]),
        ("姓氏,名字,用户名,学生 ID\n张,三,zs,2023001\n", "utf-8", ["张三 2023001 zs"]),
    ],
    ids=range(10),
)
def test_the_forms_of_a_list(tmp_path, text, codec, students):
    assert listed(read(tmp_path, text, codec)) == students


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = Workbook()
    for row in (["2026 秋季"], ["学号", "姓名"], [2023001, "王伟"], [2023002, "王伟"]):
        book.active.append(row)
    book.create_sheet("notes").append(["Ask the office"])
    book.save(path := tmp_path / "list.xlsx")
    assert listed(read_class_list(path)) == ["王伟 (2023001) 2023001", "王伟 (2023002) 2023002"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ("学号,姓名\n", "names no student"),
        ("PK\3\4 and no more", "damaged"),
        ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not text|NUL"),
        ('{"cells": []}', "no list of names"),
        ("Nom,Groupe\nAnn,A\n", "no header"),
        ("name,id\nLee, Ann,7\n", "Line 2 .* too many cells"),
        ("王伟\n李明\n王伟\n", "names 王伟 twice"),
    ],
    ids=range(8),
)
def test_a_list_that_cannot_serve_gets_a_sentence(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        read(tmp_path, text)


def test_a_list_that_is_not_a_file(tmp_path):
    for path, message in ((tmp_path, "is a folder"), (tmp_path / "missing.csv", "no file")):
        with pytest.raises(CourseError, match=message):
            read_class_list(path)


CLASS = """name,student number,login,email,id
李明,2023001,,,1
李明华,20230011,,,2
王伟,2023003,,,3
王伟,2023004,,,48215
Ann Lee,2023005,alee,ann.l@uni.example,48213
José Núñez,2023006,,,02
Li Wei,2023007,,,7
Wei Li,2023008,,,8
Bert,2023009,b_s,,9
"""
WHEN = "2026-10-01-09-30-00"


@pytest.mark.parametrize(
    ("path", "student"),
    [
        ("李明/a.ipynb", "李明"),
        ("第二课/李明华的作业.ipynb", "李明华"),
        ("李明第二课_20261001.ipynb", "李明"),
        ("李明亮/a.ipynb", None),
        ("小李明/a.ipynb", None),
        ("hw2023001_1.ipynb", "李明"),
        ("20230011.ipynb", "李明华"),
        ("20230012.ipynb", None),
        ("李明_2023999.ipynb", None),
        ("李明_2023003.ipynb", None),
        ("李明/Ann Lee.ipynb", None),
        ("王伟/a.ipynb", None),
        ("王伟/２０２３００４.ipynb", "王伟 (2023004)"),
        ("王伟_3.ipynb", "王伟 (2023003)"),
        ("王伟_2_assignsubmission_file_/2023003.ipynb", "王伟 (2023003)"),
        ("王伟_3_assignsubmission_file_/a.ipynb", None),
        ("王伟_48215_9912345_a.ipynb", "王伟 (2023004)"),
        ("leeann_LATE_555_2023001_李明.ipynb", "Ann Lee"),
        ("group1_48213_9912345_a.ipynb", "Ann Lee"),
        ("anon_aB3xZ_2023001_a.ipynb", None),
        ("2023001李明_555_9912345_a.ipynb", "李明"),
        ("nunezjose_555_link.html", "José Núñez"),
        ("liwei_555_9912345_a.ipynb", None),
        ("Lee Ann_3_assignsubmission_file_/a.ipynb", "Ann Lee"),
        ("Li Wei Hua_3_assignsubmission_file_/a.ipynb", None),
        ("Li Wei/a.ipynb", "Li Wei"),
        (f"作业1_2023001_尝试_{WHEN}_a.ipynb", "李明"),
        (f"HW_1_b_s_attempt_{WHEN}_a.ipynb", "Bert"),
        ("ANN_LEE-02_masks (1).ipynb", "Ann Lee"),
        ("Ann.L@uni.example/a.ipynb", "Ann Lee"),
        ("ann.l/a.ipynb", "Ann Lee"),
        ("Joann Lee/alee2.ipynb", None),
        ("Ann/Lee.ipynb", None),
        (unicodedata.normalize("NFD", "JOSÉ NÚÑEZ/a.ipynb"), "José Núñez"),
        ("stranger/02.ipynb", None),
        ("stranger/10_bert_pretraining.ipynb", None),
    ],
)
def test_a_path_names_a_student_by_whole_identifiers(tmp_path, path, student):
    naming = Naming(["02_masks", "10_bert_pretraining"], parts := tuple(path.split("/")))
    ((names, sure),) = read(tmp_path, CLASS).whose([parts], "class", naming)
    assert (names if sure else None) == (student and [student])


def test_what_holds_the_files_names_a_student_unless_it_holds_a_class(tmp_path):
    whose = read(tmp_path, CLASS).whose
    assert whose([("第二课", "a.ipynb")], "李明", Naming([])) == [(["李明"], True)]
    assert whose([("alee.ipynb",), ("a.ipynb",)], "李明", Naming([])) == [(["Ann Lee"], True), ([], False)]
