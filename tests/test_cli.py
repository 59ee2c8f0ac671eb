import sys

import pytest

from nbutils.corpora import catalogue_pairs, load_documents, read_pairs
from nbutils.translation import shipped_checkpoint


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_translate_writes_one_line_for_each_line_in_any_locale(nbutils, ascii_locale, encoding):
    text = "我認識湯姆。\r\n\r\n我认识汤姆。你喜欢波士顿吗？\r\n我喜欢𠀀\u2028。"
    done = nbutils("translate", stdin=text.encode(encoding), **ascii_locale)
    lines = done.stdout.split("\n")
    assert lines[:3] == ["I know Tom.", "", "I know Tom. Do you like Boston?"] and len(lines) == 5
    assert done.returncode == 0 and "𠀀" in done.stderr


def test_translate_arguments_into_chinese(nbutils):
    assert nbutils("translate", "--to", "zh", "Do you like Tom?", "").stdout == "你喜欢汤姆吗？\n\n"


def test_data_show_changes_nothing(nbutils, tmp_path):
    (path := tmp_path / "课程 资料.txt").write_text("Ｂooks!\t書３本\n", "utf-8")
    assert nbutils("data", "show", path, PYTHONIOENCODING="gbk").stdout == "書３本\tＢooks!\n"


def test_fetch_makes_a_mirror(nbutils, need, tmp_path):
    (original,) = need("tatoeba")
    assert nbutils("data", "fetch", "tatoeba", "--to", tmp_path).returncode == 0
    assert (tmp_path / "tatoeba" / original.name).read_bytes() == original.read_bytes()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --profile fast", "Unknown profile 'fast'"),
        ("run 99", "no lesson '99'"),
        ("run 00 -p sead 1", "did you mean seed"),
        ("run 00 --data absent.tsv", "absent.tsv"),
        ("train --profile fast", "Unknown profile 'fast'"),
        ("train --resume", "needs --out"),
        ("train --set dropuot=0.1", "no setting 'dropuot' here: choose from dropout"),
        ("train --set dropout", "needs NAME=VALUE"),
        ("train --set dropout=2", "dropout cannot be 2"),
        ("train --from absent", "no checkpoint folder at absent"),
        ("train --to en --from EN-ZH", "translates to zh, not to en"),
        ("evaluate absent.tsv", "no file at absent.tsv"),
        ("evaluate tatoeba --json --csv", "not both"),
        ("translate --model . hello", "not a whole checkpoint"),
        ("correct --model . hello", "not a whole checkpoint"),
        ("translate --to fr hello", "choose en or zh"),
        ("translate --encoding chinese-ish hello", "Unknown encoding 'chinese-ish'"),
        ("data show absent.tsv", "no file at absent.tsv"),
        ("data fetch absent", "Unknown corpus 'absent'"),
    ],
)
def test_a_mistake_gets_one_sentence_before_any_work(nbutils, tmp_path, command, cause):
    done = nbutils(*(shipped_checkpoint("zh") if word == "EN-ZH" else word for word in command.split()), cwd=tmp_path)
    assert done.returncode == 1 and done.stdout == ""
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_twenty_pairs_of_ones_own_train_and_run_a_lesson(nbutils, small_corpus, tmp_path):
    rows = "".join(f"{en};{zh}\r\n" for zh, en in small_corpus.train[:20])
    (tmp_path / "句子.csv").write_bytes(f"English;中文\r\n{rows}".encode("gb18030"))
    done = nbutils("train", "--data", "句子.csv", "--profile", "quick", "--out", "mine", cwd=tmp_path)
    assert done.returncode == 0 and "read 20 pairs" in done.stderr and (tmp_path / "mine/model.safetensors").exists()
    done = nbutils("run", "04", "--data", "句子.csv", cwd=tmp_path)
    assert done.returncode == 0 and "other data" in done.stderr


def test_input_with_nothing_to_translate_points_to_the_two_options_that_settle_it(nbutils):
    doubtful = "谢谢".encode("gbk")  # which is valid UTF-8 too
    for stdin in (doubtful, b"Do you like Tom?\n"):
        assert "Nothing was translated, since the input has no Chinese: see --to and --encoding" in (
            nbutils("translate", stdin=stdin).stderr
        )
    done = nbutils("translate", "--encoding", "gbk", stdin=b"A title\n" + doubtful)
    assert done.stdout.startswith("A title\nThank") and done.stderr == ""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows passes arguments as text")
def test_an_argument_is_read_in_a_locale_that_knows_no_chinese(nbutils, ascii_locale):
    assert nbutils("translate", "我认识汤姆。", **ascii_locale).stdout == "I know Tom.\n"


def test_a_stated_encoding_is_for_the_users_file_and_not_the_catalogues(nbutils, need, tmp_path, monkeypatch):
    (path := tmp_path / "pairs.tsv").write_bytes("谢谢\tThanks".encode("gbk"))
    assert nbutils("data", "show", path, "--encoding", "gbk").stdout == "谢谢\tThanks\n"
    assert read_pairs(path, encoding="gbk") == [("谢谢", "Thanks")]
    need("ntrex"), need("law")
    usual = catalogue_pairs("ntrex"), load_documents("law")
    monkeypatch.setenv("NBUTILS_ENCODING", "utf-16")
    assert (catalogue_pairs("ntrex"), load_documents("law")) == usual
