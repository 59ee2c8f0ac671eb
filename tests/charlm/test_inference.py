import codecs
import math
import random
import unicodedata
from collections import defaultdict

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nbutils import CourseError
from nbutils.charlm import CharModel, gzip_bits, ngram_surprise, sample, surprise, to_bytes, to_text
from nbutils.charlm.inference import allowed_bytes, temperature_softmax, unfinished
from nbutils.transformer import TransformerSettings


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return CharModel(TransformerSettings(width=16, heads=2, feed_forward=16, encoder_layers=2, max_length=5)).eval()


def one_byte(model, text, start, place):
    return -model(text[None, start:place])[0, -1].log_softmax(dim=-1)[text[place]].item()


@pytest.mark.parametrize("length", [2, 5, 6, 7, 50])
def test_the_papers_way_equals_a_pass_for_each_byte(model, length):
    text = torch.randint(256, (length,))
    wanted = [one_byte(model, text, max(0, place - 5), place) for place in range(1, length)]
    assert surprise(model, text, stride=1).tolist() == pytest.approx(wanted, abs=1e-5)


def test_the_cheap_way_scores_each_byte_once_with_the_context_of_its_window(model):
    text, starts = torch.randint(256, (13,)), [0] * 5 + [5] * 5 + [7] * 2
    wanted = [one_byte(model, text, start, place) for place, start in enumerate(starts, start=1)]
    assert surprise(model, text).tolist() == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(("length", "stride"), [(0, 1), (1, None), (9, 0), (9, 6)])
def test_what_cannot_be_scored_is_refused(model, length, stride):
    with pytest.raises(CourseError, match="two bytes or more, and a stride from 1 to 5"):
        surprise(model, torch.zeros(length, dtype=torch.long), stride)


@pytest.mark.parametrize("temperature", [0, 1e-300, 1, 50, math.inf])
@pytest.mark.parametrize("prompt", ["", "书", "🙂 a prompt longer than the context"])
def test_an_untrained_model_writes_only_whole_characters_and_finishes_its_last(model, prompt, temperature):
    for length in (0, 1, 2, 3, 30):
        written = sample(model, prompt, length, temperature, seed=length)
        added = written.removeprefix(prompt)
        assert written.startswith(prompt) and "�" not in added
        assert len(added[:-1].encode()) < length <= len(added.encode()) if length else not added


def test_the_seed_decides_the_text(model):
    assert sample(model, "书", 20) == sample(model, "书", 20) != sample(model, "书", 20, seed=1)


def test_a_prompt_with_half_a_surrogate_pair_is_continued(model):
    assert sample(model, "a\ud83d", 5).startswith("a?")


@pytest.mark.parametrize("favourite", [0x00, 0x1B, 0x80, 0xBF, 0xC0, 0xC2, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xFF])
def test_a_model_that_is_sure_of_a_wrong_byte_still_writes_whole_characters(favourite):
    model = CharModel(TransformerSettings(width=4, heads=1, feed_forward=4, encoder_layers=1, max_length=1))
    with torch.no_grad():
        model.classifiers[0].bias[favourite] = 1e4
    assert "�" not in sample(model, "", 9, temperature=0) + sample(model, "", 9)


def test_the_mask_allows_exactly_the_characters_that_python_can_encode():
    """Every code point is tried, so nothing invalid can be written, and nothing valid is lost."""
    follow = defaultdict(set)
    for character in map(chr, range(0x110000)):
        if character in "\t\n" or (character != "�" and unicodedata.category(character) not in ("Cc", "Cs")):
            encoded = character.encode()
            follow[encoded[:-1]].add(encoded[-1])
    for begun in list(follow):
        for cut in range(len(begun)):
            follow[begun[:cut]].add(begun[cut])
    for begun, wanted in follow.items():
        assert allowed_bytes(list(begun)).nonzero().flatten().tolist() == sorted(wanted), begun


def test_what_is_unfinished_is_what_pythons_decoder_holds_back():
    """The first and the last character of each length, each after each."""
    edges = "\x00\x7f\x80\u07ff\u0800\uffff\U00010000\U0010ffff"
    decoder, written = codecs.getincrementaldecoder("utf-8")(), []
    for byte in "".join(one + other for one in edges for other in edges).encode():
        assert bytes(unfinished(written)) == decoder.getstate()[0]
        decoder.decode(bytes([byte]))
        written.append(byte)


def test_a_mask_keeps_the_proportions_of_what_it_allows():
    logits, allowed = torch.tensor([9.0, 3, 1]).log(), torch.tensor([False, True, True])
    for temperature, wanted in [(1, 3 / 4), (0.5, 9 / 10), (0, 1), (math.inf, 1 / 2)]:
        assert temperature_softmax(logits, temperature, allowed).tolist() == pytest.approx([0, wanted, 1 - wanted])


def test_each_sampled_byte_is_drawn_from_the_window_just_before_it(model):
    seen = []
    with model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0].tolist())):
        sample(model, "abcdefgh", 3)
    assert seen[0] == list(b"defgh") and [window[:-1] for window in seen[1:]] == [window[1:] for window in seen[:-1]]


@given(st.binary())
def test_bytes_never_become_control_characters(content):
    assert not [c for c in to_text(content) if (c < " " and c not in "\n\t") or "\x7f" <= c <= "\x9f"]


@pytest.mark.parametrize("temperature", [0, 0.3, 2])
def test_samples_follow_the_tempered_distribution(temperature):
    model = CharModel(TransformerSettings(width=4, heads=1, feed_forward=4, encoder_layers=1, max_length=1))
    with torch.no_grad():
        model.classifiers[0].weight.zero_()
        model.classifiers[0].bias.fill_(-1000)[[ord("a"), ord("b")]] = torch.tensor([math.log(2), 0])
    wanted = 1 / (1 + 0.5 ** (1 / temperature)) if temperature else 1
    assert sample(model, "", 1000, temperature).count("a") / 1000 == pytest.approx(wanted, abs=0.04)
    with pytest.raises(CourseError, match="temperature"):
        sample(model, temperature=-1)


def test_ngrams_worked_by_hand():
    unigram = (1 + 3 / 256) / (4 + 3)  # "b" once among four bytes of three kinds
    bigram = (1 + 2 * unigram) / (2 + 2)  # "a" was followed twice, by two kinds
    for order, text, chance in [(1, "ab", unigram), (2, "ab", bigram), (2, "zb", unigram), (7, "ab", bigram)]:
        assert ngram_surprise(to_bytes("abac"), to_bytes(text), order).item() == pytest.approx(-math.log(chance))


@pytest.mark.parametrize("order", [3, 7])
def test_ngram_chances_sum_to_one(order):
    train, history = to_bytes("书本书包书本书架" * 3), to_bytes("书本书").tolist()
    chances = [(-ngram_surprise(train, torch.tensor([*history, byte]), order)[-1]).exp() for byte in range(256)]
    assert sum(chances) == pytest.approx(1, abs=1e-5)


def test_gzip_pays_in_full_for_noise_and_little_for_what_it_has_seen():
    noise = torch.tensor(list(random.Random(0).randbytes(4000)))
    assert gzip_bits(noise[:2000], noise[2000:]) / 2000 == pytest.approx(8, abs=0.1)
    assert gzip_bits(noise, noise[2000:]) / 2000 < 0.5
