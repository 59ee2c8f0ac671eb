"""Lesson 12's cases: worked by hand, and drawn."""

from itertools import accumulate, groupby
from math import log
from typing import Any

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "rarity_scores": [
        Case(
            (["the", "sea"], [["the", "sea", "sea"], ["the", "sky"]]),
            [0.6931, 0],
            {"A word counts once in a chunk.": [1.3863, 0], "Use the natural logarithm.": [1, 0]},
        ),
        Case(
            (["a", "a", "b", "z"], [["a", "b"], ["a"], ["c"], ["c"]]),
            [2.0794, 0.6931, 0, 0],
            {"A word counts once in the query.": [2.7726, 1.3863, 0, 0]},
        ),
        Case((["z"], [["a"], ["z"], ["b"]]), [0, 1.0986, 0]),
    ],
    "nucleus": [
        Case(
            ([0.1, 0.6, 0.3], 0.7),
            [1, 2],
            {"The candidate that passes top_p is in.": [1], "Return positions in the list as it was given.": [0, 1]},
        ),
        Case(([0.25, 0.5, 0.125, 0.125], 0.75), [1, 0], {"Stop once top_p is reached exactly.": [1, 0, 2]}),
        Case(([0.1, 0.9], 0.05), [1]),
    ],
    "longest_quotation": [
        Case(
            ([([5, 6], 0, 3), ([7, 8, 9], 0, 5), ([5, 6], 0, 3)],),
            5,
            {"Join phrases that carry on, in chunk 0 too.": 3, "A phrase must start where the last one ended.": 7},
        ),
        Case(([([5, 6], 1, 0), ([7, 8], 2, 2)],), 2, {"The chunk must be the same.": 4}),
        Case(([([5], None, 0), ([6], None, 0)],), 0, {"A token from the vocabulary is not copied.": 1}),
    ],
    "sign_flip_chance": [
        Case(([1, 2, 3],), 0.125, {"The real signs count too.": 0, "Count only the high side.": 0.25}),
        Case(([3, -1, 1],), 0.375, {"A sum equal to the real one counts.": 0.125}),
        Case(([-2],), 1),
    ],
}


def _summed_rarity(query: list[str], chunks: list[list[str]]) -> list[float]:
    scores = [0.0] * len(chunks)
    for word in dict.fromkeys(query):
        holders = [index for index, chunk in enumerate(chunks) if word in chunk]
        for index in holders:
            scores[index] += log(len(chunks)) - log(len(holders))
    return scores


def _try_rarity(draw: Draw, answer: Any) -> None:
    words = [f"w{number}" for number in range(draw.pick(5, 30, 400))]
    chunks = [draw.random.choices(words, k=draw.pick((2, 4), (4, 12), 64)) for _ in range(draw.pick(3, 6, 10))]
    draw.call(answer, draw.random.choices([*words, "new"], k=draw.pick(4, 10, 32)), chunks)


def _likeliest_until(probabilities: list[float], top_p: float) -> list[int]:
    ranked = sorted(zip(probabilities, range(len(probabilities)), strict=True), reverse=True)
    totals = accumulate(probability for probability, _ in ranked)
    return [position for _, position in ranked[: 1 + sum(total < top_p for total in totals)]]


def _try_nucleus(draw: Draw, answer: Any) -> None:
    probabilities = draw.distinct(draw.pick((4, 6), (8, 30), 300)).softmax(dim=0).tolist()
    ranked, size = sorted(probabilities, reverse=True), draw.random.randrange(len(probabilities))
    draw.call(answer, probabilities, sum(ranked[:size]) + ranked[size] / 2)  # far from where rounding decides


def _longest_unbroken(phrases: list[tuple[list[int], int | None, int]]) -> int:
    places = [(chunk, start + offset) for tokens, chunk, start in phrases for offset in range(len(tokens))]
    runs = groupby((chunk, offset - index) for index, (chunk, offset) in enumerate(places))
    return max([0] + [len(list(run)) for (chunk, _), run in runs if chunk is not None])


def _try_quotations(draw: Draw, answer: Any) -> None:
    phrases: list[tuple[list[int], int | None, int]] = []
    chunk, start = 0, 0
    for _ in range(draw.pick((4, 6), (8, 12), 30)):
        if draw.random.random() < 0.3:
            phrases.append(([draw.random.randint(4, 99)], None, 0))
        chunk, start = draw.random.choice([(chunk, start)] * 4 + [(chunk + 1, start), (chunk, start + 1), (0, 0)])
        phrases.append((draw.random.sample(range(4, 99), draw.pick((2, 3), (2, 8))), chunk, start))
        start += len(phrases[-1][0])
    draw.call(answer, phrases)


def _share_as_high(differences: list[int]) -> float:
    sums = [0]
    for value in differences:
        sums = [total + step for total in sums for step in (value, -value)]
    return len([total for total in sums if total >= sums[0]]) / len(sums)


def _try_signs(draw: Draw, answer: Any) -> None:
    count = draw.pick((3, 4), (4, 5), 8)
    draw.call(answer, draw.integers(-4, 6, count).tolist())  # whole numbers, so that equal sums are exactly equal


DRAWN = {
    "rarity_scores": Check(
        _summed_rarity,
        _try_rarity,
        {
            "Count the chunks that hold a word, not its occurrences.": (
                "log(len(holders))",
                "log(sum(chunk.count(word) for chunk in chunks))",
            )
        },
    ),
    "nucleus": Check(_likeliest_until, _try_nucleus),
    "longest_quotation": Check(
        _longest_unbroken,
        _try_quotations,
        {"A token from the vocabulary breaks a quotation.": ("in phrases for", "in phrases if chunk is not None for")},
    ),
    "sign_flip_chance": Check(_share_as_high, _try_signs),
}
