"""Lesson 06's cases: worked by hand, and drawn."""

from functools import reduce
from math import log2
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "attention_entropy": [
        Case(
            (tensor([[0.5, 0.5], [0.25, 0.75]]),),
            [1, 0.8113],
            {"Use log2, for bits.": [0.6931, 0.5623], "Remember the minus sign.": [-1, -0.8113]},
        ),
        Case((tensor([[1.0, 0.0, 0.0]]),), [0]),
        Case((tensor([[0.25, 0.25, 0.25, 0.25]]),), [2]),
    ],
    "previous_token_share": [
        Case(
            (tensor([[0.5, 0.5, 0.0], [0.8, 0.1, 0.1], [0.0, 0.4, 0.6]]),),
            0.6,
            {"That is the next token: go below the diagonal.": 0.3, "The first query has no previous token.": 0.4},
        ),
        Case((tensor([[1.0, 0.0], [0.0, 1.0]]),), 0),
        Case((tensor([[1.0, 0.0], [1.0, 0.0]]),), 1),
    ],
    "mutual_links": [
        Case(
            (tensor([[0.9, 0.1], [0.6, 0.4]]),),
            [[1, 0], [0, 0]],
            {"A link must be the strongest in its column too.": [[1, 0], [1, 0]], "Use and, not or.": [[1, 0], [1, 1]]},
        ),
        Case((tensor([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]),), [[0, 0, 1], [1, 0, 0]]),
        Case((tensor([[0.7, 0.3], [0.2, 0.8], [0.6, 0.4]]),), [[1, 0], [0, 1], [0, 0]]),
    ],
    "rollout": [
        Case(
            (tensor([[[0.0, 1], [0, 1]], [[1, 0], [1, 0]]]),),
            [[0.5, 0.5], [0.25, 0.75]],
            {
                "The higher layer goes on the left.": [[0.75, 0.25], [0.5, 0.5]],
                "Average each matrix with the identity first.": [[0, 1], [0, 1]],
            },
        ),
        Case(
            (tensor([[[0.0, 1], [1, 0]]]),),
            [[0.5, 0.5], [0.5, 0.5]],
            {"Halve the sum, so that rows add up to 1.": [[1, 1], [1, 1]]},
        ),
        Case((tensor([[[0.0, 1], [0, 1]]] * 3),), [[0.125, 0.875], [0, 1]]),
    ],
}


def _weights(draw: Draw, *shape: int) -> Tensor:
    return torch.randn(shape, generator=draw.generator).softmax(dim=-1)


def _any_map(draw: Draw) -> Tensor:
    return _weights(draw, *(draw.pick((2, 4), (5, 9), (25, 30)) for _ in range(2)))


def _bits_of_rows(weights: Tensor) -> list[float]:
    return [sum(w * log2(1 / w) for w in row if w) for row in weights.tolist()]


def _try_entropy(draw: Draw, answer: Any) -> None:
    weights = _any_map(draw).tril(1 if draw.number % 2 else 30)  # a mask leaves zeros
    draw.call(answer, weights / weights.sum(dim=1, keepdim=True))


def _mean_one_back(weights: Tensor) -> float:
    return fmean(row[query - 1] for query, row in enumerate(weights.tolist()) if query > 0)


def _try_one_back(draw: Draw, answer: Any) -> None:
    length = draw.pick((3, 4), (5, 9), 30)
    draw.call(answer, _weights(draw, length, length))


def _peaks_both_ways(weights: Tensor) -> list[list[bool]]:
    rows, columns = weights.tolist(), weights.T.tolist()
    return [[w == max(row) and w == max(columns[j]) for j, w in enumerate(row)] for row in rows]


def _try_links(draw: Draw, answer: Any) -> None:
    draw.call(answer, _any_map(draw))


def _through_layers(layers: Tensor) -> Tensor:
    return reduce(torch.matmul, (layers.flip(0) + torch.eye(layers.size(1))) / 2)


def _try_rollout(draw: Draw, answer: Any) -> None:
    length = draw.pick((2, 3), (4, 8), 30)
    draw.call(answer, _weights(draw, draw.pick((2, 3), (1, 4), 6), length, length))


DRAWN = {
    "attention_entropy": Check(
        _bits_of_rows,
        _try_entropy,
        {"Add along each row, not down each column.": ("weights.tolist()", "weights.T.tolist()")},
    ),
    "previous_token_share": Check(
        _mean_one_back,
        _try_one_back,
        {"Take only the token just before, not all the earlier ones.": ("row[query - 1]", "sum(row[:query])")},
    ),
    "mutual_links": Check(
        _peaks_both_ways,
        _try_links,
        {
            "Each row must be compared with its own maximum: keep that axis, with `keepdim=True`.": (
                "[[w == max(row) and w == max(columns[j]) for j, w in enumerate(row)] for row in rows]",
                "(weights == weights.amax(dim=1)) & (weights == weights.amax(dim=0))",
            )
        },
    ),
    "rollout": Check(_through_layers, _try_rollout, {"Multiply as matrices, with @.": ("torch.matmul", "torch.mul")}),
}
