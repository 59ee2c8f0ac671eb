"""Lesson 02's cases: worked by hand, and drawn."""

from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "window_mask": [
        Case(
            (3, 2),
            [[1, 0, 0], [1, 1, 0], [0, 1, 1]],
            {
                "The window is one too wide: it counts the query itself.": [[1, 0, 0], [1, 1, 0], [1, 1, 1]],
                "Your mask shows the future.": [[1, 1, 0], [1, 1, 1], [0, 1, 1]],
                "Rows are queries and columns are keys: yours is transposed.": [[1, 1, 0], [0, 1, 1], [0, 0, 1]],
                "True means visible: yours is inverted.": [[0, 1, 1], [0, 0, 1], [1, 0, 0]],
            },
        ),
        Case((2, 1), [[1, 0], [0, 1]]),
        Case((2, 5), [[1, 0], [1, 1]]),
    ],
    "mask_from_lengths": [
        Case(
            (tensor([1, 2]), 2),
            [[[[1, 0]]], [[[1, 1]]]],
            {
                "Your mask hides queries, not keys.": [[[[1], [0]]], [[[1], [1]]]],
                "Add the axes for heads and queries.": [[1, 0], [1, 1]],
                "Positions count from 0, so compare with <.": [[[[1, 1]]], [[[1, 1]]]],
            },
        ),
        Case((tensor([2]), 4), [[[[1, 1, 0, 0]]]]),
        Case((tensor([3, 1, 2]), 3), [[[[1, 1, 1]]], [[[1, 0, 0]]], [[[1, 1, 0]]]]),
    ],
    "cosine_weights": [
        Case(
            (tensor([[2.0, 0.0]]), tensor([[3.0, 0.0], [0.0, 1.0]])),
            [[0.7311, 0.2689]],
            {
                "Scale both queries and keys to length 1.": [[0.9975, 0.0025]],
                "Scale the keys to length 1 too.": [[0.9526, 0.0474]],
                "Take the softmax over keys, the last axis.": [[1, 1]],
            },
        ),
        Case((tensor([[0.0, 1.0], [1.0, 0.0]]), tensor([[0.0, 5.0], [0.0, -1.0]])), [[0.8808, 0.1192], [0.5, 0.5]]),
        Case((tensor([[3.0, 4]]), tensor([[6.0, 8], [-4, 3], [-3, -4]])), [[0.6652, 0.2447, 0.09]]),
    ],
    "prefix_mask": [
        Case(
            (3, 2),
            [[1, 1, 0], [1, 1, 0], [1, 1, 1]],
            {
                "That is the causal mask: the prefix may see ahead within itself.": [[1, 0, 0], [1, 1, 0], [1, 1, 1]],
                "The prefix must not see what follows it.": [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
                "Join the two masks with or, not and.": [[1, 0, 0], [1, 1, 0], [1, 1, 0]],
            },
        ),
        Case((2, 0), [[1, 0], [1, 1]]),
        Case((4, 2), [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]),
    ],
}


def _window(length: int, window: int) -> list[list[bool]]:
    return [[0 <= query - key < window for key in range(length)] for query in range(length)]


def _prefix(length: int, prefix: int) -> list[list[bool]]:
    return [[key <= query or key < prefix for key in range(length)] for query in range(length)]


def _try_square_mask(draw: Draw, answer: Any) -> None:
    length = draw.pick((3, 5), (6, 20), (40, 60))
    draw.call(answer, length, draw.random.randint(1, length))


def _from_lengths(lengths: Tensor, length: int) -> list[Any]:
    return [[[[key < real for key in range(length)]]] for real in lengths.tolist()]


def _try_lengths(draw: Draw, answer: Any) -> None:
    length = draw.pick((2, 5), (6, 20), (40, 60))
    draw.call(answer, draw.integers(1, length, draw.pick((2, 3), (1, 8), 64)), length)


def _cosines(query: Tensor, key: Tensor) -> Tensor:
    return torch.cosine_similarity(query[..., :, None, :], key[..., None, :, :], dim=-1).softmax(dim=-1)


def _try_cosines(draw: Draw, answer: Any) -> None:
    leading, d_k = [(), (2,), (4, 4)][draw.size], draw.pick((2, 3), (4, 8), 32)
    query, key = (draw.randn(*leading, draw.pick((2, 3), (4, 8), (10, 20)), d_k) for _ in range(2))
    draw.call(answer, query, key)


DRAWN = {
    "window_mask": Check(_window, _try_square_mask),
    "prefix_mask": Check(_prefix, _try_square_mask),
    "mask_from_lengths": Check(_from_lengths, _try_lengths),
    "cosine_weights": Check(
        _cosines,
        _try_cosines,
        {
            "Each query must be divided by its own length: keep that axis, with `keepdim=True`.": (
                "torch.cosine_similarity(query[..., :, None, :], key[..., None, :, :], dim=-1)",
                "(query / query.norm(dim=-1) @ (key / key.norm(dim=-1, keepdim=True)).mT)",
            ),
            "Each key must be divided by its own length: keep that axis, with `keepdim=True`.": (
                "torch.cosine_similarity(query[..., :, None, :], key[..., None, :, :], dim=-1)",
                "(query / query.norm(dim=-1, keepdim=True) @ (key / key.norm(dim=-1)).mT)",
            ),
        },
    ),
}
