from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from nbutils import CourseError
from nbutils.lab import Lab, Trial, budget, train_on_budget
from nbutils.translation import Seq2Seq, recipe_for

TINY = Trial(**vars(recipe_for("quick"))).but(width=16, feed_forward=16, batch_size=8, merges=50, max_length=40)
FLOPS = 6e7


@pytest.fixture(scope="module")
def lab(small_corpus):
    return Lab(replace(small_corpus, train=small_corpus.train[:24], dev=small_corpus.dev[:2], test=None))


def test_the_run_keeps_what_it_could_pay_for_at_pytorchs_prices(lab, monkeypatch):
    prices, weights, rates, real_step = [], [], [], budget.train_step

    def step(model, batch, loss, optimizers, clip):
        with FlopCounterMode(display=False) as counter:
            result = real_step(model, batch, loss, optimizers, clip)
        prices.append(counter.get_total_flops())
        weights.append(model.output.weight.detach().clone())
        rates.append(optimizers[0].param_groups[0]["lr"])
        return result

    monkeypatch.setattr(budget, "train_step", step)
    translator, found = train_on_budget(lab, TINY.but(steps=1, max_epochs=1, warmup=0.0, cooldown=1.0), FLOPS)
    assert found["flops"] == sum(prices[:-1]) <= FLOPS < sum(prices) and found["steps"] == len(prices) - 1 > 3
    assert torch.equal(translator.model.output.weight, weights[-2]) and not torch.equal(*weights[-2:])
    assert rates == pytest.approx([0.01 * (1 - sum(prices[:step]) / FLOPS) for step in range(len(prices))])


def test_a_changed_architecture_pays_for_its_extra_work(lab):
    def twice(*sizes):
        model = Seq2Seq(*sizes)
        model.decoder.layers.append(model.decoder.layers[0])  # with no further parameter
        return model

    stock, changed = (train_on_budget(lab, trial, FLOPS)[1] for trial in (TINY, TINY.but(build=twice)))
    assert changed["parameters"] == stock["parameters"] and changed["steps"] < stock["steps"]


def test_fused_kernels_are_not_free():
    x, lstm = torch.randn(2, 3, 5, 8), nn.LSTM(8, 4)
    with (attention := budget.Meter()).running():
        F.scaled_dot_product_attention(x, x, x)
    with (recurrence := budget.Meter()).running():
        lstm(x[0])
    assert attention.flops == 2 * 3 * 4 * 5 * 5 * 8 and recurrence.flops == 2 * 15 * (8 + 4) * 4 * 4
    assert torch.backends.mkldnn.enabled


def test_cheap_steps_end_at_the_limit_of_steps(lab, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 4)
    assert train_on_budget(lab, TINY, 1e12)[1]["steps"] == 4


@pytest.mark.parametrize(
    ("changes", "flops", "cause"),
    [
        ({"parent": "shipped"}, FLOPS, "no parent"),
        ({"dictionary_pairs": 0.5}, FLOPS, "only the training pairs"),
        ({"to": "zh"}, FLOPS, "into English"),
        ({"schedule": "stairs"}, FLOPS, "Unknown schedule"),
        ({}, 1000, "more than the whole budget"),
    ],
)
def test_a_broken_rule_is_named(lab, changes, flops, cause):
    with pytest.raises(CourseError, match=cause):
        train_on_budget(lab, TINY.but(**changes), flops)
