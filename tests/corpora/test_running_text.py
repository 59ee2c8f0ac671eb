import bz2
import gzip
import re
import unicodedata

import pytest

from nbutils import CourseError
from nbutils.corpora import load_corpus, load_documents, load_text
from nbutils.corpora.wikipedia import clean_like_text8, dump_articles, natural_spacing, wikitext_articles
from nbutils.readers import read_texts

TEXT = "\n\n".join(f"第{n}篇。学而时习之，不亦说乎？\nLine twō\u2028of {n}." for n in range(80))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.txt", (TEXT + "\n").replace("\n", "\r\n").encode("utf-8-sig")),
        ("utf16.txt", TEXT.encode("utf-16")),
        ("gb.txt", TEXT.replace("\n", "\r").encode("gb18030")),
        ("loose.txt", unicodedata.normalize("NFD", TEXT).replace(" ", "\u00a0").replace("\n", " \n").encode()),
        ("text.gz", gzip.compress(TEXT.encode())),
        ("text.bz2", bz2.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    text, documents = load_text(str(tmp_path / name)), load_documents(str(tmp_path / name))
    assert text.train + text.dev == TEXT and len(text.dev) == pytest.approx(len(TEXT) / 10, abs=1)
    assert documents.train + documents.dev == TEXT.split("\n\n") and len(documents.dev) == 8


def test_in_a_folder_each_file_is_a_document_and_repeats_are_dropped(tmp_path, caplog):
    for name, text in {
        "a.txt": "A.\n\nA.",
        "b.md": "B",
        "c.txt": "C",
        "d.txt": "D",
        "e.txt": "B",
        ".x.txt": "X",
        "f.pdf": "F",
    }.items():
        (tmp_path / name).write_text(text)
    documents = load_documents(str(tmp_path))
    assert (documents.train, documents.dev) == (["A.\n\nA.", "B"], ["C", "D"]) and "f.pdf" in caplog.text


@pytest.mark.parametrize(
    ("load", "name", "content", "cause"),
    [
        (load_text, "a.txt", b"", "a.txt has 0 characters"),
        (load_text, "a.txt", b"To be.", "6 characters, too few"),
        (load_text, "a.bz2", bz2.compress(b"To be.")[:-9], "damaged"),
        (load_text, "a.txt", b"\x89PNG\0\0\0", "not text"),
        (load_documents, "a.txt", b" \n", "0 documents"),
        (load_documents, "a.txt", b"One. Two.\nThree. " * 500, "has 3 documents, .* divide them with empty lines"),
    ],
    ids=range(6),
)
def test_a_useless_file_gets_a_message(tmp_path, load, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CourseError, match=cause):
        load(str(tmp_path / name))


def test_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("nbutils.readers.documents.MAX_MILLION_CHARACTERS", 0.001)
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    with pytest.raises(CourseError, match="more than the limit"):
        load_text(str(tmp_path))


@pytest.mark.parametrize(
    ("load", "name", "advice"), [(load_text, "tatoeba", "shakespeare"), (load_corpus, "enwiki", "tatoeba")]
)
def test_a_corpus_of_the_wrong_kind_is_named(load, name, advice):
    with pytest.raises(CourseError, match=f"{name} holds .*: choose from {advice}"):
        load(name)


def test_text8_cleaning_worked_by_hand():
    markup = (
        "{{Infobox|a={{b}}}}'''Paris''' is a [[city|big city]]<ref name=x/> in [[France]],<ref>{{cite|z}} gone</ref> "
        "since 508&nbsp;AD.<!-- no --> [[File:P.jpg|thumb|The [[Seine]]]] [http://p.fr/x Its site] [[fr:Paris]]"
    )
    assert clean_like_text8(markup) == "paris is a big city in france since five zero eight ad the seine its site"
    assert dump_articles('<text a="b">#REDIRECT [[X]]</text><text />x<text>A&lt;br&gt;b</text>') == ["a b"]


def test_wikitext_titles_divide_articles_but_headings_and_formulas_do_not():
    text = (
        " \n = A = \n \n One @-@ two <unk> . \n = x = \n \n = = Part = = \n \n Three . \n \n = B = \n \n 1 @,@ 000 \n"
    )
    assert wikitext_articles(text) == ["One-two [UNK] .\nThree .", "1,000"]


def test_the_real_corpora(need):
    need("shakespeare"), need("wikitext2"), need("enwiki")
    plays, articles, dump = load_text("real"), load_documents("real"), load_text("enwiki")
    assert (len(plays.train), len(plays.dev)) == (1_003_854, 111_540)  # nanoGPT's split
    assert (len(articles.train), len(articles.dev)) == (600, 60)
    assert re.fullmatch("[a-z ]{2000000,}", dump.train + dump.dev) and "  " not in dump.train


def test_wikitext_spacing_is_undone():
    spaced = 'He said " it \'s $ 5 ( or 6 % ) " , and left .'
    assert natural_spacing(spaced) == 'He said "it\'s $5 (or 6%)", and left.'


def test_own_files_are_read_whole_however_few(tmp_path):
    (tmp_path / "a.txt").write_bytes("茶 tea\r\n".encode("utf-16"))
    assert read_texts(tmp_path) == read_texts(tmp_path / "a.txt") == ["茶 tea"]
    with pytest.raises(CourseError, match="no file or folder"):
        read_texts(tmp_path / "b.txt")


def test_english_from_windows_is_not_taken_for_chinese_and_chapters_keep_their_order(tmp_path):
    for number in (10, 2):
        (tmp_path / f"ch{number}.txt").write_text(f"It’s Tom’s chapter {number}.", "cp1252")
    assert read_texts(tmp_path) == ["It’s Tom’s chapter 2.", "It’s Tom’s chapter 10."]


@pytest.mark.parametrize(
    ("heading", "count", "unit"),
    [
        ("第{}章 桥", 5, "chapter"),
        ("　　第十回　过桥{}", 5, "chapter"),
        ("CHAPTER {}", 5, "chapter"),
        ("{}", 20, "paragraph"),
    ],
)
def test_a_novel_with_a_paragraph_on_each_line_is_divided_and_says_how(tmp_path, caplog, heading, count, unit):
    chapters = [
        [heading.format(day), *(f"第{day}章里，他走过第{n}座桥。水很清。" for n in range(3))] for day in range(5)
    ]
    (path := tmp_path / "novel.txt").write_text("\n".join(sum(chapters, [])), "gbk")
    corpus = load_documents(str(path))
    assert f"divided into {count} documents, one at each {unit}" in caplog.text
    assert "".join("".join(corpus.train + corpus.dev).split()) == "".join(path.read_text("gbk").split())


def test_empty_lines_on_a_title_page_alone_do_not_divide_a_book(tmp_path, caplog):
    chapters = "".join(f"第{day}章\n" + f"第{day}天，他走过一座桥。水很清。\n" * 9 for day in range(9))
    (path := tmp_path / "novel.txt").write_text(f"春天\n\n作者：某人\n\n简介：一个故事。\n\n{chapters}", "utf-8")
    assert len(load_documents(str(path)).train) == 8 and "one at each chapter" in caplog.text
