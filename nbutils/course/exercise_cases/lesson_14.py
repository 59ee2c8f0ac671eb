"""Lesson 14's cases: worked by hand, and drawn."""

from fractions import Fraction
from math import floor, gcd
from typing import Any

from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "after_softmax": [
        Case(
            (tensor([[0.0, 0, 0, 0]]), tensor([1, 0, 0, 1])),
            [[0, 0.5, 0.5, 0]],
            {"The GAM is 0 at the keys to keep.": [[0.5, 0, 0, 0.5]], "Each row must sum to 1.": [[0, 0.25, 0.25, 0]]},
        ),
        Case((tensor([[0.0, 9, 1.0986], [1.0986, 9, 0]]), tensor([0, 1, 0])), [[0.25, 0, 0.75], [0.75, 0, 0.25]]),
        Case((tensor([[0.0, 0.6931]]), tensor([0, 0])), [[1 / 3, 2 / 3]]),
    ],
    "runs_from": [
        Case(
            ([1, 5], [2, 3], 7),
            [False, True, True, False, False, True, True],
            {"A run of 2 covers its start and one more.": [False, True, True, True, False, True, True]},
        ),
        Case(([0, 1], [2, 2], 4), [True, True, True, False]),
        Case(([1], [1], 2), [False, True]),
    ],
    "rival_margin": [
        Case(
            (tensor([2.0, 1.5, 1, 9]), 0, [1, 2]),
            0.5,
            {"Only the confusion set competes.": 8, "Take the set's highest logit, not its mean.": 0.25},
        ),
        Case((tensor([5.0, 1]), 0, [1]), 0, {"The loss is never negative.": -3}),
        Case((tensor([0.0, 3]), 0, []), 0),
    ],
    "masks_per_pass": [
        Case((7, 3), [7, 4, 2], {"Round down.": [7, 5, 3], "The first pass fills all the masks.": [4, 2, 0]}),
        Case((1, 3), [1, 0, 0]),
        Case((10, 4), [10, 7, 5, 2], {"Take each share of N, not of the last count.": [10, 7, 3, 0]}),
    ],
    "both_precisions": [
        Case(
            (["ax", "bx", "cc", "dx", "ee"], ["aa", "bb", "cc", "dd", "ee"], ["aa", "by", "cy", "dx", "ee"]),
            [1 / 3, 0.5],
            {"The papers' comes first.": [0.5, 1 / 3], "A sentence left alone claims nothing.": [0.4, 0.5]},
        ),
        Case((["x", "x"], ["a", "b"], ["a", "y"]), [0.5, 1]),
        Case((["x", "b"], ["a", "b"], ["a", "c"]), [0.5, 0.5]),
    ],
}


def _over_kept_keys(scores: Tensor, gam: Tensor) -> Tensor:
    return (scores - 1e9 * gam).softmax(dim=-1)


def _try_product(draw: Draw, answer: Any) -> None:
    keys = draw.pick((3, 4), (5, 12), 40)
    gam = draw.integers(0, 1, keys)
    gam[draw.random.sample(range(keys), 2)] = 0
    draw.call(answer, draw.randn(keys if draw.number % 2 else 2, keys), gam)


def _marked_runs(starts: list[int], lengths: list[int], size: int) -> list[bool]:
    covered = {start + offset for start, length in zip(starts, lengths, strict=True) for offset in range(length)}
    return [place in covered for place in range(size)]


def _try_runs(draw: Draw, answer: Any) -> None:
    size = draw.pick((5, 9), (10, 30), 128)
    starts = draw.random.sample(range(size), draw.pick(2, (1, 5), 12))
    draw.call(answer, starts, [draw.random.randint(1, 4) for _ in starts], size)


def _hinge_on_set(logits: Tensor, target: int, rivals: list[int]) -> float:
    return max([0.0] + [1 - float(logits[target] - logits[rival]) for rival in rivals])


def _try_margin(draw: Draw, answer: Any) -> None:
    logits = draw.randn(draw.pick(5, 30, 21_128)) - 3 * (draw.number % 2)
    target, *rivals = draw.random.sample(range(len(logits)), draw.pick((3, 4), (2, 10), 30))
    logits[target] = logits[rivals].max() + [-1.5, 0.5, 1.5][draw.number % 3] + draw.random.uniform(-0.4, 0.4)
    draw.call(answer, logits, target, rivals)


def _masks_left(suspects: int, passes: int) -> list[int]:
    return [floor(suspects * Fraction(left, passes)) for left in range(passes, 0, -1)]


def _try_passes(draw: Draw, answer: Any) -> None:
    suspects, passes = 2, 2
    while gcd(suspects, passes) > 1 or suspects / passes * passes < suspects:  # or floats could round a count down
        suspects, passes = draw.pick((2, 12), (5, 40)), draw.pick((2, 5), (3, 10), 10)
    draw.call(answer, suspects, passes)


def _two_conventions(written: list[str], correct: list[str], outputs: list[str]) -> list[float]:
    rows = list(zip(written, correct, outputs, strict=True))
    hits = sum(w != c == o for w, c, o in rows)
    spoilt = sum(w == c != o for w, c, o in rows)
    botched = sum(len(set(row)) == 3 for row in rows)
    return [hits / (hits + spoilt + botched), hits / (hits + spoilt)]


def _try_precisions(draw: Draw, answer: Any) -> None:
    kinds = ["abb", "aaa", "aab", "aba", "abc"]  # a hit, left right, spoilt, missed, botched
    rows = [kinds[0], *draw.random.choices(kinds, k=draw.pick((5, 8), (10, 20), 100))]
    draw.call(answer, *([f"{row[part]}{number}" for number, row in enumerate(rows)] for part in range(3)))


DRAWN = {
    "after_softmax": Check(
        _over_kept_keys,
        _try_product,
        {
            "Each row must be divided by its own sum: keep that axis, with `keepdim=True`.": (
                "(scores - 1e9 * gam).softmax(dim=-1)",
                "(kept := scores.softmax(dim=-1) * (1 - gam)) / kept.sum(dim=-1)",
            )
        },
        forbidden=("masked_fill", "masked_fill_"),
    ),
    "runs_from": Check(_marked_runs, _try_runs),
    "rival_margin": Check(_hinge_on_set, _try_margin, {"The right logit must lead by 1.": ("1 - float", "-float")}),
    "masks_per_pass": Check(_masks_left, _try_passes),
    "both_precisions": Check(_two_conventions, _try_precisions),
}
