import signal
from collections import Counter
from dataclasses import replace

import pytest
import torch

from nbutils import CourseError
from nbutils.corpora import Corpus, Pair
from nbutils.lab import Lab, Trial
from nbutils.low_resource import few_pairs, follow, new_learner, training
from nbutils.low_resource.data import back_translate, both_ways, denoising
from nbutils.low_resource.recipes import BACK_TRANSLATED
from nbutils.text import EOS, SOS, UNK
from nbutils.training.experiments import rounded
from nbutils.translation import TEXTBOOK, Translator, shipped_checkpoint

TINY = BACK_TRANSLATED.but(width=16, steps=2, denoising_steps=2, back_translation_steps=2, evaluations=1, merges=30)


@pytest.fixture
def few(small_corpus):
    return few_pairs(replace(small_corpus, train=small_corpus.train[:120], dev=small_corpus.dev[:6]), 60)


def test_no_lone_sentence_is_held_out_kept_or_paired_with_another(tatoeba):
    few = few_pairs(tatoeba, 3000)
    english, chinese = set(few.english), set(few.chinese)
    assert len(few.corpus.train) == 3000 and min(len(english), len(chinese)) > 9000
    assert (english | chinese).isdisjoint(
        text for pair in few.corpus.train + tatoeba.dev + tatoeba.test for text in pair
    )
    assert not [pair for pair in tatoeba.train if pair.en in english and pair.zh in chinese]


def test_a_smaller_sample_is_part_of_a_larger():
    corpus = Corpus("", "", "", [Pair(f"句{n}", f"s{n}") for n in range(50)], [], [])
    assert few_pairs(corpus, 5).corpus.train == few_pairs(corpus, 20).corpus.train[:5] != corpus.train[:5]
    assert all(few.english == few.chinese == [] for few in (few_pairs(corpus, None), few_pairs(corpus, 99)))


def test_no_stage_learns_anything_from_dev_or_test(few):
    other = replace(few, corpus=replace(few.corpus, dev=[Pair("鲸。", "Whales.")], test=None))
    torch.testing.assert_close(*(follow(TINY, data)[0].model.state_dict() for data in (few, other)), atol=0, rtol=0)


def test_each_stage_gets_its_own_examples(few, monkeypatch):
    counts = []
    monkeypatch.setattr(
        training, "train_translator", lambda *_, examples, **__: counts.append(len(examples)) or training.History(0)
    )
    follow(TINY.but(max_length=512), few)  # room for what an untrained model writes
    assert counts == [len(few.english) + len(few.chinese), 2 * 60, 2 * 60 + len(few.english)]
    with pytest.raises(CourseError, match="both_ways"):
        follow(TINY.but(both_ways=False), few)


def test_the_lab_runs_a_plan_as_follow_does_beside_its_trials(few, small_corpus):
    lab = Lab(replace(few.corpus, train=small_corpus.train[:120]))
    lab.run(Trial(**{name: getattr(TINY, name) for name in vars(TEXTBOOK)}, pairs=60))  # the same tokens, other ids
    assert lab.run(TINY.but(pairs=60)) == rounded({"pairs": 60} | follow(TINY, few)[1])
    assert lab.run(TINY.but(pairs=60, denoising_steps=0, optimizer="momentum", learning_rate=1e30, steps=4))["nan_at"]


def test_an_interrupt_ends_a_plan_and_not_only_its_stage(few):
    lab, seen = Lab(few.corpus), []
    lab.watch = lambda history: seen.append(history.step) or signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        lab.run(TINY.but(pairs=30))
    assert seen == [1]


def test_sharing_a_vocabulary_cuts_text_as_before(few):
    shared, apart = new_learner(few, TINY), new_learner(few, TINY.but(both_ways=False, denoising_steps=0))
    assert shared.model.encoder.embedding.tokens.weight is shared.model.output.weight
    for pair in few.corpus.train:
        assert (shared.source.split(pair.zh), shared.target.split(pair.en)) == (
            apart.source.split(pair.zh),
            apart.target.split(pair.en),
        )
        assert shared.target.decode(shared.target.encode(pair.en)) == apart.target.decode(apart.target.encode(pair.en))


def test_both_ways_by_hand():
    assert both_ways([([1], [2, 3])]) == [([1], [2, 3]), ([2, 3], [1])]


def test_back_translation_keeps_the_real_text_as_the_target_and_leaves_out_what_is_too_long():
    backward = Translator.load(shipped_checkpoint("zh"))
    ((source, target),) = back_translate(backward, ["I know Tom.", "go " * 200])
    assert (backward.target.decode(source), backward.source.decode(target)) == ("我认识汤姆。", "I know Tom.")
    assert (source[0], source[-1]) == (SOS, EOS)


def test_denoising_hides_three_in_ten_and_moves_nothing_far():
    class Numbers:
        def encode(self, text):
            return [SOS, *range(10, 40), EOS]

    examples = denoising(Numbers(), [""] * 200)
    assert all(target == Numbers().encode("") and (source[0], source[-1]) == (SOS, EOS) for source, target in examples)
    tokens = [(place, token) for source, _ in examples for place, token in enumerate(source[1:-1], start=10)]
    assert Counter(token for _, token in tokens)[UNK] / len(tokens) == pytest.approx(0.3, abs=0.02)
    assert max(abs(place - token) for place, token in tokens if token != UNK) == 3
