import pytest
import torch
from torch import nn

from nbutils.training import TrainingSettings
from nbutils.training.muon import Muon
from nbutils.training.schedules import cosine_decay, exponential_decay, rate_factor
from nbutils.training.step import make_optimizers, train_step


def test_muon_follows_pytorchs():
    starts = [torch.randn(shape) for shape in ((16, 32), (16, 32), (48, 16))]
    ours, theirs = ([nn.Parameter(start.clone()) for start in starts] for _ in range(2))
    optimizers = Muon(ours, 0.01, 0.1), torch.optim.Muon(theirs, 0.01, 0.1, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for start, one, other in zip(starts, ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * (other - start).norm()  # PyTorch's works in bfloat16


def test_a_dead_rows_momentum_reaches_zero_without_becoming_subnormal():
    matrix = nn.Parameter(torch.ones(2, 2))
    muon, matrix.grad = Muon([matrix], 0.01), torch.ones(2, 2)
    for _ in range(300):
        muon.step()
        matrix.grad[0] = 0
    assert muon.state[matrix]["average"][0].tolist() == [0, 0]


@pytest.mark.parametrize("name", ["adam", "muon"])
def test_every_parameter_has_one_optimizer(shipped, name):
    optimizers = make_optimizers(shipped.model, TrainingSettings(steps=1, optimizer=name))
    owned = [id(p) for optimizer in optimizers for group in optimizer.param_groups for p in group["params"]]
    assert sorted(owned) == sorted(map(id, shipped.model.parameters()))


def test_schedule_by_hand():
    shaped, flat = TrainingSettings(steps=8, warmup=0.25, cooldown=0.5), TrainingSettings(steps=8)
    assert [rate_factor(step, shaped) for step in range(8)] == [0.5, 1, 1, 1, 1, 0.75, 0.5, 0.25]
    assert {rate_factor(step, flat) for step in range(8)} == {1}


def test_a_step_clips_and_forgets_the_last_gradient():
    model = nn.Linear(2, 1, bias=False)
    nn.init.zeros_(model.weight)
    optimizers = [torch.optim.SGD(model.parameters(), 1.0)]
    for batch in ([3.0, 4.0], [0.1, 0.0]):
        train_step(model, torch.tensor(batch), lambda model, x: model(x).sum(), optimizers, clip=1.0)
    assert model.weight[0].tolist() == pytest.approx([-0.7, -0.8], abs=1e-5)


def test_decays_by_hand():
    settings = TrainingSettings(steps=6, warmup=1 / 3)  # two steps up, and four down
    assert [exponential_decay(step, settings) for step in range(7)] == pytest.approx(
        [0.5, 1, 1, 0.31623, 0.1, 0.03162, 0.01], abs=1e-5
    )
    assert [cosine_decay(step, settings) for step in range(7)] == pytest.approx(
        [0.5, 1, 1, 0.85355, 0.5, 0.14645, 0], abs=1e-5
    )
    assert exponential_decay(0, TrainingSettings(steps=1)) == cosine_decay(0, TrainingSettings(steps=1)) == 1
