"""Lesson 01's cases: worked by hand, and drawn."""

from collections import Counter
from itertools import accumulate
from typing import Any

from torch import Tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "coverage": [
        Case(([["a", "a", "a", "b"], ["c"]], 1), 0.6, {"Count occurrences, not distinct tokens.": 1 / 3}),
        Case(([["x", "y"], ["y", "z", "z", "z"]], 2), 5 / 6, {"Keep the commonest tokens, not the first.": 0.5}),
        Case(([["x"]], 5), 1),
    ],
    "pad_left": [
        Case(([[5], [6, 7, 8]],), [[0, 0, 5], [6, 7, 8]], {"That pads on the right.": [[5, 0, 0], [6, 7, 8]]}),
        Case(([[4, 5, 6], [7, 8]],), [[4, 5, 6], [0, 7, 8]]),
        Case(([[9]],), [[9]]),
    ],
    "longest_match": [
        Case(
            ("图书馆里", {"图书", "图书馆"}),
            ["图书馆", "里"],
            {"Try the longest word first.": ["图书", "馆", "里"], "Keep a character that starts no word.": ["图书馆"]},
        ),
        Case(("研究生命", {"研究", "研究生", "生命"}), ["研究生", "命"]),
        Case(("", {"书"}), []),
    ],
    "rows_per_batch": [
        Case(([2, 2, 3, 3, 8], 8), [2, 2, 1], {"Count the padding too: rows × longest.": [3, 1, 1]}),
        Case(([2, 2, 2, 2], 4), [2, 2], {"A batch may use all of its budget.": [1, 1, 1, 1]}),
        Case(([5, 9], 4), [1, 1], {"Make no empty batch.": [0, 1, 1]}),
    ],
}


def _share_covered(sentences: list[list[str]], size: int) -> float:
    tokens = [token for sentence in sentences for token in sentence]
    return sum(sorted(Counter(tokens).values(), reverse=True)[:size]) / len(tokens)


def _try_coverage(draw: Draw, answer: Any) -> None:
    words = [f"w{rank}" for rank in range(draw.pick(6, 30, 500))]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    count = draw.pick((2, 3), 10, 60)
    sentences = [draw.random.choices(words, cum_weights=zipf, k=draw.pick((2, 5), (3, 12))) for _ in range(count)]
    draw.call(answer, sentences, draw.pick((1, 3), (2, 35), 100))


def _padded_in_front(sentences: list[list[int]]) -> list[list[int]]:
    width = max(map(len, sentences))
    return [([0] * width + ids)[-width:] for ids in sentences]


def _try_padding(draw: Draw, answer: Any) -> None:
    lengths = [draw.pick((1, 4), (1, 12), (3, 40)) for _ in range(draw.pick((2, 3), (1, 8), 16))]
    batch = draw.call(answer, [draw.random.sample(range(1, 4000), length) for length in lengths])
    whole = not (isinstance(batch, Tensor) and batch.is_floating_point())
    draw.require(whole, "Ids must stay whole numbers (torch.long): an embedding cannot look up a float.")


def _cut_forwards(text: str, dictionary: set[str]) -> list[str]:
    tokens, start = [], 0
    while start < len(text):
        fitting = [word for word in dictionary if text.startswith(word, start)]
        tokens.append(max(fitting, key=len, default=text[start]))
        start += len(tokens[-1])
    return tokens


def _try_cutting(draw: Draw, answer: Any) -> None:
    characters = "中华人民共和国大学生"
    words = ["".join(draw.random.choices(characters, k=draw.random.randint(3, 7))) for _ in range(draw.pick(2, 6, 50))]
    parts = draw.random.choices([*words, "的"], k=draw.pick((2, 3), (4, 6), 12))
    draw.call(answer, "".join(parts), {*words, *(word[:2] for word in words[::2]), words[0][-1] + words[1][0]})


def _batch_sizes(lengths: list[int], budget: int) -> list[int]:
    batches = [lengths[:1]]
    for length in lengths[1:]:
        grown = [*batches[-1], length]
        batches[-1:] = [grown] if len(grown) * max(grown) <= budget else [batches[-1], [length]]
    return [len(batch) for batch in batches]


def _try_budget(draw: Draw, answer: Any) -> None:
    lengths = sorted(draw.pick((1, 7), (2, 30), (3, 60)) for _ in range(draw.pick((4, 7), (10, 30), 500)))
    draw.call(answer, lengths, draw.pick((6, 14), (20, 100), 1024))


DRAWN = {
    "coverage": Check(_share_covered, _try_coverage),
    "pad_left": Check(
        _padded_in_front, _try_padding, {"The real ids must keep their order.": ("+ ids)", "+ ids[::-1])")}
    ),
    "longest_match": Check(
        _cut_forwards,
        _try_cutting,
        {"A word may be longer than four characters.": ("(word, start)]", "(word, start) and len(word) <= 4]")},
    ),
    "rows_per_batch": Check(
        _batch_sizes, _try_budget, {"The last batch counts too.": ("in batches]", "in batches[:-1]]")}
    ),
}
