"""Lesson 11's cases: worked by hand, and drawn."""

from itertools import combinations
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "backward_match": [
        Case(
            (["new", "york", "times"], {"new york", "york times"}),
            ["new", "york times"],
            {"That matches from the front.": ["new york", "times"], "Use reading order.": ["york times", "new"]},
        ),
        Case((["a", "b", "c", "d"], {"b c", "a b c"}), ["a b c", "d"], {"Take the longest.": ["a", "b c", "d"]}),
        Case(([], {"a b"}), []),
    ],
    "best_span": [
        Case(
            ([0, 1, 9], [8, 2, 4], 3),
            [1, 2],
            {"A span cannot end before it starts.": [2, 0], "A span has at least two tokens.": [2, 2]},
        ),
        Case(([5, 0, 0, 0], [0, 1, 2, 4], 3), [0, 2], {"That span is one token too long.": [0, 3]}),
        Case(([1, 4, 0], [9, 1, 2], 2), [1, 2]),
    ],
    "start_end_loss": [
        Case(
            (tensor([[0.0, 0], [0, 0]]), tensor([[0.0, 0], [0, 0]]), tensor([0, 0]), tensor([1, 1])),
            1.3863,
            {"Add the two losses.": 0.6931, "Average each loss over the questions.": 2.7726},
        ),
        Case(
            (tensor([[1.0, 0]]), tensor([[0.0, 2]]), tensor([0]), tensor([1])),
            0.4402,
            {"Starts go with `first`, and ends with `last`.": 3.4402},
        ),
        Case((tensor([[0.0, 0, 0]]), tensor([[0.0, 0, 0]]), tensor([0]), tensor([2])), 2.1972),
    ],
    "reciprocal_rank": [
        Case(
            (tensor([[3.0, 2, 1, 0], [3, 2, 1, 0]]), tensor([0, 3])),
            0.625,
            {"Take 1 / rank before the mean.": 0.4, "That is the mean rank.": 2.5},
        ),
        Case((tensor([[1.0, 1, 0]]), tensor([0])), 0.5, {"A tie counts against the target.": 1}),
        Case((tensor([[0.0, 5, 1], [2, 1, 3]]), tensor([1, 1])), 2 / 3),
    ],
}


def _cut_backwards(words: list[str], known: set[str]) -> list[str]:
    if not words:
        return []
    size = max([1] + [size for size in range(1, len(words) + 1) if " ".join(words[-size:]) in known])
    return [*_cut_backwards(words[:-size], known), " ".join(words[-size:])]


def _try_phrases(draw: Draw, answer: Any) -> None:
    words = draw.random.choices(["in", "the", "sea", "of", "a", "war"], k=draw.pick((5, 7), (8, 15), 50))
    starts = draw.random.choices(range(len(words) - 1), k=len(words) // 2)
    draw.call(answer, words, {" ".join(words[start : start + draw.pick((2, 4), (2, 8))]) for start in starts})


def _highest_span(start_scores: list[float], end_scores: list[float], longest: int) -> list[int]:
    spans = [(first, last) for first, last in combinations(range(len(end_scores)), 2) if last - first < longest]
    return max((start_scores[first] + end_scores[last], [first, last]) for first, last in spans)[1]


def _try_spans(draw: Draw, answer: Any) -> None:
    size = draw.pick((4, 6), (8, 20), 128)
    for shift in (0, -4):
        starts, ends = ([draw.random.gauss(shift, 1) for _ in range(size)] for _ in range(2))
        draw.call(answer, starts, ends, draw.pick((2, 4), (2, 8)))


def _two_surprises(start_scores: Tensor, end_scores: Tensor, first: Tensor, last: Tensor) -> Tensor:
    rows = torch.arange(len(first))
    return -(start_scores.log_softmax(dim=1)[rows, first] + end_scores.log_softmax(dim=1)[rows, last]).mean()


def _try_two_losses(draw: Draw, answer: Any) -> None:
    questions, positions = draw.pick((2, 3), (4, 8), 64), draw.pick((3, 4), (5, 20), 128)
    first, last = draw.integers(0, positions - 1, 2, questions).sort(dim=0).values
    draw.call(answer, *draw.randn(2, questions, positions), first, last)


def _mean_inverse_rank(scores: Tensor, targets: Tensor) -> float:
    rows = zip(scores.tolist(), targets.tolist(), strict=True)
    return fmean(1 / (len(row) - sorted(row).index(row[target])) for row, target in rows)


def _try_ranks(draw: Draw, answer: Any) -> None:
    questions, candidates = draw.pick((2, 3), (4, 8), 16), draw.pick((3, 4), (5, 20), 500)
    scores = draw.integers(-candidates // 2, candidates // 2, questions, candidates).float()  # with ties
    draw.call(answer, scores, draw.integers(0, candidates - 1, questions))


DRAWN = {
    "backward_match": Check(
        _cut_backwards,
        _try_phrases,
        {"A phrase may have more than three words.": ("len(words) + 1", "min(len(words), 3) + 1")},
    ),
    "best_span": Check(
        _highest_span, _try_spans, {"The last position may end a span too.": ("len(end_scores)", "len(end_scores) - 1")}
    ),
    "start_end_loss": Check(
        _two_surprises,
        _try_two_losses,
        {
            "`cross_entropy` takes the softmax itself, so do not take one first.": (
                ".log_softmax",
                ".softmax(dim=1).log_softmax",
            )
        },
    ),
    "reciprocal_rank": Check(
        _mean_inverse_rank, _try_ranks, {"The highest score has rank 1.": ("sorted(row)", "sorted(row, reverse=True)")}
    ),
}
