import signal
from dataclasses import asdict, replace
from itertools import pairwise

import pytest
import torch

from nbutils import CourseError
from nbutils.lab import (
    NO_CLIP,
    QUESTIONS,
    SMALL,
    Lab,
    ladder_trials,
    likeness_by_layer,
    on_two_processes,
    process_trials,
    recall_by_count,
    with_batch,
)
from nbutils.lab.probes import gradient_by_layer, source_gain
from nbutils.text import Batch, make_batches
from nbutils.translation import TEXTBOOK, Recipe, recipe_for, translation_loss

TINY = SMALL.but(width=16, steps=4, evaluations=2, merges=30)


@pytest.fixture
def lab(small_corpus):
    return Lab(replace(small_corpus, dev=small_corpus.dev[:8], test=None))  # reading the test part would raise


def prepared(lab, trial):
    translator, examples = lab.prepare(trial)
    return translator.model.eval(), make_batches(examples, 8)[0]


def test_but_finds_each_setting_in_its_own_part():
    changed = TEXTBOOK.but(width=8, clip=2.0, batch_size=3)
    model, training = replace(TEXTBOOK.model, width=8), replace(TEXTBOOK.training, clip=2.0)
    assert changed == replace(TEXTBOOK, model=model, training=training, batch_size=3)
    with pytest.raises(CourseError, match="no setting 'widht'.*width"):
        TEXTBOOK.but(widht=8)


@pytest.mark.parametrize("change", [{"schedule": "wavy"}, {"curves": ("joy",)}, {"values": "nowhere"}])
def test_a_bad_choice_is_named(lab, change):
    with pytest.raises(CourseError, match="'(wavy|joy|nowhere)': choose"):
        lab.run(TINY.but(**change))


def test_measuring_does_not_change_the_run(lab):
    noisy = TINY.but(dropout=0.1)
    watched = lab.run(noisy.but(curves=("train_loss", "bleu", "source_gain", "gradients"), translate=True))
    assert (
        watched["curves"]["dev_loss"] == lab.run(noisy)["curves"]["dev_loss"] != lab.run(noisy, 1)["curves"]["dev_loss"]
    )
    assert watched["steps"] == [2, 4] and {len(curve) for curve in watched["curves"].values()} == {2}


def test_a_plain_recipe_runs_as_its_trial_does(lab):
    recipe = Recipe(**{name: getattr(TINY, name) for name in vars(TEXTBOOK)})
    assert lab.run(recipe)["curves"] == lab.run(TINY)["curves"]


def test_nan_is_a_result_and_the_next_trial_runs(lab):
    lost = lab.run(TINY.but(optimizer="momentum", learning_rate=1e30, clip=NO_CLIP))
    assert lost["dev_loss"] is None and 1 <= lost["nan_at"] <= 4
    assert lab.run(TINY)["dev_loss"] > 0


def test_an_interrupt_ends_the_sweep(lab):
    lab.watch = lambda history: signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        lab.run(TINY)


def test_another_batch_size_reads_as_many_pairs():
    assert [with_batch(SMALL.but(steps=40), size).training.steps for size in (8, 32, 128)] == [160, 40, 10]


def test_the_ladder_runs_from_the_textbook_to_the_course():
    def recipe(trial):
        return {name: asdict(trial.but(steps=1, evaluations=1))[name] for name in asdict(TEXTBOOK)}

    rungs = list(ladder_trials().values())
    assert (recipe(rungs[0]), recipe(rungs[-1])) == (recipe(TEXTBOOK), recipe(recipe_for("laptop")))
    assert all(lower != upper for lower, upper in pairwise(rungs))


def test_gradient_by_layer_is_autograds(lab):
    model, batch = prepared(lab, TINY)
    found = gradient_by_layer(model, batch)
    for layer, length in zip([*model.encoder.layers, *model.decoder.layers], found, strict=True):
        gradients = torch.autograd.grad(translation_loss(model, batch), list(layer.parameters()))
        assert length == pytest.approx(torch.cat([g.flatten() for g in gradients]).norm().item(), rel=1e-4)


def test_likeness_is_one_after_a_layer_that_forgets_its_input(lab):
    model, batch = prepared(lab, TINY)
    norm = model.decoder.layers[1].residuals[2].norm
    norm.weight.data.zero_(), norm.bias.data.fill_(1)
    first, second = likeness_by_layer(model, batch)
    assert first < 0.99 and second == pytest.approx(1)


@pytest.mark.parametrize(("values", "reads", "leaks"), [("encoder", 1, 0), ("own", 0, 0), ("by position", 1, 1)])
def test_values_from_the_decoder_lose_the_source_or_leak_the_future(lab, values, reads, leaks):
    model, (source, target) = prepared(lab, TINY.but(values=values))
    other = target.clone()
    other[:, 1:] = 5
    assert (abs(source_gain(model, [Batch(source, target)])) > 1e-5) == reads
    assert ((model(source, target) - model(source, other))[:, 0].abs().max() > 1e-5) == leaks


def test_recall_by_hand():
    training = ["The cat.", "The dog and the dog."]
    found = recall_by_count(["The dog, a cat!", "A yak."], ["The cat and the emu.", "Dog"], training)
    assert found == {"never": 0, "once": 50, "2 to 9": pytest.approx(200 / 3)}


def test_two_processes_with_half_a_batch_each_match_one(lab):
    found = on_two_processes(lab.corpus, process_trials(TINY))
    assert [(result["processes"], result["steps"][-1]) for result in found.values()] == [(2, 2), (2, 2), (2, 4)]
    assert found["half a batch each"]["dev_loss"] == pytest.approx(lab.run(TINY)["dev_loss"], abs=2e-3)


def test_six_post_norm_layers_lose_their_gradient_and_pre_norm_keeps_it(tatoeba):
    lab = Lab(replace(tatoeba, train=tatoeba.sample(2000), dev=tatoeba.dev[:32]))
    trials = [QUESTIONS["depth"][name].but(steps=50, evaluations=1) for name in ("6 layers", "6, pre-norm")]
    post, pre = (lab.run(trial, 0) for trial in trials)
    assert 30 * min(post["curves"]["gradients"][-1]) < min(pre["curves"]["gradients"][-1])
    assert pre["dev_loss"] < post["dev_loss"] - 0.2
