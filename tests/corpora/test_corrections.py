import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbutils.corpora import Spelling, leaks, load_corrections, read_corrections, with_file
from nbutils.corpora.confusion import ConfusionSets, misspell, official_confusions
from nbutils.corpora.corrections import made_errors
from nbutils.errors import CourseError

WANG = """<SENTENCE>
<TEXT>A&B：我门是朋有。</TEXT>
<MISTAKE><LOCATION>6</LOCATION><WRONG>门</WRONG><CORRECTION>们</CORRECTION></MISTAKE>
<MISTAKE><LOCATION>9</LOCATION><WRONG>有</WRONG><CORRECTION>友</CORRECTION></MISTAKE>
</SENTENCE>
"""


@pytest.fixture(scope="module")
def sighan(need):
    need("sighan"), need("sighan-official")
    return load_corrections("real")


def test_sighan_has_its_whole_test_set_and_no_leak(sighan, tatoeba):
    assert len(sighan.test) == 1100
    held_out = {text for pair in sighan.dev + sighan.test for text in pair if len(text) >= 8}
    trained = "\n".join(text for pair in sighan.train + made_errors(sighan, 2048) for text in pair)
    assert not [text for text in held_out if text in trained]


def test_sighan_loads_with_no_advice_about_its_encoding(sighan, caplog):
    load_corrections("real")
    assert "--encoding" not in caplog.text


def test_a_leak_is_found_inside_a_sentence_and_on_either_side():
    held, other = Spelling("我门明天去公园玩儿", "我们明天去公园玩儿"), Spelling("你好吗", "你好吗")
    inside = Spelling("他说我们明天去公圆玩儿吧", "他说我们明天去公园玩儿吧")
    assert leaks([inside, other, held], [held]) == [inside, held] and leaks([other], [other]) == [other]


def test_the_organisers_sets_are_merged_under_simplified_keys(need):
    need("sighan-official")
    sets = official_confusions()
    assert "门" in sets.sound["们"] and "入" in sets.shape["人"]
    assert {"甘", "赣"} <= set(sets.sound["干"])  # from 乾 gān and 幹 gàn
    assert not [key for key in sets.sound if key in sets.of(key)]


def test_made_errors_come_from_the_confusion_sets():
    made = misspell(["我们是朋友。"] * 50, ConfusionSets({"们": "门闷", "友": "有"}, {}))
    assert {pair.written for pair in made} == {"我门是朋友。", "我闷是朋友。", "我们是朋有。"}


def test_wang271k_format_agrees_with_the_test_set(sighan, need):
    read = read_corrections(*need("wang-format"))
    assert read[0] == ("下个星期，我跟我朋唷打算去法国玩儿。", "下个星期，我跟我朋友打算去法国玩儿。")
    # The two were simplified by different tools, so some characters differ, but the errors stand in the same places.
    places = [(len(pair.written), pair.errors) for pair in sighan.test]
    assert len(read) == 550 and sum((len(pair.written), pair.errors) in places for pair in read) > 0.95 * 550


def test_an_added_file_brings_no_test_sentence(sighan, tmp_path):
    (path := tmp_path / "more.tsv").write_text("\t".join(sighan.test[1]) + "\n我門是好朋有\t我們是好朋友", "utf-8")
    assert with_file(sighan, path).train == [*sighan.train, ("我门是好朋有", "我们是好朋友")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_both_formats_read_alike_however_saved(tmp_path, encoding):
    for text in (WANG, "A&B：我门是朋有。\tA&B：我们是朋友。\n\n", "1\tA&B：我门是朋有。\tA&B：我们是朋友。"):
        (path := tmp_path / "file").write_text(text, encoding, newline="\r\n")
        assert read_corrections(path) == [("A&B：我门是朋有。", "A&B：我们是朋友。")]


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ("我门\t我们\n我门去\t我们\n你好\t你好吗", "2 of unequal length (line 2, 3)"),
        ("我门\t我们\n" + "我" * 501 + "\t" + "我" * 501, "1 of more than 500 characters (line 2)"),
        (WANG + WANG.replace(">6<", ">7<"), "1 whose mistake is not at its LOCATION (line 6)"),
        (WANG + WANG.replace(">们<", ">们的<"), "1 of unequal length (line 6)"),
        (WANG + WANG[:60], "1 with a tag missing (line 6)"),
    ],
)
def test_what_is_left_out_is_counted_and_named(tmp_path, caplog, text, report):
    (path := tmp_path / "file").write_text(text, "utf-8")
    assert len(read_corrections(path)) == 1 and report in caplog.text


