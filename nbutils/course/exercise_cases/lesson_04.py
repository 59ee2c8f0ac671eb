"""Lesson 04's cases: worked by hand, and drawn."""

from math import sqrt
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "token_accuracy": [
        Case(
            (tensor([[[0.0, 1, 0], [0, 1, 0], [1, 0, 0]]]), tensor([[1, 2, 0]])),
            0.5,
            {"Padding must not count as a right answer.": 2 / 3, "Divide by the number of real tokens.": 1 / 3},
        ),
        Case((tensor([[[0.0, 0, 1]], [[0, 1, 0]]]), tensor([[2], [1]])), 1),
        Case(
            (tensor([[[0.0, 1, 0], [0, 1, 0]], [[0, 0, 1], [0, 1, 0]]]), tensor([[1, 1], [1, 0]])),
            2 / 3,
            {"Pool the tokens of all the sentences.": 0.5},
        ),
    ],
    "inverse_sqrt_factor": [
        Case((0, 4), 0.25, {"Steps count from 0, so use step + 1.": 0, "Take the smaller of the two curves.": 2}),
        Case((3, 4), 1, {"Scale the fall so that the peak is 1.": 0.5}),
        Case((15, 4), 0.5, {"The fall follows a square root.": 0.25}),
    ],
    "clip_by_norm": [
        Case(
            ([tensor([3.0]), tensor([4.0])], 1.0),
            [[0.6], [0.8]],
            {"Use one norm over all the gradients, so that the direction is kept.": [[1], [1]]},
        ),
        Case(([tensor([0.3, 0.4])], 1.0), [[0.3, 0.4]], {"Leave a short gradient as it is.": [[0.6, 0.8]]}),
        Case(([tensor([0.0, -6.0])], 2.0), [[0, -2]]),
    ],
    "smoothed_loss": [
        Case(
            (tensor([[[0.0, 0, 1.0986], [5, 0, 0]]]), tensor([[2, 0]]), 0.3),
            0.7305,
            {
                "That is the loss with no smoothing.": 0.5108,
                "Leave the padding out.": 0.872,
                "Divide by the number of real tokens.": 0.3653,
                "The right token gets its part of the smoothing too.": 0.8404,
            },
        ),
        Case(
            (tensor([[[0.0, 0, 0, 0]], [[0, 0, 0, 0]]]), tensor([[1], [3]]), 0.1),
            1.3863,
            {"Take the mean over the tokens, not the sum.": 2.7726},
        ),
        Case((tensor([[[0.0, 1.0986]]]), tensor([[1]]), 0.0), 0.2877, {"Remember the minus sign.": -0.2877}),
    ],
}


def _predictions(draw: Draw) -> tuple[Tensor, Tensor]:
    """Logits with no ties, about half of them right, and the padded ids that were wanted."""
    vocabulary = draw.pick(6, (8, 30), 2000)
    wanted = draw.tokens(draw.pick(2, (3, 6), 2), draw.pick(3, (4, 9), 12), vocabulary)
    wanted[:, 0] = draw.integers(1, 3, len(wanted))  # <unk> and <eos> are real tokens
    lift = 7.0 * draw.integers(0, 1, *wanted.shape, 1)
    return draw.distinct(*wanted.shape, vocabulary).scatter_add(-1, wanted[..., None], lift), wanted


def _share_right(logits: Tensor, wanted: Tensor) -> float:
    places = zip(logits.max(dim=-1).indices.flatten().tolist(), wanted.flatten().tolist(), strict=True)
    return fmean(chosen == right for chosen, right in places if right != 0)


def _try_accuracy(draw: Draw, answer: Any) -> None:
    draw.call(answer, *_predictions(draw))


def _warm_then_root(step: int, warmup_steps: int) -> float:
    return (step + 1) / warmup_steps if step < warmup_steps else sqrt(warmup_steps / (step + 1))


def _try_schedule(draw: Draw, answer: Any) -> None:
    warmup = draw.pick((3, 9), (10, 400), 4000)
    for step in (draw.random.randrange(warmup), draw.random.randint(warmup, 25 * warmup)):
        draw.call(answer, step, warmup)


def _clipped_as_one(gradients: list[Tensor], limit: float) -> list[Tensor]:
    length = torch.cat([gradient.flatten() for gradient in gradients]).norm()
    return [gradient / length * limit for gradient in gradients] if length > limit else gradients


def _try_clipping(draw: Draw, answer: Any) -> None:
    width = draw.pick(2, (3, 6), 24)
    gradients = [draw.randn(*shape) for shape in [(width, width + 1), (width,)] * draw.pick(1, 2)]
    length = sqrt(sum(float(gradient.square().sum()) for gradient in gradients))
    draw.call(answer, gradients, round(length * [0.5, 0.9, 1.1][draw.number % 3], 2))


def _two_part_loss(logits: Tensor, wanted: Tensor, smoothing: float) -> Tensor:
    rows, ids = logits[wanted != 0], wanted[wanted != 0]
    aimed_at = (1 - smoothing) * rows[torch.arange(len(ids)), ids] + smoothing * rows.mean(dim=1)
    return (rows.logsumexp(dim=1) - aimed_at).mean()


def _try_smoothing(draw: Draw, answer: Any) -> None:
    draw.call(answer, *_predictions(draw), draw.random.choice([0.1, 0.2, 0.4]))


DRAWN = {
    "token_accuracy": Check(
        _share_right,
        _try_accuracy,
        {
            "Padding is where `wanted` is 0. A real token counts even if the model chose 0.": (
                "if right != 0",
                "if right != 0 and chosen != 0",
            )
        },
    ),
    "inverse_sqrt_factor": Check(
        _warm_then_root,
        _try_schedule,
        {"Use step + 1 in the fall too.": ("warmup_steps / (step + 1)", "warmup_steps / step")},
    ),
    "clip_by_norm": Check(
        _clipped_as_one,
        _try_clipping,
        {
            "Lengths do not add up: add the squares of all the numbers, and take one root.": (
                "torch.cat([gradient.flatten() for gradient in gradients]).norm()",
                "sum(gradient.norm() for gradient in gradients)",
            ),
            "The length is the root of the sum of the squares.": (".norm()", ".square().sum()"),
            "Scale the length to `limit`, not to 1.": (" * limit", ""),
        },
        forbidden=("clip_grad_norm_", "_clip_grads_with_norm_"),
    ),
    "smoothed_loss": Check(
        _two_part_loss,
        _try_smoothing,
        {"Spread the smoothing over the whole vocabulary, <pad> included.": ("rows.mean(", "rows[:, 1:].mean(")},
        forbidden=("cross_entropy", "cross_entropy_loss", "CrossEntropyLoss", "linear_cross_entropy"),
    ),
}
