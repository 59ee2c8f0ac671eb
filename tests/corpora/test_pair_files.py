import csv
import gzip
import io
import json
import re
import tarfile
import zipfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl import Workbook

from nbutils import CourseError
from nbutils.corpora import Pair, catalogue_pairs, load_corpus, read_pairs, starter_sentences
from nbutils.readers.text_files import decode

PAIRS = [
    Pair("我今天不想去學校。", "I don't want to go to school today."),
    Pair("他說這是一本好書。", '"A good book," he said; and left.'),
    Pair("沒有人知道這個問題的答案。", "null"),
    Pair("這一項不適用。", "NA"),
    Pair('"你好嗎？""我很好。"', '"Q&A <b> is over."'),
]


def table(pairs, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(pairs)
    return text.getvalue()


def json_lines(pairs, wrap=lambda sides: sides, **options):
    return "".join(json.dumps(wrap({"en": en, "zh": zh}), **options) + "\n" for zh, en in pairs)


def tmx(pairs):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    units = [
        f"<tu>{variant('DE', 'Ja.')}{variant('EN-GB', escape(en))}{variant('zh-TW', escape(zh))}</tu>\n"
        for zh, en in pairs
    ]
    return f'<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx><body>\n{"".join(units)}</body></tmx>\n'


def workbook(*sheets):
    (book := Workbook()).remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row))
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


TEXT_FORMATS = {
    "a.tsv": lambda pairs: "".join(f"{n}\t{en}\t{zh}\tCC-BY 2.0 (user{n})\n" for n, (zh, en) in enumerate(pairs)),
    "comma.csv": table,
    "semicolon.csv": lambda pairs: table([pair[::-1] for pair in pairs], ";"),
    "quoted.csv": lambda pairs: table(
        [("id", "Chinese", "English"), *((1, *pair) for pair in pairs)], ",", csv.QUOTE_NONNUMERIC
    ),
    "quoted.txt": lambda pairs: table(pairs, "\t", csv.QUOTE_ALL),
    "flat.jsonl": lambda pairs: json_lines(pairs, ensure_ascii=False),
    "hub.jsonl": lambda pairs: json_lines(pairs, lambda sides: {"id": "a b", "translation": sides}),
    "array.json": lambda pairs: json.dumps([pair._asdict() for pair in pairs], indent=1),
    "a.tmx": tmx,
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def write_and_read(content, name="pairs.txt"):
        content = content.encode() if isinstance(content, str) else content
        (path := tmp_path_factory.mktemp("own") / name).write_bytes(content)
        pairs = read_pairs(path)
        assert path.read_bytes() == content and list(path.parent.iterdir()) == [path]
        return pairs

    return write_and_read


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_any_usual_way_of_saving_reads_the_same(read, name):
    text = TEXT_FORMATS[name](PAIRS)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"):
        for ending in ("\n", "\r\n", "\r"):
            assert read(text.replace("\n", ending).encode(encoding), name) == PAIRS
    assert read(gzip.compress(text.encode()), name + ".gz") == read(text, name + ".gz") == PAIRS
    assert read(zipped({"README": "Hello", "__MACOSX/._a": "\0", f"../../{name}": text}), "a.zip") == PAIRS


def sentences(must, may):
    part = st.text(st.sampled_from(may + " ,;\"'&<>#=\\“\u2028\f"), max_size=8)
    return st.tuples(part, st.sampled_from(must), part).map(lambda parts: "".join(parts).strip())


any_pairs = st.lists(
    st.builds(Pair, sentences("好書𠀀", "我。Z7"), sentences(["Go", "NA", "null"], "aé.7")), max_size=6
)


@pytest.mark.parametrize("name", TEXT_FORMATS)
@given(any_pairs)
def test_whatever_is_written_is_read_back(read, name, pairs):
    # With tabs and no quoting, these are also exactly what a spreadsheet writes for other sentences.
    wrapped = re.findall(r'(?<=\t)"(.*?)"(?=\t)', TEXT_FORMATS[name](pairs)) if name == "a.tsv" else []
    assume(not any(mark in cell for cell in wrapped for mark in '",\t'))
    assert read(TEXT_FORMATS[name](PAIRS + pairs), name) == PAIRS + pairs


@given(any_pairs)
def test_whatever_is_written_in_a_workbook_or_two_files_is_read_back(read, pairs):
    pairs = PAIRS + pairs
    sides = {f"c.en-zh.{side}": "\n".join(getattr(pair, side) for pair in pairs) for side in ("zh", "en")}
    assert read(zipped(sides | {"LICENSE": "CC0"}), "moses.zip") == pairs
    pairs = [
        pair for pair in pairs if "\f" not in "".join(pair) and "=" not in (pair.zh[0], pair.en[0])
    ]  # not in a cell
    assert read(workbook(pairs), "a.xlsx") == pairs


SAMPLES = [write(PAIRS).encode() for write in TEXT_FORMATS.values()]
SAMPLES += [workbook(PAIRS), gzip.compress(SAMPLES[0]), zipped({"a.tsv": SAMPLES[0]}), b""]


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@given(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=30))
def test_arbitrary_bytes_give_pairs_or_our_own_error(read, sample, place, cut, inserted):
    at = int(place * len(sample))
    try:
        pairs = read(sample[:at] + inserted + sample[at + cut :])
    except CourseError as error:
        assert "pairs.txt" in str(error)
    else:
        assert pairs and all(side.encode() for pair in pairs for side in pair)


