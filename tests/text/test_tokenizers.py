import json
import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbutils.text import UNK, Tokenizer, chinese_words, english_words, learn_merges_fast, normalise, split_sentences
from nbutils.text.bpe import apply_merges, learn_merges, split_units
from nbutils.text.vocabulary import build_vocabulary

ENGLISH = ["I met Tom in Boston.", "He didn't see Tom, did he?", 'She said "no" to Tom.', "It's 5:30 now."]


def test_words():
    assert english_words("i  didn't go.") == ["i", "did", "n't", "go", "."]
    assert chinese_words("我 喜欢学校。") == ["我", "喜欢", "学校", "。"]


def test_word_libraries_load_in_silence_without_pkg_resources():
    code = """import sys; sys.modules["pkg_resources"] = None
from nbutils.text import chinese_words, english_words, torchtext_api
chinese_words("\\u4e66"); english_words("book")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_vocabulary_leaves_out_rare_tokens():
    vocabulary = build_vocabulary([["b", "a", "a"], ["a", "b", "c"]])
    assert vocabulary.encode("abc") == [2, 4, 5, UNK, 3]
    assert vocabulary.decode([0, 1, 2, 3]) == ["<pad>", "<unk>", "<sos>", "<eos>"]


def test_merges_equal_a_worked_example_and_sentencepiece():
    counts = Counter({"abc": 7, "bcd": 4, "cde": 3, "de": 2})  # bc 11; then abc 7, de 5, bcd 4, cde 3
    assert learn_merges(counts, 9) == learn_merges_fast(counts, 5) == ["bc", "abc", "de", "bcd", "cde"]
    assert apply_merges("abcde", {"bc": 0, "abc": 1, "de": 2}) == ["abc", "de"]


class TiesAsSentencePiece(Counter):
    def most_common(self, count):
        return sorted(self.items(), key=lambda item: (-item[1], len(item[0]), item[0]))[:count]


def assert_both_learn_the_same(counts, number):
    with patch("nbutils.text.bpe.Counter", TiesAsSentencePiece):
        plain = learn_merges(counts, number)
    # Once every unit is one piece, SentencePiece may go on with pieces that no longer occur.
    assert plain == learn_merges_fast(counts, number)[: len(plain)]


@given(st.dictionaries(st.from_regex(r"▁?[abc书]{1,15}", fullmatch=True), st.integers(1, 20), min_size=1, max_size=12))
def test_the_two_bpes_differ_only_in_their_ties(counts):
    assert_both_learn_the_same(Counter(counts), 25)


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_two_bpes_agree_on_real_text(tatoeba, language):
    texts = [normalise(getattr(pair, language), language) for pair in tatoeba.sample(1000)]
    assert_both_learn_the_same(
        Counter(unit for text in texts for unit in split_units(" " * (language == "en") + text)), 200
    )


@given(st.text("ab c'1.书", max_size=30).map(lambda text: normalise(text, "en")))
def test_pieces_spell_normalised_text(text):
    ranks = {piece: i for i, piece in enumerate(learn_merges(Counter(split_units(text)), 5))}
    pieces = [piece for unit in split_units(text) for piece in apply_merges(unit, ranks)]
    assert "".join(pieces).replace("▁", " ") == text


@pytest.mark.parametrize("kind", ["words", "characters", "bpe"])
def test_a_stored_tokenizer_gives_back_casing_and_spacing(kind):
    for language, sentences in (("en", ENGLISH), ("zh", ["你好，汤姆！", "现在是5:30。", "你要什么？"])):
        trained = Tokenizer.train(sentences, language, kind, 30, min_count=1)
        stored = Tokenizer.from_json(json.loads(json.dumps(trained.to_json())))
        assert [stored.decode(trained.encode(sentence)) for sentence in sentences] == sentences
        assert [stored.encode(s) for s in sentences] == [trained.encode(s) for s in sentences]


def test_normalise():
    assert normalise("\ufeff我 買了３本ＡＢ書！\u200b", "zh") == "我买了3本ab书!"
    assert normalise(" It’s\u00a0ＯＫ\t", "en") == "it's ok"


@pytest.mark.parametrize(
    "sentences",
    [
        ["他说：“好。”", "走吧！", "真的?", "对"],
        ["Mr. Li paid 3.50 at 5 p.m. today. ", "Why? ", '"Go!" ', "OK"],
        [],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]
