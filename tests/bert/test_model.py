import math
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from nbutils import CourseError
from nbutils.bert import (
    BASE,
    IGNORE,
    LARGE,
    Bert,
    BertBatch,
    BertSettings,
    fill_blanks,
    pretraining_scores,
)
from nbutils.bert.loss import pretraining_losses
from nbutils.bert.model import shared_tokens
from nbutils.transformer import distance_penalty

TINY = BertSettings(width=16, heads=4, feed_forward=24, encoder_layers=2)
HINTED = replace(TINY, norm="pre", near_hint=True, shared_hint=True)
BATCH = BertBatch(
    tokens=torch.tensor([[2, 4, 7, 3, 7, 4, 3], [2, 9, 3, 4, 3, 0, 0]]),
    segments=torch.tensor([[0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0, 0]]),
    targets=torch.tensor([[IGNORE, 5, IGNORE, IGNORE, IGNORE, 6, IGNORE], [IGNORE, 9, IGNORE, 5, *[IGNORE] * 3]]),
    labels=torch.tensor([0, 1]),
)


@pytest.mark.parametrize(("settings", "published"), [(BASE, 109_482_240), (LARGE, 335_141_888)])
def test_the_released_parameter_counts(settings, published):
    with torch.device("meta"):
        parameters = Bert(30_522, settings).named_parameters()
    assert sum(parameter.numel() for name, parameter in parameters if "_head." not in name) == published


@pytest.mark.parametrize("settings", [TINY, HINTED])
def test_padding_changes_neither_loss(settings):
    model = Bert(10, settings).eval()
    parts = [F.pad(part, (0, 5), value=value) for part, value in zip(BATCH, (0, 0, IGNORE), strict=False)]
    torch.testing.assert_close(
        pretraining_losses(model, BertBatch(*parts, BATCH.labels)), pretraining_losses(model, BATCH)
    )


def test_losses_and_scores_worked_by_hand():
    """The heads ignore their input: token 5 gets 1/2, 6 gets 1/4 and the other eight 1/32; "follows" gets 3/4."""
    model = Bert(10, TINY)
    with torch.no_grad():
        model.embedding.tokens.weight.zero_()
        model.word_head.bias.copy_(torch.tensor([1.0] * 5 + [16, 8] + [1] * 3).log())
        model.sentence_head.weight.zero_()
        model.sentence_head.bias.copy_(torch.tensor([3.0, 1]).log())
    sentence_loss = (math.log(4 / 3) + math.log(4)) / 2
    losses = [loss.item() for loss in pretraining_losses(model, BATCH)]
    assert losses == pytest.approx([(1 + 2 + 5 + 1) / 4 * math.log(2), sentence_loss])
    assert pretraining_scores(model, [BATCH], mask_id=4) == pytest.approx(  # the unchanged 9 is not scored
        {
            "mask_loss": 4 / 3 * math.log(2),
            "next_sentence_loss": sentence_loss,
            "mask_accuracy": 200 / 3,
            "next_sentence_accuracy": 50,
        }
    )


@pytest.mark.parametrize("label", [0, 1])
def test_both_next_sentence_classes_give_gradient(label):
    model = Bert(10, TINY)
    pretraining_losses(model, BATCH._replace(labels=torch.tensor([label, label])))[1].backward()
    assert model.sentence_head.bias.grad[label] < -0.1 and model.embedding.segments.weight.grad.any(dim=1).all()


def test_a_batch_with_no_chosen_token_has_no_word_loss():
    nothing_asked = BATCH._replace(targets=torch.full_like(BATCH.targets, IGNORE))
    assert pretraining_losses(Bert(10, TINY), nothing_asked)[0] == 0


def test_the_hints_point_where_they_say():
    penalty = distance_penalty(9, 4)
    assert penalty[:3, 4].argmax(dim=-1).tolist() == [3, 5, 4] and not penalty[3].any() and not penalty[:, 0].any()
    assert shared_tokens(BATCH.tokens, BATCH.segments).nonzero().tolist() == [[0, 2], [0, 4]]  # not [MASK] or [SEP]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_soft_mask_works_in_half_precision(dtype):
    model = Bert(10, HINTED).eval()
    wanted = model(*BATCH[:2])
    torch.testing.assert_close(model.to(dtype)(*BATCH[:2]).float(), wanted, atol=0.1, rtol=0)


def test_blanks_at_and_past_the_limit(numbers):
    model = Bert(len(numbers), TINY)
    assert [len(blank) for blank in fill_blanks(model, numbers, "7 " * 508 + "[MASK][MASK]", top=3)] == [3, 3]
    with pytest.raises(CourseError, match="513 tokens, but this model's limit is 512"):
        fill_blanks(model, numbers, "7 " * 510 + "[MASK]")
    with pytest.raises(CourseError, match=r"Write \[MASK\]"):
        fill_blanks(model, numbers, "")
