from hypothesis import given
from hypothesis import strategies as st

from nbutils.corpora import Pair, glossed, starter_sentences
from nbutils.corpora.pairs import clean, split_pairs


def test_tatoeba_has_its_documented_parts(tatoeba):
    assert [len(part) for part in (tatoeba.train, tatoeba.dev, tatoeba.test)] == [27_102, 929, 1_236]


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), min_size=60, max_size=100))
def test_no_sentence_is_in_two_parts_whatever_the_order(numbers):
    pairs = [Pair(f"句{zh}", f"s{en}") for zh, en in numbers]
    parts = split_pairs(pairs)
    sentences = [{sentence for pair in part for sentence in pair} for part in parts]
    assert sum(map(len, sentences)) == len(set.union(*sentences))
    assert sorted(sum(parts, [])) == sorted(pairs)
    assert list(map(sorted, split_pairs(pairs[::-1]))) == list(map(sorted, parts))


def test_scripts_are_merged_before_duplicates_are_dropped():
    assert clean([Pair("書", "book"), Pair("书", "book")]) == [Pair("书", "book")]


def test_glosses_follow_words_across_tokens():
    wanted = ["<sos>", "我昨 I + yesterday", "天 yesterday", "买 bought", "了 (done)", "鹿"]
    assert glossed([label.split()[0] for label in wanted]) == wanted


def test_starter_links_join_words_that_translate_each_other():
    meanings = {}
    for sentence in starter_sentences():
        for zh, en in sentence.links:
            word = sentence.pair.zh[zh.start : zh.stop]
            meanings.setdefault(word, set()).add(sentence.pair.en[en.start : en.stop].lower())
    assert meanings["书"] == {"book", "books"}
    assert meanings["买"] == {"buy", "bought"}
    assert meanings["昨天"] == {"yesterday"}
    assert not meanings.keys() & {"本", "了", "的", "吗"}
