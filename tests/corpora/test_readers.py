import csv
import gzip
import zipfile

import pytest

from nbutils import CourseError
from nbutils.corpora import Pair, catalogue_pairs, load_corpus, read_pairs, text_files

PAIRS = [
    Pair("我今天不想去學校。", "I don't want to go to school today."),
    Pair("他說這是一本好書。", '"A good book," he said.'),
    Pair("沒有人知道這個問題的答案。", "null"),
]
TSV = "".join(f"{number}\t{en}\t{zh}\tCC-BY 2.0\n" for number, (zh, en) in enumerate(PAIRS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_usual_way_of_saving_reads_the_same(tmp_path, encoding, ending):
    (path := tmp_path / "pairs.tsv").write_bytes(TSV.replace("\n", ending).encode(encoding))
    assert read_pairs(path) == PAIRS


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_a_spreadsheets_quotes_are_removed(tmp_path, quoting):
    with (path := tmp_path / "a.tsv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=quoting).writerows((1, *pair) for pair in PAIRS)
    assert read_pairs(path) == PAIRS


def test_archives(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(TSV.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("_about.txt", "About")
        archive.writestr("pairs.txt", TSV)
    assert read_pairs(tmp_path / "a.gz") == read_pairs(tmp_path / "a.zip") == PAIRS


def test_rows_left_out_are_named(tmp_path, caplog):
    (path := tmp_path / "a.tsv").write_text("Chinese\tEnglish\n好\tgood\u2028one\n\n坏\t\n书\tbook\n", "utf-8")
    assert read_pairs(path) == [Pair("好", "good\u2028one"), Pair("书", "book")]
    assert "rows 1, 4" in caplog.text


def test_aligned_files(tmp_path):
    (zh := tmp_path / "a").write_text("好\n书\n", "utf-8")
    (en := tmp_path / "b").write_text("good\nbook", "utf-8")
    assert read_pairs(zh, en) == read_pairs(en, zh) == [Pair("好", "good"), Pair("书", "book")]
    en.write_text("good\n", "utf-8")
    with pytest.raises(CourseError, match="has 2 sentences .* has 1"):
        read_pairs(zh, en)


def test_an_iwslt_release_keeps_its_own_parts(tmp_path):
    for code, (train, dev, test) in {"zh": ("一", "二", "三"), "en": ("one", "Q&A &amp; two", "three")}.items():
        (tmp_path / f"train.tags.zh-en.{code}").write_text(
            f"<url>x</url>\n<title>y</title>\n{train}\n{test}\n", "utf-8"
        )
        for part, text in (("dev2010", dev), ("tst2010", test)):
            (tmp_path / f"T.{part}.zh-en.{code}.xml").write_text(f'<mteval><seg id="1"> {text} </seg>', "utf-8")
    corpus = load_corpus(str(tmp_path))
    assert [corpus.train, corpus.dev, corpus.test] == [[("一", "one")], [("二", "Q&A & two")], [("三", "three")]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", b"", "no Chinese-English pairs"),
        ("a.tsv", b"one\ttwo\n", "no Chinese-English pairs"),
        ("a.tsv", bytes(range(256)), "not text"),
        ("a.zip", b"PK", "damaged"),
        ("a.gz", gzip.compress(b"x" * 2_000_000), "limit of 1 MB"),
    ],
    ids=["empty", "english", "binary", "broken", "huge"],
)
def test_bad_files_name_the_cause(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(text_files, "MAX_MEGABYTES", 1)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CourseError, match=message):
        read_pairs(tmp_path / name)


@pytest.mark.parametrize(("name", "marker"), [("iwslt15", "<seg "), ("ntrex", "\n"), ("tico19", "</tu>")])
def test_no_pair_of_a_real_corpus_is_lost(need, name, marker):
    english = [path for path in need(name) if path.name.endswith((".en.xml", ".eng.txt", ".tmx"))]
    assert len(catalogue_pairs(name)) == sum(path.read_text("utf-8").count(marker) for path in english)