@pytest.mark.parametrize(("text", "cause"), [("hello", "holds no corrections"), ("我门\t我们\n" * 200, "too few")])
def test_an_unusable_file_is_refused(need, tmp_path, text, cause):
    need("sighan-official")
    (path := tmp_path / "file").write_text(text, "utf-8")
    with pytest.raises(CourseError, match=cause):
        load_corrections(str(path))


@pytest.mark.parametrize("line", ['"我门好"\t"我们好"', '7\t"我门好"\t"我们好"', "a1\t我门好\t我们好\tessay 3\t"])
def test_a_spreadsheets_quotes_and_other_columns_are_not_read(tmp_path, line):
    (path := tmp_path / "own.tsv").write_text(line, "utf-8")
    assert read_corrections(path) == [("我门好", "我们好")]


@pytest.mark.parametrize(
    "text",
    [
        "我门好,我们好\n",
        "Correct sentence,as handed in\n我们好,我门好\n",
        "Spelling test,Week 3\ncorrect,written\n我们好,我门好\n",
        "correct,written\n我们好,我门好\ncorrect,written\n",
        "正确的,错误的\n我们好,我门好\n",
        "正确句子;错误句子;主题\n我们好;我门好;问候\n",
        '{"id": 1, "correct_text": "我们好", "original_text": "我门好", "wrong_ids": [1]}\n',
        '<ESSAY title="A&B">\n<PASSAGE id="A-1">我门好</PASSAGE>\n'
        '<MISTAKE id="A-1" location="2"><WRONG>我门</WRONG><CORRECTION>我们</CORRECTION></MISTAKE></ESSAY>',
    ],
    ids=["csv", "one name", "titled", "joined", "chinese names", "named columns", "json lines", "sighan"],
)
def test_every_format_of_corrections(tmp_path, text):
    (path := tmp_path / "own").write_text(text, "utf-8")
    assert read_corrections(path) == [("我门好", "我们好")]


@pytest.mark.parametrize("above", ["", "错误\t正确\n", "a\tb\n", "第一课\t作业\n错误句子\t正确句子\n"])
def test_a_correction_that_begins_like_a_columns_name_is_no_header(tmp_path, above):
    rows = [("正在吃饭", "真在吃饭"), ("我门好", "我们好")][:: 1 if above else -1]
    (path := tmp_path / "own").write_text(above + "\n".join(map("\t".join, rows)), "utf-8")
    assert read_corrections(path) == rows


@pytest.mark.parametrize("text", ["我门好\t我们好\t我闷好\n", '{"a": "我门好", "b": "我们好"}'])
def test_columns_that_could_be_either_are_refused(tmp_path, text):
    (path := tmp_path / "own").write_text(text, "utf-8")
    with pytest.raises(CourseError, match="name two of them written and correct"):
        read_corrections(path)


def test_the_organisers_test_files_agree_with_the_converted_set(sighan, need):
    (path,) = [path for path in need("sighan-official") if "TestInput" in path.name]
    read = read_corrections(path)
    assert read[1].correct.startswith("下個星期，我跟我朋友")
    # Simplifying made a few wrong characters equal to the right ones.
    assert len(read) == 1100 and sum(a.errors == b.errors for a, b in zip(read, sighan.test, strict=True)) > 1070


def test_one_damaged_character_costs_only_its_sentence(tmp_path, caplog):
    text = "我门是很好的朋友。\t我们是很好的朋友。\n".encode()
    (path := tmp_path / "own").write_bytes(text * 9 + text.replace("是".encode(), "是".encode()[1:], 1))
    assert len(read_corrections(path)) == 9
    assert "the first is on line 10" in caplog.text and "1 of unequal length (line 10)" in caplog.text


@pytest.mark.parametrize(
    "sample", [WANG, "我门\t我们\n" * 3, '<ESSAY><PASSAGE id="1">我门</PASSAGE><MISTAKE id="1" location="2">']
)
@given(st.integers(0, 200), st.integers(0, 20), st.binary(max_size=20))
def test_arbitrary_bytes_give_corrections_or_our_own_error(tmp_path_factory, sample, at, cut, inserted):
    content, path = sample.encode(), tmp_path_factory.mktemp("own") / "file"
    path.write_bytes(content[:at] + inserted + content[at + cut :])
    try:
        assert all(len(written) == len(correct) for written, correct in read_corrections(path))
    except CourseError as error:
        assert str(path) in str(error)