TWO = [Pair("你好，汤姆。", "Hello, Tom."), Pair("再见。", "Bye.")]


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n你好，汤姆。;Hello, Tom.\n再见。;Bye.\n",
        "你好，汤姆。;Hello, Tom.\n再见。;Bye.\n",
        '我的句子,\n,\n中文,英文\n你好，汤姆。,"Hello, Tom."\n\n再见。,Bye.\n,\n',
        'My list\n原文, Translation\n你好，汤姆。, "Hello, Tom."\n再见。, Bye.',
        '你好，汤姆。\t"Hello, Tom."\n再见。\tBye.\n',
        "#separator:tab\n#html:true\n#deck column:1\n"
        "汉语 1\t<b>你好</b>，汤姆。\tHello,<br>Tom.\n汉语 2\t再见。\tBye.&nbsp;\n",
        "Ann Lee\tNǐ hǎo, Tāngmǔ.\t你好，汤姆。\tHello, Tom.\tx_1\nBo Chen\tZàijiàn.\t再见。\tBye.\tx_2\n",
        "de\tzh-CN\tEnglish sentence\nHallo, Tom.\t你好，汤姆。\tHello, Tom.\nTschüss.\t再见。\tBye.\n",
        "问候\t你好，汤姆。\tHello, Tom.\n告别\t再见。\tBye.\n",
        "zh\ten\n你好，汤姆。\tHello, Tom.\n\ufeffzh\ten\n再见。\tBye.\n",
        '<tmx><!-- <tu> --><tu><tuv lang="zh"><seg><bpt i="1">&lt;b></bpt>你好<ept i="1">&lt;/b></ept>，汤姆&#x3002;'
        "</seg></tuv>"
        '<tuv lang="en"><seg><![CDATA[Hello,]]>\n  Tom.</seg></tuv></tu>'
        '<tu><tuv xml:lang="en"><seg><hi>Bye</hi>.</seg></tuv>'
        '<tuv xml:lang="zh_CN"><seg>再<ph x="1"/>见。</seg></tuv></tu></tmx>',
    ],
    ids=["sep", "semicolon", "title", "padded", "excel", "anki", "pinyin", "named", "topic", "joined", "tmx"],
)
def test_what_programs_and_people_add_is_not_read(read, text):
    assert read(text) == TWO


