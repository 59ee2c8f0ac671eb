import math
from dataclasses import replace
from itertools import product

import pytest
import torch

from nbutils import CourseError
from nbutils.charlm import Auxiliary, CharModel, char_loss, predictions_asked, recipe_for, to_bytes
from nbutils.charlm.loss import contributing_layers
from nbutils.charlm.sprint import SPRINT, NearCharModel, recency_penalty
from nbutils.transformer import TransformerSettings

SETTINGS = TransformerSettings(width=16, heads=2, feed_forward=24, encoder_layers=4, max_length=6)
WINDOW = to_bytes("abcdefgh")[None]
each_switch = pytest.mark.parametrize("auxiliary", [Auxiliary(*on) for on in product([True, False], repeat=3)], ids=str)


@pytest.fixture
def model():
    return CharModel(SETTINGS).eval()


@pytest.mark.parametrize(("layers", "published"), [(None, 44), (64, 235)])
def test_the_papers_parameter_counts(layers, published):
    with torch.device("meta"):
        parameters = list(CharModel(recipe_for("paper", layers).model).parameters())
    assert all(parameter.is_meta for parameter in parameters)
    assert round(sum(parameter.numel() for parameter in parameters) / 1e6) == published


@pytest.mark.parametrize("norm", ["pre", "post"])
@each_switch
def test_no_prediction_of_any_loss_sees_the_future(norm, auxiliary):
    model, logits = CharModel(replace(SETTINGS, norm=norm)).eval(), []
    for classifier in model.classifiers:
        classifier.register_forward_hook(lambda module, inputs, output: logits.append(output[0]))

    def predictions(window):
        logits.clear()
        char_loss(model, window, 0.0, auxiliary)
        return torch.stack(logits)  # [classifier, position, 256]

    before = predictions(WINDOW)
    for place in range(8):
        moved = (predictions(WINDOW.index_fill(1, torch.tensor(place), 0)) != before).any(dim=-1)
        assert (moved == (torch.arange(6) >= place)).all()


@each_switch
def test_each_loss_asks_for_the_right_bytes(model, auxiliary):
    wanted = {1: list(b"bcdefg"), 2: list(b"cdefgh")}
    assert predictions_asked(model, lambda: char_loss(model, WINDOW, 0.0, auxiliary)) == {
        (layer, ahead): wanted[ahead] if auxiliary.positions else [None] * 5 + wanted[ahead][-1:]
        for layer in ([1, 2, 3, 4] if auxiliary.layers else [4])
        for ahead in ([1, 2] if auxiliary.targets else [1])
    }


@pytest.mark.parametrize(("progress", "first"), [(0, 1), (0.124, 1), (0.125, 2), (0.3, 3), (0.375, 4), (0.99, 4)])
def test_a_classifier_gets_no_gradient_after_its_cut_off_but_its_layer_does(model, progress, first):
    char_loss(model, WINDOW, progress, Auxiliary()).backward()
    assert [c.weight.grad is not None for c in model.classifiers] == [n // 2 + 1 >= first for n in range(8)]
    assert all(table.any() for table in model.positions.grad)


def test_only_the_last_layer_is_left_at_half_way():
    assert contributing_layers(64, 0.49) == [63, 64] and contributing_layers(64, 0.5) == [64]
    assert contributing_layers(1, 0.0) == contributing_layers(1, 0.9) == [1]


def test_the_summed_loss_worked_by_hand():
    """Each classifier gives "a" a fixed chance, and shares the rest among the other 255 bytes."""
    model = CharModel(replace(SETTINGS, encoder_layers=2))
    with torch.no_grad():
        for classifier, chance in zip(model.classifiers, [1 / 2, 1 / 4, 1 / 8, 1 / 16], strict=True):
            classifier.weight.zero_()
            classifier.bias.fill_(math.log((1 - chance) / 255))
            classifier.bias[ord("a")] = math.log(chance)

    def bits(text, progress, **switches):
        return char_loss(model, to_bytes(text)[None], progress, Auxiliary(**switches)).item() / math.log(2)

    assert bits("xaaa", 0.0) == pytest.approx((1 + 0.5 * 2) + (3 + 0.5 * 4))
    assert bits("xaaa", 0.25) == bits("xaaa", 0.0, layers=False) == pytest.approx(3 + 0.5 * 4)
    assert bits("xaaa", 0.0, targets=False) == pytest.approx(1 + 3)
    assert bits("xxaa", 0.0, positions=False) == pytest.approx(7)
    assert bits("xxaa", 0.0) == pytest.approx(7 + (math.log2(510) - 1) / 2 + (math.log2(255 * 8 / 7) - 3) / 2)


def test_inference_uses_the_last_layers_next_byte_classifier_alone(model):
    model(WINDOW[:, :6]).sum().backward()
    assert [n for n, classifier in enumerate(model.classifiers) if classifier.weight.grad is not None] == [6]


def test_a_deep_post_norm_stack_does_not_drown_its_input_in_positions():
    model = CharModel(replace(SETTINGS, width=64, encoder_layers=12)).eval()
    last = model.states(torch.randint(256, (32, 6)))[-1]
    assert last.std(dim=0).mean() > 0.1


def test_an_input_past_the_context_is_refused(model):
    with pytest.raises(CourseError, match="8 bytes, but this model's context is 6"):
        model(WINDOW)


def test_the_recency_hint_favours_near_bytes_and_hides_the_future():
    assert recency_penalty(4, 3)[:, 3].tolist() == [[4, 2, 0, 2], [2, 0, 2, 4], [0.75, 0.5, 0.25, 0]]
    model, text = NearCharModel(SPRINT.model).eval(), torch.randint(256, (2, 12))
    torch.testing.assert_close(model(text)[:, :5], model(text[:, :5]))