HEADERS = """written correct|uncorrected corrected|incorrect correct|before_correction after_correction|noisy clean
|to-be-corrected corrected|with_errors error-free|sentence correction|typo sentence|text fixed|original revised|src ref
|改正前 改正后
|修改前的句子 修改后的句子|糾錯前 糾錯後|未改正 已改正|不正确 正确|错句 正句|原句 改正（老师）|句子 正确答案
|待纠正 纠正|有错 无错|作业句子 正确句子|病句 句子
|要修改的句子 改好的句子|answer key|加错后 加错前|听写 原文|OCR结果 原文
|含错句 原句|错句 原文|修改病句 答案|请改正下列句子 答案
|原句 不含错别字|typo original|textToCorrect correctedText|误用 正用|我的答案 正确答案|原句 改句"""


@pytest.mark.parametrize("header", HEADERS.split("|"))
@pytest.mark.parametrize("title", ["", "Spelling errors\tWeek 3\n", "Correct answers\tWeek 3\n", "第三周\t改错练习\n"])
def test_a_header_that_names_either_column_sets_the_order(tmp_path, header, title):
    rows = [header.split(), ["今天天汽很好。", "今天天气很好。"], ["我门好", "我们好"]]
    for step in (1, -1):
        (path := tmp_path / "own.tsv").write_text(title + "\n".join("\t".join(row[::step]) for row in rows), "utf-8")
        assert read_corrections(path) == list(map(tuple, rows[1:]))


@pytest.mark.parametrize(
    "first", ["元来是他\t原来是他", "正在下雨\t证在下雨", "正确的事\t正却的事", "答案不对巴\t答案不对吧", "错悟\t错误"]
)
def test_a_first_sentence_that_sounds_like_a_header_is_data_and_the_order_is_shown(tmp_path, caplog, first):
    (path := tmp_path / "own.tsv").write_text(f"{first}\n我门好\t我们好", "utf-8")
    assert read_corrections(path) == [tuple(first.split()), ("我门好", "我们好")]
    assert "Line 1 of" in caplog.text and "is read as correcting" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("correct\tcorrected\n我门好\t我们好", "ambiguous"),
        (
            "written\tcorrect\n" + "我门好\t我们好\n" * 3 + "correct\twritten\n我们好\t我门好",
            "Line 5 .* other way round",
        ),
    ],
)
def test_a_header_that_cannot_be_followed_is_refused(tmp_path, text, cause):
    (path := tmp_path / "own.tsv").write_text(text, "utf-8")
    with pytest.raises(CourseError, match=cause):
        read_corrections(path)


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("我 门 用 i P a d 看 书 。\t我 们 用 i P a d 看 书 。", "我门用iPad看书。"),
        ("我 门 用 New York 的 地图 。\t我们 用 New York 的 地图 。", "我门用New York的地图。"),
        ("我门明天去 图书馆看书。\t我们明天去 图书馆看书。", "我门明天去 图书馆看书。"),
    ],
)
def test_a_tokenizers_spaces_are_taken_out_and_a_writers_are_kept(tmp_path, line, written):
    (path := tmp_path / "own.tsv").write_text(line, "utf-8")
    assert read_corrections(path) == [(written, written.replace("门", "们"))]


@pytest.mark.parametrize(
    "top", ["他门是学声\t他们是学生", "错别字改正练习\t学生：张三", "参考答案\t第三周", "modified\toriginal"]
)
def test_an_order_that_rests_on_less_than_two_sure_names_is_shown(tmp_path, caplog, top):
    (path := tmp_path / "own.tsv").write_text(f"{top}\n今天天汽很好。\t今天天气很好。", "utf-8")
    written, correct = read_corrections(path)[-1]
    assert f"correcting {written[1:6]} to {correct[1:6]}" in caplog.text or (top[:2], written[3]) == ("他门", "汽")


def test_sentences_come_before_their_words_and_a_sentence_is_no_header(tmp_path):
    rows = [
        "错字\t正字\t原句\t改句",
        *["天汽\t天气\t今天天汽很好。\t今天天气很好。"] * 2,
        "不队\t不对\t答案不队\t答案不对",
    ]
    (path := tmp_path / "own.tsv").write_text("\n".join(rows), "utf-8")
    assert read_corrections(path) == [tuple(row.split()[2:]) for row in rows[1:]]
