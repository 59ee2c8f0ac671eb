import csv
import json
from collections import Counter

import pytest
from openpyxl import Workbook

from nbutils import CourseError
from nbutils.corpora import load_labelled
from nbutils.corpora.labelled import in_proportion
from nbutils.readers.labelled_files import Labelled

ROWS = [("Good, and cheap", "1"), ("Fine; really", "1"), ("Bad", "0"), ("Worse", "0")]
TAB = "".join(f"{text}\t{label}\n" for text, label in ROWS)


def read(tmp_path, content, name="t.tsv", **columns):
    (path := tmp_path / name).write_text(content, "utf-8")
    return load_labelled(str(path), **columns)


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("t.tsv", "My reviews\n\n TEXT\tLabel \n" + TAB, {}),
        ("t.tsv", "文本\t类别\n" + TAB, {}),
        ("t.tsv", "review\tstars\n" + TAB, {"text": "Review", "label": "stars"}),
        ("t.tsv", TAB, {"text": "1", "label": "2"}),
        ("t.tsv", "text\tlabel\n" + TAB, {"text": "1", "label": "2"}),
        ("t.tsv", "text\tlabel\nGood, and cheap\t1\nFine; really\t1\nlabel\ttext\n0\tBad\n0\tWorse\n", {}),
        ("t.csv", ',category,text\n0,1,"Good,\nand cheap"\n1,1,Fine; really\n2,0,Bad\n3,0,Worse\n', {}),
        ("t.csv", 'text;label\nGood, and cheap;1\n"Fine; really";1\nBad;0\nWorse;0\n', {}),
        ("t.jsonl", "\n".join(json.dumps({"label": int(n), "category": "x", "text": t}) for t, n in ROWS), {}),
    ],
)
def test_the_same_table_however_it_is_written(tmp_path, name, content, columns):
    corpus = read(tmp_path, content, name, **columns)
    assert sorted(corpus.train + corpus.dev) == sorted(ROWS) and corpus.classes == ["0", "1"]


def test_labels_that_are_no_strings(tmp_path):
    records = [{"text": text, "label": label == "1"} for text, label in ROWS]
    assert read(tmp_path, json.dumps(records), "t.json").classes == ["false", "true"]
    book = Workbook()
    for row in [("text", "label"), *((text, int(label)) for text, label in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert load_labelled(str(tmp_path / "t.xlsx")).classes == ["0", "1"]


def test_no_text_is_both_trained_on_and_held_out_and_what_is_left_out_is_counted(tmp_path, caplog):
    corpus = read(tmp_path, "text\tlabel\n" + TAB + "BAD\t0\n\t1\nEh\t\nSo-so\t0\nSo-so\t1\nOdd\trare\n")
    assert sorted(corpus.train + corpus.dev) == sorted([*ROWS, ("Odd", "rare")]) and ("Odd", "rare") in corpus.train
    for notice in ("1 repeated (line 6)", "1 with no text", "1 with no label", "another label (line 9, 10)", "'rare'"):
        assert notice in caplog.text


def test_labels_that_may_be_one_are_named(tmp_path, caplog):
    read(tmp_path, "text\tlabel\n" + TAB + "a\t1.0\nb\t10\nc\tSport\nd\tｓport\n")
    assert "'1' and '1.0' count as two" in caplog.text and "'Sport' and 'ｓport'" in caplog.text
    assert caplog.text.count("count as two") == 2


def test_a_tenth_of_each_class_is_held_out_whatever_the_order_of_the_rows(tmp_path):
    rows = [f"text {n}\t{'ab'[n >= 80]}\n" for n in range(100)]
    first, second = (read(tmp_path, "text\tlabel\n" + "".join(each)) for each in (rows, rows[::-1]))
    assert Counter(label for _, label in first.dev) == {"a": 8, "b": 2} and first == second
    examples = [Labelled(str(n), "a" if n < 90 else "b" if n < 99 else "c") for n in range(100)]
    assert {label for _, label in in_proportion(examples)[:3]} == set("abc")
    assert Counter(label for _, label in in_proportion(examples)[:51]) == {"a": 45, "b": 5, "c": 1}


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("", {}, "is empty"),
        ("text\tlabel\n", {}, "holds no labelled texts"),
        ("text\tlabel\na\tx\nb\tx\n", {}, "has the label 'x': a classifier needs two classes"),
        ("text\tlabel\na\t1\nb\t2\n", {}, "No two texts"),
        ("text\tstars\n" + TAB, {}, "no column called label or category, among 'text', 'stars'"),
        ("text\tlabel\n" + TAB, {"text": "review"}, "no column called review"),
        (TAB, {}, "no column called text"),
        ("text\tlabel\tlabel\na\t1\t2\n", {}, "each need one column"),
        ("text\tlabel\n" + TAB, {"label": "text"}, "each need one column"),
    ],
)
def test_a_table_that_cannot_be_used_gets_one_sentence(tmp_path, content, columns, cause):
    with pytest.raises(CourseError, match=cause):
        read(tmp_path, content, **columns)


@pytest.mark.parametrize("name", ["sib200", "sib200-en"])
def test_sib200_is_read_as_the_csv_module_reads_it(need, name):
    files, corpus = need(name), load_labelled(name)
    for file, part, size in zip(files, (corpus.train, corpus.dev, corpus.test), (701, 99, 204), strict=True):
        rows = csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t")
        assert sorted(part) == sorted((" ".join(row["text"].split()), row["category"]) for row in rows)
        assert len(part) == size
