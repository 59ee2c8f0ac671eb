import math

import pytest
import torch
import torch.nn.functional as F

from nbutils.text import UNK, Batch, pad
from nbutils.transformer import TransformerSettings
from nbutils.translation import TEXTBOOK, Seq2Seq, corpus_loss, new_translator, train_translator, translation_loss
from nbutils.translation.loss import drop_tokens

SOURCES, TARGETS = [[2, 5, 6, 7, 3], [2, 8, 3]], [[2, 4, 3], [2, 9, 5, 6, 3]]
BATCH = Batch(pad(SOURCES), pad(TARGETS))


@pytest.fixture(params=["pre", "post"])
def model(request):
    return Seq2Seq(10, 10, TransformerSettings(width=16, heads=2, feed_forward=16, norm=request.param)).eval()


def test_extra_padding_changes_no_real_position(model):
    padded = Batch(*(F.pad(side, (0, 4)) for side in BATCH))
    real = BATCH.target != 0
    torch.testing.assert_close(model(*padded)[:, :5][real], model(*BATCH)[real])
    torch.testing.assert_close(translation_loss(model, padded, 0.1), translation_loss(model, BATCH, 0.1))


def test_a_token_changes_only_its_own_and_later_predictions(model):
    changed = BATCH.target.clone()
    changed[1, 2] = 7
    moved = (model(BATCH.source, changed) - model(*BATCH))[1].abs().amax(dim=-1) > 1e-6
    assert moved.tolist() == [False, False, True, True, True]


def test_the_loss_is_the_mean_surprise_token_by_token(model):
    surprises = [
        -model(pad([source]), pad([target[:t]]))[0, -1].log_softmax(dim=-1)[target[t]].item()
        for source, target in zip(SOURCES, TARGETS, strict=True)
        for t in range(1, len(target))
    ]
    singles = [Batch(pad([s]), pad([t])) for s, t in zip(SOURCES, TARGETS, strict=True)]
    wanted = pytest.approx(sum(surprises) / len(surprises), abs=1e-5)
    assert translation_loss(model, BATCH).item() == wanted
    assert corpus_loss(model.train(), singles) == wanted


def test_token_dropout_spares_the_special_tokens():
    dropped = drop_tokens(torch.tensor([2, 7, 3, 0]).repeat(4000, 1), 0.25)
    assert (dropped[:, [0, 2, 3]] == torch.tensor([2, 3, 0])).all()
    assert (dropped[:, 1] == UNK).float().mean() == pytest.approx(0.25, abs=0.03)


def test_the_textbook_model_has_the_size_that_pytorch_seq2seq_reports():
    with torch.device("meta"):
        model = Seq2Seq(7853, 5893, TEXTBOOK.model)  # its Multi30k vocabularies
    assert round(sum(parameter.numel() for parameter in model.parameters()) / 1e6, 1) == 9.0


def test_training_learns_in_the_other_direction_too(small_corpus, small_recipe):
    recipe = small_recipe.adjusted(steps=60)
    translator = new_translator(small_corpus, recipe, to="zh")
    history = train_translator(translator, small_corpus, recipe)
    assert translator.target.language == "zh"
    assert history.dev_losses[-1] < math.log(len(translator.target)) - 1