@pytest.mark.parametrize(
    "text",
    [
        "1\tcmn\t猫\t2\teng\tcat\n3\tcmn\t水\t4\teng\twater\n",
        "英语,中文（简体）,cat,猫\n英语,中文（简体）,water,水\n",
        "src_lang,tgt_lang,source,target\nzh,en,猫,cat\nzh,en,水,water\n",
        "id,zh,pinyin,en\ns1,猫,mao,cat\ns2,狗,gou,\ns3,书,shu,\ns4,茶,cha,\ns5,水,shui,water\n",
        "Word,Meaning,Example,Example translation\n猫,cat,我有猫。,I have a cat.\n水,water,我喝水。,I drink water.\n",
        "Front,Back,Notes\n猫,cat,Seen in class.\n水,water\n",
        "猫,cat,我有猫。\n水,water,我喝水。\n",
        "词语,拼音,Definition\n猫,mao,cat\n水,shui,water\n",
        "#separator:Tab\n#columns:zh\tother\ten\n猫[sound:a.mp3]\tchat\tcat\n水\teau\twater\n",
        "猫,cat\n好,OK, go\n是,Yes, sir\n不,No, sir\n水,water\n",
        '{"zh": {"0": "猫", "1": "水"}, "en": {"0": "cat", "1": "water"}}',
    ],
    ids=range(11),
)
def test_the_right_columns_of_a_word_list(read, text):
    assert read(text) == [("猫", "cat"), ("水", "water")]


def test_a_word_list_may_hold_a_columns_name_and_a_header_may_stand_far_down(read):
    assert read("猫,cat\n单词,word\n") == [("猫", "cat"), ("单词", "word")]
    assert read("中文,Chinese\n猫,cat\n") == [("中文", "Chinese"), ("猫", "cat")]
    assert read("zh,en\n单词,word\n猫,cat\n") == [("单词", "word"), ("猫", "cat")]
    assert read("第一课\tLesson 1\nid\t中文\tEnglish\n1\t猫\tcat\n") == [("猫", "cat")]
    assert read("词表\n" * 12 + "de,zh,en\n德语,中文,English\nKatze,猫,cat\n") == [("猫", "cat")]


def test_numbered_sentences_are_no_column_names(read):
    pairs = [(f"中文{number}", f"English sentence {number}") for number in range(3)]
    assert read(table(pairs)) == pairs


def test_a_dictionarys_english_may_hold_a_character(read):
    assert read("猫\tmāo\tcat (CL: 只)\n书\tshū\tbook (CL: 本)") == [("猫", "cat (CL: 只)"), ("书", "book (CL: 本)")]


def test_files_of_other_kinds_are_passed_over_and_tables_are_never_aligned(read, caplog):
    assert read(zipped({"a.csv": table(TWO), "b.png": "\0\0", "c.pdf": "%PDF"})) == TWO
    assert "b.png is not text" in caplog.text and "c.pdf is not plain text: save it as" in caplog.text
    with pytest.raises(CourseError, match="put both languages in one table"):
        read(zipped({"a.zh.tsv": "1\t猫\n2\t水\n", "a.en.tsv": "1\tcat\n2\twater\n"}))


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("odd", ["two\nlines", "a\ttab", 'a "word"', '"All of it."'])
def test_a_spreadsheets_quotes_are_removed(read, delimiter, odd):
    pairs = [*TWO, Pair("书", odd), Pair("茶", "tea")]
    assert read(table(pairs, delimiter)) == pairs


@pytest.mark.parametrize(
    "pairs",
    [
        [Pair("“好。”", '"Good, then."'), TWO[1]],
        [Pair("“走吧。", '"Let us go.'), Pair("快点。”", 'Hurry."'), TWO[1]],
        [Pair("走吧。", '"Let us go.'), *TWO],
    ],
)
def test_a_sentences_own_quotes_stay(read, pairs):
    assert read("".join(f"{en}\t{zh}\n" for zh, en in pairs)) == pairs


def test_every_sheet_of_pairs_is_read_and_the_others_are_named(read, caplog):
    book = workbook(
        [["Notes"]], [["词表"], [], [None, "English", "中文"], [1.5, *TWO[0][::-1]], [2, "#N/A", "书"]], TWO[1:]
    )
    assert read(book, "a.xlsx") == TWO
    assert "Passed over" in caplog.text and "2 with a side missing (line 1, 5 of a.xlsx (Sheet1))" in caplog.text


