"""Lesson 13's cases: worked by hand, and drawn."""

from typing import Any

from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "same_sound": [
        Case(
            ("买", {"卖": "mai4", "买": "mai3", "门": "men2", "埋": "mai2"}),
            "卖埋",
            {"Leave the character itself out.": "卖买埋", "Ignore the tone.": ""},
        ),
        Case(("妈", {"妈": "ma1", "买": "mai3", "马": "ma3"}), "马", {"The whole syllable must match.": "买马"}),
        Case(("门", {"门": "men2", "书": "shu1"}), ""),
    ],
    "outside_top_k": [
        Case(
            (tensor([[3.0, 2, 1, 0], [3, 2, 1, 0], [0, 1, 2, 3]]), tensor([1, 2, 3]), 2),
            [False, True, False],
            {"True marks a suspect: the opposite of the GAM.": [True, False, True]},
        ),
        Case((tensor([[0.0, 1], [1, 0]]), tensor([0, 0]), 1), [True, False]),
        Case((tensor([[1.0, 2, 3]]), tensor([0]), 3), [False]),
    ],
    "best_possible_recall": [
        Case(
            ([{1, 4}, {2}, set()], [{1, 3}, {0, 2}, {5}]),
            0.5,
            {
                "Count sentences, and only those that have errors.": 2 / 3,
                "One error found is not enough.": 1,
                "False suspects do no harm here.": 0,
            },
        ),
        Case(([{0}, {1}, {2}, {3}], [{0}, set(), set(), {2}]), 0.25),
        Case(([{0, 1}], [{0, 1, 5}]), 1),
    ],
    "tokens_read": [
        Case(([10, 3], 5), 75, {"Three characters need only three copies.": 85, "Count [CLS] and [SEP].": 59}),
        Case(([10, 3], None), 135, {"[CLS] and [SEP] are read, but never masked.": 169}),
        Case(([4], 2), 12),
    ],
}


def _homophones(character: str, readings: dict[str, str]) -> str:
    toneless = {other: reading.rstrip("12345") for other, reading in readings.items()}
    return "".join(other for other in toneless if toneless[other] == toneless[character]).replace(character, "")


def _try_sounds(draw: Draw, answer: Any) -> None:
    known = "妈ma1 马ma3 骂ma4 吗ma5 麻ma2 买mai3 卖mai4 麦mai4 满man3 慢man4 忙mang2 芒mang2 安an1 按an4 暗an4"
    readings = {entry[0]: entry[1:] for entry in draw.random.sample(known.split(), draw.pick(7, 12, 15))}
    for character in draw.random.sample(list(readings), 2):
        draw.call(answer, character, readings)


def _beaten_by_k(logits: Tensor, written: Tensor, k: int) -> Tensor:
    return (logits > logits.gather(1, written[:, None])).sum(dim=1) >= k


def _try_suspects(draw: Draw, answer: Any) -> None:
    count, k = draw.pick((3, 4), (5, 12), 4), draw.pick((2, 3), (1, 8), 20)
    logits = draw.distinct(count, draw.pick(5, 30, 21_128))
    ranks = draw.integers(max(0, k - 2), k + 1, count, 1)  # on both sides of the edge
    draw.call(answer, logits, logits.topk(k + 2).indices.gather(1, ranks)[:, 0], k)


def _share_reachable(errors: list[set[int]], suspects: list[set[int]]) -> float:
    missed = [errors[i] - suspects[i] for i in range(len(errors)) if len(errors[i]) > 0]
    return missed.count(set()) / len(missed)


def _try_ceiling(draw: Draw, answer: Any) -> None:
    places, count = range(5), draw.pick((3, 5), (8, 12), 60)
    errors = [set(draw.random.sample(places, draw.random.randint(index == 0, 2))) for index in range(count)]
    draw.call(answer, errors, [set(draw.random.sample(places, draw.random.randint(0, 5))) for _ in errors])


def _work_of_copies(lengths: list[int], stride: int | None) -> int:
    return sum(length + 2 for length in lengths for _ in range(length)[:stride])


def _try_work(draw: Draw, answer: Any) -> None:
    lengths = [draw.pick((1, 9), (2, 60)) for _ in range(draw.pick((2, 3), (4, 10), 100))]
    draw.call(answer, lengths, draw.pick((1, 6), (4, 12)) if draw.number % 3 else None)


DRAWN = {
    "same_sound": Check(
        _homophones,
        _try_sounds,
        {"Keep the order of `readings`.": ("other in toneless if", "other in sorted(toneless) if")},
    ),
    "outside_top_k": Check(
        _beaten_by_k, _try_suspects, {"The k best end at rank k, counting from 1.": (">= k", "> k")}
    ),
    "best_possible_recall": Check(_share_reachable, _try_ceiling),
    "tokens_read": Check(_work_of_copies, _try_work),
}
