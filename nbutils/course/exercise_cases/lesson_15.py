"""Lesson 15's cases: worked by hand, and drawn."""

import cmath
import math
from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

_QUERY, _KEY = tensor([2.0, 0.0]), tensor([0.0, 2.0])
_LOGITS = tensor([[1.0, 1], [1, 3], [1, 7], [1, 15]]).log()  # token 1 gets 1/2, 3/4, 7/8 and 15/16

CASES = {
    "score_at_distance": [
        Case(
            (_QUERY, _KEY, 1, math.pi / 6),
            2,
            {
                "The query is the later token, so it has turned further, anticlockwise.": -2,
                "Turn only one of the two: turning both alike changes nothing.": 0,
            },
        ),
        Case((_QUERY, _KEY, 3, math.pi / 6), 4, {"The angle is the distance times the rate.": 2}),
        Case((tensor([1.0, 2.0]), tensor([3.0, 4.0]), 2, math.pi / 2), -11),
    ],
    "pool_heads": [
        Case(
            (tensor([[1.0], [3.0], [10.0], [20.0]]), 4, 2),
            [[2], [15]],
            {
                "A group is made of neighbours: heads 0 and 1, then heads 2 and 3.": [[5.5], [11.5]],
                "Take the mean of a group, not its sum.": [[4], [30]],
            },
        ),
        Case(
            (tensor([[1.0, 0], [2, 0], [5, 2], [8, 4]]), 2, 1),
            [[3, 1], [5, 2]],
            {"Average across the heads, and not across the rows of one head.": [[1.5, 0], [6.5, 3]]},
        ),
        Case((tensor([[1.0, 2], [3, 4]]), 2, 2), [[1, 2], [3, 4]]),
    ],
    "tokens_that_fit": [
        Case((1_000_000, 1, 30, 3, 64, 4), 21, {"A token has a key and a value.": 43, "Round down.": 22}),
        Case((960, 3, 2, 2, 4, 2), 5, {"Each user has a cache of their own.": 15}),
        Case((40 * 10**9, 16, 80, 8, 128, 2), 7629),
    ],
    "answer_loss": [
        Case(
            (_LOGITS, tensor([0, 1, 1, 1]), 2),
            0.2106,
            {
                "A position predicts the next token, not its own.": 0.099,
                "Leave the prompt's tokens out of the loss.": 0.3715,
                "The answer's first token counts too: the prompt's last position predicts it.": 0.1335,
                "Take the mean, not the sum.": 0.4212,
            },
        ),
        Case((_LOGITS, tensor([1, 1, 1, 0]), 3), 2.0794),
        Case((torch.zeros(3, 4), tensor([3, 0, 2]), 1), 1.3863),
    ],
}


def _score(query: Tensor, key: Tensor, distance: int, rate: float) -> float:
    return (complex(*query.tolist()) * cmath.exp(1j * distance * rate) * complex(*key.tolist()).conjugate()).real


def _try_score(draw: Draw, answer: Any) -> None:
    rate = round(draw.random.uniform(0.1, 1), 2)
    draw.call(answer, draw.randn(2), draw.randn(2), draw.pick((1, 4), (0, 20), (30, 60)), rate)


def _pooled(weight: Tensor, heads: int, kv_heads: int) -> Tensor:
    return torch.cat([torch.stack(group.chunk(heads // kv_heads)).mean(dim=0) for group in weight.chunk(kv_heads)])


def _try_pooling(draw: Draw, answer: Any) -> None:
    kv_heads, group, d_k = draw.pick((1, 2), (2, 4), 3), draw.pick(2, (1, 4), 3), draw.pick((1, 2), (3, 8), 16)
    draw.call(answer, draw.randn(kv_heads * group * d_k, draw.pick(2, (3, 9), 48)), kv_heads * group, kv_heads)


def _fitting(memory: int, *sizes: int) -> int:
    return memory // math.prod(sizes) // 2


def _try_fitting(draw: Draw, answer: Any) -> None:
    sizes = [draw.pick((2, 4), (1, 12), (8, 64)) for _ in range(4)] + [draw.random.choice([1, 2, 4])]
    draw.call(answer, draw.random.randint(math.prod(sizes), 200 * math.prod(sizes)), *sizes)


def _loss_of_answer(logits: Tensor, ids: Tensor, prompt_length: int) -> Tensor:
    costs = [logits[t - 1].logsumexp(dim=0) - logits[t - 1, ids[t]] for t in range(prompt_length, len(ids))]
    return torch.stack(costs).mean()


def _try_answer(draw: Draw, answer: Any) -> None:
    length, vocabulary = draw.pick((3, 5), (6, 20), 60), draw.pick((2, 4), (5, 30), 256)
    ids = draw.integers(0, vocabulary - 1, length)
    draw.call(answer, draw.randn(length, vocabulary), ids, draw.random.randint(1, length - 1))


DRAWN = {
    "score_at_distance": Check(_score, _try_score),
    "pool_heads": Check(_pooled, _try_pooling),
    "tokens_that_fit": Check(_fitting, _try_fitting),
    "answer_loss": Check(_loss_of_answer, _try_answer),
}