def test_rows_left_out_are_counted_with_their_causes_and_lines(read, caplog):
    text = f'zh,en\n好,"good\none"\n\n坏,\n书,book\n是,Yes, sir\ntea,茶\n长,{"long " * 1001}\nOK,OK\n水,water\n'
    assert read(text) == [("好", "good\none"), ("书", "book"), ("OK", "OK"), ("水", "water")]
    causes = [
        "read 4 pairs",
        "headers (line 1)",
        "missing (line 5)",
        "quotes (line 7)",
        "round (line 8)",
        "5,000 characters (line 9)",
    ]
    assert [cause for cause in causes if cause not in caplog.text] == []
    assert read(json_lines(TWO) + '{"zh": \n{"zh": "\\ud800好", "en": "x"}\n{"zh": null, "en": "x"}\n') == TWO
    assert all(cause in caplog.text for cause in ("JSON (line 3)", "pair (line 4)", "missing (line 5)"))


def test_aligned_files_by_two_paths_by_either_or_by_their_folder(tmp_path):
    (zh := tmp_path / "talk.zh").write_text("你好,Tom\n\n书\n\n\n", "gb18030")
    (en := tmp_path / "talk.en").write_text("Hi, Tom\n\nbook", "utf-16")
    wanted = [("你好,Tom", "Hi, Tom"), ("书", "book")]
    assert (
        read_pairs(zh, en) == read_pairs(en, zh) == read_pairs(tmp_path) == read_pairs(en) == read_pairs(zh) == wanted
    )
    en.write_text("good\n", "utf-8")
    with pytest.raises(CourseError, match="has 3 sentences .* has 1: they are not aligned"):
        read_pairs(zh, en)


def test_an_iwslt_release_keeps_its_own_parts_as_a_folder_or_packed(tmp_path, caplog):
    (folder := tmp_path / "zh-en").mkdir()
    for code, (train, dev, test) in {"zh": ("一", "二", "三"), "en": ("one", "Q&A &amp; two", "three")}.items():
        (folder / f"train.tags.zh-en.{code}").write_text(f"<url>x</url>\n<title>y</title>\n{train}\n{test}\n", "utf-8")
        for part, text in (("dev2010", dev), ("tst2010", test)):
            (folder / f"T.{part}.zh-en.{code}.xml").write_text(f'<mteval><seg id="1"> {text} </seg>', "utf-8")
    (folder / "train.en").write_text("Lone English.")
    with tarfile.open(tmp_path / "zh-en.tgz", "w:gz") as archive:
        archive.add(folder, "zh-en")
    for path in (folder, tmp_path / "zh-en.tgz"):
        corpus = load_corpus(str(path))
        assert [corpus.train, corpus.dev, corpus.test] == [[("一", "one")], [("二", "Q&A & two")], [("三", "three")]]
    assert "2 of talks' metadata (line 1, 2 of train.tags" in caplog.text and "1 repeated (line 4 of" in caplog.text


