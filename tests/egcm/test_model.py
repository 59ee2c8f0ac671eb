import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nbutils.egcm import stack
from nbutils.egcm.data import guided_masks, mask_range, mask_separate
from nbutils.egcm.inference import mask_predict
from nbutils.egcm.loss import confusion_loss, egcm_loss

MASK = 4


@pytest.fixture
def batch(material):
    return stack([material.readings[pair.written] for pair in material.dev[:8]])


def logits_for(model, batch, gam):
    masked = model.head.places[batch.tokens] >= 0
    return model(batch.tokens.masked_fill(masked, MASK), masked, model.encode(batch, gam))


def test_encoder_ef_gives_no_weight_to_a_key_that_is_not_a_suspect(corrector, batch):
    gam, weights = torch.ones_like(batch.tokens), []
    gam[:, [2, 4, -1]] = 0  # the last is padding in all but the longest rows
    attention = corrector.model.layers["focused"][0].self_attention
    attention.register_forward_hook(lambda module, inputs, output: weights.append(output[1]))
    corrector.model.encode(batch, gam)
    assert (batch.tokens == 0).any()
    assert torch.equal(weights[0].sum(dim=(1, 2)) > 0, (gam == 0) & (batch.tokens != 0))


@pytest.mark.parametrize("value", [0, 1], ids=["all suspects", "no suspect"])
def test_the_extreme_gams_give_finite_scores_and_gradients(corrector, batch, value):
    logits = logits_for(corrector.model, batch, torch.full_like(batch.tokens, value))
    logits.logsumexp(dim=1).sum().backward()
    assert logits.isfinite().all()
    assert all(weight.grad.isfinite().all() for weight in corrector.model.parameters() if weight.requires_grad)


def test_padding_changes_no_score(corrector, material, batch):
    singles = [stack([material.readings[pair.written]]) for pair in material.dev[:8]]
    together, *alone = (logits_for(corrector.model, each, corrector.guidance(each)[0]) for each in [batch, *singles])
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=1e-4)


def test_the_decoder_sees_later_places_and_both_memories(corrector, batch):
    model, masked = (
        corrector.model,
        torch.zeros_like(batch.tokens, dtype=torch.bool).index_fill(1, torch.tensor(1), True),
    )
    memory = model.encode(batch, corrector.guidance(batch)[0])
    elsewhere = torch.randn_like(memory.plain) * ~masked[..., None]
    usual = model(batch.tokens, masked, memory)
    for draft, other in [
        (batch.tokens.index_fill(1, torch.tensor(3), MASK), memory),
        (batch.tokens, memory._replace(plain=memory.plain + elsewhere)),
        (batch.tokens, memory._replace(focused=memory.focused + elsewhere)),
    ]:
        assert not torch.allclose(model(draft, masked, other), usual, atol=1e-5)


def test_the_confusion_loss_by_hand():
    log_probs, targets = torch.tensor([[-1.0, -2, -6, -9]] * 2), torch.tensor([0, 0])
    rivals = torch.tensor([[False, True, True, False], [False] * 4])
    assert confusion_loss(log_probs, targets, rivals).tolist() == pytest.approx([1 / 4, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("loss", "rises"),
    [
        (lambda *given: egcm_loss(*given, gamma=0), True),
        (lambda *given: egcm_loss(*given, gamma=2) - egcm_loss(*given, gamma=0), True),
        (lambda *given: egcm_loss(*given, gamma=-2) - egcm_loss(*given, gamma=0), False),
    ],
    ids=["nll", "confusion loss", "its printed sign"],
)
def test_a_gradient_step_raises_the_right_character(loss, rises):
    logits, targets = torch.randn(20, 30, requires_grad=True), torch.zeros(20, dtype=torch.long)
    loss(logits, targets, (torch.arange(30) % 4 == 1).expand(20, -1)).backward()
    change = (logits - logits.grad).softmax(dim=1)[:, 0] - logits.softmax(dim=1)[:, 0]
    assert (change > 0).all() if rises else (change < 0).all()


def test_no_mask_at_all_is_no_loss():
    assert egcm_loss(torch.zeros(0, 5), torch.zeros(0, dtype=torch.long), torch.zeros(0, 5, dtype=torch.bool), 2) == 0


def test_training_masks_have_their_rate_and_shape():
    maskable = torch.ones(400, 100, dtype=torch.bool).index_fill(1, torch.tensor(0), False)
    gam = (torch.rand(400, 100) < 0.7).long()
    single, runs, guided = mask_separate(maskable, 0.1), mask_range(maskable, 0.1), guided_masks(maskable, gam)
    assert not (single | runs | guided)[:, 0].any() and not guided[gam == 1].any()
    assert [float(masked.float().mean()) for masked in (single, runs)] == pytest.approx([0.1, 0.1], abs=0.01)
    assert not (runs[:, 2:-1] & ~runs[:, 1:-2] & ~runs[:, 3:]).any()  # none stands alone
    assert 0.4 < float((guided == maskable & (gam == 0)).all(dim=1).float().mean()) < 0.6


@given(st.lists(st.lists(st.booleans(), min_size=12, max_size=12), min_size=1, max_size=3), st.integers(1, 5))
def test_mask_predict_follows_the_schedule_and_changes_only_suspects(suspects, passes):
    suspects = torch.tensor(suspects)

    def guess(draft, masked):
        assert torch.equal(draft == MASK, masked)
        return torch.full([int(masked.sum())], 9), -torch.rand(int(masked.sum()))

    steps = list(mask_predict(guess, torch.where(suspects, MASK, 7), MASK, passes))
    assert len(steps) == passes
    for done, (masked, draft) in enumerate(steps):
        assert masked.sum(dim=1).tolist() == [int(sum(row) * (passes - done) / passes) for row in suspects.tolist()]
        assert torch.equal(draft, torch.where(suspects, 9, 7))


def test_the_least_confident_are_masked_again():
    confidence = torch.tensor([[0, -0.1, -3, -0.5, -2, -0.2, -1]])
    steps = mask_predict(
        lambda _, masked: (torch.tensor(9), confidence[masked]), torch.tensor([[7] + [MASK] * 6]), MASK
    )
    assert [masked[0].nonzero()[:, 0].tolist() for masked, _ in steps] == [[1, 2, 3, 4, 5, 6], [2, 3, 4, 6], [2, 4]]
