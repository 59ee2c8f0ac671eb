import math
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nbutils import CourseError
from nbutils.charlm import CharModel, gzip_bits, ngram_surprise, sample, surprise, to_bytes, to_text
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


@pytest.mark.parametrize("prompt", ["", "书", "🙂 a prompt longer than the context"])
def test_any_text_is_a_prompt_and_any_bytes_display(model, prompt):
    written = sample(model, prompt, 60)
    assert written.startswith(prompt) and "�" in written and len(written.encode()) >= len(prompt.encode()) + 60
    assert sample(model, prompt, 60) == written != sample(model, prompt, 60, seed=1)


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
