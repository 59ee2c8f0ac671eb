"""Lesson 10's cases: worked by hand, and drawn."""

from itertools import pairwise
from typing import Any

from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "whole_words": [
        Case(
            (["the", "lob", "##st", "##er", "."],),
            [[0], [1, 2, 3], [4]],
            {"A ## piece belongs to the word before it.": [[0], [1], [2, 3], [4]]},
        ),
        Case((["[CLS]", "a", "##b", "[SEP]"],), [[1, 2]], {"Leave [CLS] and [SEP] out.": [[0], [1, 2], [3]]}),
        Case((["a", "b"],), [[0], [1]]),
    ],
    "segment_ids": [
        Case(
            (tensor([[2, 7, 3, 8, 3]]), 3),
            [[0, 0, 0, 1, 1]],
            {"The first [SEP] belongs to A.": [[0, 0, 1, 1, 1]], "Count only earlier [SEP]s.": [[0, 0, 1, 1, 2]]},
        ),
        Case((tensor([[5, 9, 7, 7, 9], [5, 7, 7, 7, 9]]), 9), [[0, 0, 1, 1, 1], [0, 0, 0, 0, 0]]),
        Case((tensor([[2, 3, 7, 7, 3]]), 3), [[0, 0, 1, 1, 1]]),
    ],
    "trim_pair": [
        Case(
            ([1, 2, 3, 4, 5], [6, 7], 5),
            [[3, 4, 5], [6, 7]],
            {"Cut A at its front, to keep the place where A and B meet.": [[1, 2, 3], [6, 7]]},
        ),
        Case(([1, 2], [3, 4, 5, 6], 3), [[1, 2], [3]], {"When they are equally long, cut B.": [[2], [3, 4]]}),
        Case(([1], [2], 9), [[1], [2]]),
    ],
    "top_k_accuracy": [
        Case(
            (tensor([[3.0, 2, 1], [3, 2, 1], [3, 2, 1]]), tensor([1, 2, -100]), 2),
            0.5,
            {"Leave out the positions where nothing is asked.": 1 / 3, "Look at the best k, not only the best.": 0},
        ),
        Case((tensor([[0.0, 1], [1, 0]]), tensor([1, 0]), 1), 1, {"Token 0 is a target like any other.": 0.5}),
        Case((tensor([[1.0, 2, 3, 4], [4, 3, 2, 1], [1, 3, 2, 4]]), tensor([0, 2, 2]), 3), 2 / 3),
    ],
    "macro_f1": [
        Case(
            (tensor([[8, 0], [1, 1]]),),
            (16 / 17 + 2 / 3) / 2,
            {
                "That is the accuracy, in which a large class counts for more.": 0.9,
                "That is recall alone: F1 needs the columns' sums too.": 0.75,
                "That is precision alone: F1 needs the rows' sums too.": 17 / 18,
                "Find each class's F1 first, and take the mean last.": 51 / 61,
                "Every class counts the same, whatever its size.": 0.8 * 16 / 17 + 0.2 * 2 / 3,
                "Give a number from 0 to 1.": 50 * (16 / 17 + 2 / 3),
            },
        ),
        Case((tensor([[3, 0], [1, 0]]),), 3 / 7, {"A class with no right answer still counts, as 0.": 6 / 7}),
        Case((tensor([[2, 0, 0], [0, 5, 0], [0, 0, 1]]),), 1),
    ],
}
REPLACES = {"macro_f1": "trim_pair"}


def _words(pieces: list[str]) -> list[list[int]]:
    starts = [place for place, piece in enumerate(pieces) if not piece.startswith("##")]
    spans = pairwise([*starts, len(pieces)])
    return [list(range(start, end)) for start, end in spans if pieces[start] not in ("[CLS]", "[SEP]")]


def _try_words(draw: Draw, answer: Any) -> None:
    pieces = ["[CLS]"] * (draw.number % 2)
    for _ in range(draw.pick((1, 2), 2)):
        for _ in range(draw.pick((1, 2), (3, 8), 40)):
            pieces += [draw.random.choice(["a", "un", "#", "[UNK]"]), *["##s"] * draw.random.randint(0, 3)]
        pieces.append("[SEP]")
    draw.call(answer, pieces)


def _trimmed(a: list[int], b: list[int], room: int) -> list[list[int]]:
    of_a = min(len(a), max((room + 1) // 2, room - len(b)))
    return [a[len(a) - of_a :], b[: room - of_a]]


def _try_trimming(draw: Draw, answer: Any) -> None:
    a, b = (draw.integers(5, 99, draw.pick((1, 5), (3, 20), (40, 90))).tolist() for _ in range(2))
    draw.call(answer, a, b, draw.random.randint(2, len(a + b) + 2))


def _segments(tokens: Tensor, sep: int) -> list[list[int]]:
    return [[int(place > row.index(sep)) for place in range(len(row))] for row in tokens.tolist()]


def _try_segments(draw: Draw, answer: Any) -> None:
    batch, length, sep = draw.pick(2, (3, 6), 32), draw.pick((4, 6), (7, 20), 64), draw.random.choice([3, 102])
    tokens = draw.integers(5, 99, batch, length)
    tokens[:, -1] = tokens[range(batch), draw.integers(1, length - 1, batch)] = sep
    draw.call(answer, tokens, sep)


def _among_best(logits: Tensor, targets: Tensor, k: int) -> float:
    asked = [(row, target) for row, target in zip(logits, targets.tolist(), strict=True) if target != -100]
    return sum(int((row > row[target]).sum()) < k for row, target in asked) / len(asked)


def _try_best(draw: Draw, answer: Any) -> None:
    positions, size = draw.pick((4, 6), (10, 30), 200), draw.pick((3, 4), (5, 12), 40)
    targets = draw.integers(0, size - 1, positions)
    targets[1::3] = -100
    draw.call(answer, draw.distinct(positions, size), targets, draw.random.randint(1, size - 1))


def _mean_f1(confusions: Tensor) -> float:
    scores = []
    for number, row in enumerate(confusions.tolist()):
        precision, recall = row[number] / max(1, int(confusions[:, number].sum())), row[number] / sum(row)
        scores.append(2 * precision * recall / (precision + recall) if row[number] else 0.0)
    return sum(scores) / len(scores)


def _try_f1(draw: Draw, answer: Any) -> None:
    classes = draw.pick((2, 3), (4, 7), 20)
    confusions = draw.integers(1, 5, classes, classes) + draw.integers(0, 20, classes).diag()
    confusions[:, 0] *= draw.number % 3 > 0  # a class that is never chosen
    draw.call(answer, confusions)


DRAWN = {
    "whole_words": Check(_words, _try_words),
    "trim_pair": Check(_trimmed, _try_trimming),
    "segment_ids": Check(_segments, _try_segments),
    "top_k_accuracy": Check(_among_best, _try_best),
    "macro_f1": Check(
        _mean_f1,
        _try_f1,
        {
            "A class with no right answer has an F1 of 0, and still counts in the mean.": (
                *("/ len(scores)", "/ sum(map(bool, scores))"),
            )
        },
    ),
}