def test_entities_are_not_expanded(read):
    declared = '<!DOCTYPE tmx [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "pairs.txt">]>\n<tmx>'
    assert read(tmx([("好", "X")]).replace("<tmx>", declared).replace(">X<", ">&a; &b;<")) == [("好", "&a; &b;")]
    with zipfile.ZipFile(io.BytesIO(workbook(TWO))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    for name in [name for name, part in parts.items() if b"Bye." in part]:
        parts[name] = b'<!DOCTYPE x [<!ENTITY a "Bye.">]>' + parts[name].replace(b"Bye.", b"&a;").split(b"?>")[-1]
    with pytest.raises(CourseError, match="damaged workbook"):
        read(zipped(parts), "a.xlsx")


BAD = {
    "empty": (b"", "is empty"),
    "english": ("one\ttwo\n", "no Chinese-English pairs"),
    "chinese prose": ("今天天气很好。\n" * 9 + "你好,Tom\n", "no Chinese-English pairs"),
    "binary": (bytes(range(256)), "not text"),
    "nul": ("好\tgood\n" * 30 + "书\tbook\0", "Line 31 .* NUL"),
    "pinyin": ("猫\tmāo\n水\tshuǐ\n", "no Chinese-English pairs"),
    "lost": ("??,cat\n???,water\n", "save it as UTF-8"),
    "bare commas": ("好,OK, go\n是,Yes, sir\n", "line 2 is one with too many cells"),
    "broken": (zipped({"a": "b"})[:40], "damaged"),
    "old excel": (b"\xd0\xcf\x11\xe0\0", "save it as .xlsx"),
    "cut tmx": (tmx(TWO)[:-20], "cut short"),
    "two englishes": ("再见。\tBye.\tAdieu.\n好。\tGood.\tBon.\n", "columns 2 and 3 could each be the English"),
    "two separators": ("好,a;b\n书,c;d\n", "by commas or by semicolons"),
    "long line": ("好\tgood\n" + "好" * 100_001, "Line 2 .* limit of 100,000"),
    "large": (b"x\n" * 600_000, "limit of 1 MB"),
    "gzip bomb": (gzip.compress(b"x" * 2_000_000), "limit of 1 MB"),
    "zip bomb": (zipped({str(n): "x" * 400_000 for n in range(3)}), "limit of 1 MB"),
    "workbook bomb": (zipped({"xl/workbook.xml": "x" * 2_000_000}), "limit of 1 MB"),
    "nested": (zipped({"a": zipped({"b": zipped({"c": zipped({"d": "x"})})})}), "more than 3 deep"),
}


@pytest.mark.parametrize("kind", BAD)
def test_bad_files_name_the_cause(read, monkeypatch, kind):
    monkeypatch.setattr("nbutils.readers.unpacking.MAX_MEGABYTES", 1)
    with pytest.raises(CourseError, match=BAD[kind][1]):
        read(BAD[kind][0])


def test_a_changed_file_is_read_anew_and_twenty_pairs_are_enough(tmp_path, caplog):
    pairs, path = [sentence.pair for sentence in starter_sentences()], tmp_path / "a.csv"
    for start in range(0, 200, 20):
        path.write_text(
            table([*pairs[start : start + 20], (pairs[start].zh, pairs[start].en.replace(" ", "\u00a0"))]), "utf-8"
        )
        corpus = load_corpus(str(path))
        assert sorted(corpus.train + corpus.dev + corpus.test) == sorted(pairs[start : start + 20])
        assert min(len(corpus.dev), len(corpus.test)) >= 2
    assert "1 repeated (line 21)" in caplog.text
    for few, cause in [
        (pairs[:19], "19 different pairs, too few"),
        ([("好", f"Good {n}.") for n in range(50)], "linked"),
    ]:
        path.write_text(table(few), "utf-8")
        with pytest.raises(CourseError, match=cause):
            load_corpus(str(path))


@pytest.mark.parametrize(("name", "marker"), [("iwslt15", "<seg "), ("ntrex", "\n"), ("tico19", "</tu>")])
def test_no_pair_of_a_real_corpus_is_lost(need, name, marker):
    english = [path for path in need(name) if path.name.endswith((".en.xml", ".eng.txt", ".tmx"))]
    assert len(catalogue_pairs(name)) == sum(path.read_text("utf-8").count(marker) for path in english)


def test_tatoeba_is_read_to_the_letter(need):
    lines = zipfile.ZipFile(*need("tatoeba")).read("cmn.txt").decode().strip().split("\n")
    assert catalogue_pairs("tatoeba") == [
        (zh.strip(), en.strip()) for en, zh, _ in (line.split("\t") for line in lines)
    ]


def test_only_a_large_file_gets_a_progress_bar(read, capsys):
    read("好\tgood\n" * 100)
    assert capsys.readouterr().err == ""
    read("好\tgood\n" * 50_000)
    assert "Reading pairs: 100%" in capsys.readouterr().err


RECORDS = [{"zh": f"第{number}句。", "en": f"Sentence {number}."} for number in range(99)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        *(("a.json", json.dumps(RECORDS, indent=indent)[:-40], "is cut short") for indent in (None, 0, 2)),
        ("a.json", json.dumps(RECORDS).replace("},", "}", 1), "is damaged"),
        ("a.json", json.dumps({"data": RECORDS[:2]}), "in a list under 'data'"),
        ("a.json", json.dumps({"name": "句子", "by": "me", "pairs": RECORDS}, indent=1), "in a list under 'pairs'"),
        ("a.json", json.dumps({"name": "第一课", "title": "One", "data": RECORDS[:5]}), "in a list under 'data'"),
        ("a.json", json.dumps(dict(enumerate(RECORDS[:5]))), "a key for each entry"),
        ("a.json", '{"你好": "Hello"}', "a key for each entry"),
        ("a.json", "[]", "is empty"),
        ("a.csv", "", "is empty"),
        ("a.jsonl", "\ufeff\r\n \r\n", "is empty"),
        ("a.csv", "zh,en\n你好。,\n谢谢。,\n再见。,", "no English column"),
        ("a.jsonl", '{"id": 1, "zh": "你好。"}\n{"id": 2, "zh": "谢谢。"}', "no English column"),
        ("a.tsv", "1\tHello.\n2\tThanks.", "no Chinese column"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:03,000\n同学们好。\nHello, class.\n", "holds subtitles"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:03.000\n同学们好。\nHello, class.\n", "holds subtitles"),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_file_with_no_pairs_names_its_own_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(CourseError, match=cause):
        read_pairs(tmp_path / name)


def test_text_inside_a_tmx_code_is_no_part_of_the_sentence(tmp_path):
    link = '<bpt i="1">&lt;a title="<sub>A <ph>&lt;br&gt;</ph>tip</sub>"&gt;</bpt>{}<ept i="1">&lt;/a&gt;</ept>'.format
    sides = {"zh": f"点{link('这里')}<ph/>。", "en": f"Click {link('<hi>here</hi>')}."}
    variants = "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in sides.items())
    (tmp_path / "a.tmx").write_text(f"<tmx><body><tu>{variants}</tu></body></tmx>", "utf-8")
    assert read_pairs(tmp_path / "a.tmx") == [("点这里。", "Click here.")]


@pytest.mark.parametrize("row", ["你\ta\n", "你\ta\r", '["你","a"],'])
def test_too_many_rows_are_refused_though_no_file_alone_has_them(tmp_path, row):
    for name in "ab":
        (tmp_path / name).write_text("[" * row.startswith("[") + row * 1_000_001, "utf-8", newline="")
    with pytest.raises(CourseError, match="limit of 2,000,000 rows"):
        read_pairs(tmp_path)


def test_a_euro_sign_does_not_hide_big5(tmp_path):
    (tmp_path / "a.tsv").write_text("這本書的價格是€5，那本是 6€。\tThey cost five and six euros.", "cp950")
    assert read_pairs(tmp_path / "a.tsv")[0].zh == "這本書的價格是€5，那本是 6€。"


@pytest.mark.parametrize("encoding", ["gbk", "cp950"])
def test_a_little_chinese_among_much_english_and_a_damaged_byte_are_no_latin_text(caplog, encoding):
    places = ("公園", "學校", "圖書館", "家", "醫院", "市場")
    text = (
        "".join("We walked along the river after lunch.\n" * 9 + f"We met there ({place}).\n" for place in places) * 5
    )
    assert decode(text.encode(encoding), "a") == text and not caplog.text
    whole = ("我們明天一起去公園看書，好不好？\n" * 1500).encode(encoding)
    assert (
        decode(whole[:-2] + b"\n", "a").count("公園") == 1500 and "1 in all; the first is on line 1500" in caplog.text
    )
    assert decode(whole[:31] + whole[32:], "a").count("公園") == 1500


def test_toned_pinyin_does_not_hide_gbk():
    text = "你好\tnǐ hǎo\tHello\n谢谢\txiè xie\tThanks\n再见\tzài jiàn\tGoodbye\n"
    assert decode(text.encode("gbk"), "a") == text
