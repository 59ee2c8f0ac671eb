"""Lesson 08's cases: worked by hand, and drawn."""

from collections import Counter
from itertools import groupby, islice, permutations
from statistics import fmean
from typing import Any

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "unknown_share": [
        Case(
            (["a", "a", "b"], ["a", "b", "c", "c", "a"], 2),
            0.6,
            {"A token seen too seldom is OOV too.": 0.4, "Count occurrences, not distinct tokens.": 2 / 3},
        ),
        Case((["x", "x"], ["x", "x"], 2), 0, {"A token seen exactly min_count times is kept.": 1}),
        Case((["a"], ["a", "b", "b", "b"], 1), 0.75),
    ],
    "hide_span": [
        Case(
            ([2, 7, 8, 9, 3], 1, 2),
            [2, 1, 9, 3],
            {"One <unk> stands for the whole span.": [2, 1, 1, 9, 3], "The span is one too long.": [2, 1, 3]},
        ),
        Case(([2, 7, 3], 2, 0), [2, 7, 1, 3]),
        Case(([2, 7, 8, 9, 3], 3, 1), [2, 7, 8, 1, 3]),
    ],
    "with_tag": [
        Case(
            (([2, 7, 3], [2, 8, 3]), 99),
            ([2, 99, 7, 3], [2, 8, 3]),
            {
                "Keep <sos> first.": ([99, 2, 7, 3], [2, 8, 3]),
                "Leave the target as it is.": ([2, 99, 7, 3], [2, 99, 8, 3]),
            },
        ),
        Case((([2, 3], [2, 5, 6, 3]), 4), ([2, 4, 3], [2, 5, 6, 3])),
        Case((([2, 4, 5, 3], [2, 3]), 6), ([2, 6, 4, 5, 3], [2, 3])),
    ],
    "like_lengths": [
        Case(
            ([([5], [6, 7, 8]), ([5, 6], [7]), ([5, 5, 5], [6])], 2),
            [([5, 6], [7])],
            {
                "Either side may be the long one.": [([5], [6, 7, 8]), ([5, 6], [7])],
                "Keep an example that is exactly at the limit.": [],
            },
        ),
        Case(([([4, 4], [9, 9, 9])], 1.5), [([4, 4], [9, 9, 9])]),
        Case(([([1], [2, 3]), ([4], [5])], 1), [([4], [5])]),
    ],
    "all_directions": [
        Case(
            ([[2, 7, 3], [2, 8, 3]], [90, 91]),
            [([2, 91, 7, 3], [2, 8, 3]), ([2, 90, 8, 3], [2, 7, 3])],
            {
                "The tag names the language that is wanted: the target's.": [
                    ([2, 90, 7, 3], [2, 8, 3]),
                    ([2, 91, 8, 3], [2, 7, 3]),
                ],
                "Keep <sos> first.": [([91, 2, 7, 3], [2, 8, 3]), ([90, 2, 8, 3], [2, 7, 3])],
            },
        ),
        Case(([[2, 7, 3]], [90]), [], {"A language is not translated into itself.": [([2, 90, 7, 3], [2, 7, 3])]}),
        Case(([[2, 4, 5, 3], [2, 3]], [9, 8]), [([2, 8, 4, 5, 3], [2, 3]), ([2, 9, 3], [2, 4, 5, 3])]),
    ],
    "round_trip_examples": [
        Case(
            ([[4, 5], [5, 5]], {4: 40, 5: 40}, {40: 4}, 0.5),
            [([40, 40], [4, 5])],
            {
                "The guess is the source, and the real sentence is the target.": [([4, 5], [40, 40])],
                "The target is the real sentence, not what came back.": [([40, 40], [4, 4])],
                "Keep a sentence whose share is exactly `least`.": [],
            },
        ),
        Case(
            ([[4, 5]], {4: 40, 5: 50}, {40: 5, 50: 4}, 0.5), [], {"Compare position by position.": [([40, 50], [4, 5])]}
        ),
        Case(([[4], [5, 4]], {4: 40, 5: 50}, {40: 4, 50: 5}, 1.0), [([40], [4]), ([50, 40], [5, 4])]),
    ],
    "infilling_example": [
        Case(
            ([2, 7, 8, 9, 3], {1, 2}),
            ([2, 1, 9, 3], [2, 7, 8, 9, 3]),
            {
                "One <unk> stands for a whole span.": ([2, 1, 1, 9, 3], [2, 7, 8, 9, 3]),
                "The damaged copy is the source, and comes first.": ([2, 7, 8, 9, 3], [2, 1, 9, 3]),
                "The target must stay whole.": ([2, 1, 9, 3], [2, 1, 9, 3]),
            },
        ),
        Case(([2, 7, 8, 9, 3], {1, 3}), ([2, 1, 8, 1, 3], [2, 7, 8, 9, 3])),
        Case(([2, 7, 3], set()), ([2, 7, 3], [2, 7, 3])),
    ],
}

_Example = tuple[list[int], list[int]]


def _sentence(draw: Draw) -> list[int]:
    return [2, *draw.random.choices(range(4, 90), k=draw.pick((2, 5), (4, 12), (20, 40))), 3]


def _share_rare(training: list[str], dev: list[str], min_count: int) -> float:
    kept = {token for token, count in Counter(training).items() if count >= min_count}
    return len([token for token in dev if token not in kept]) / len(dev)


def _try_unknown(draw: Draw, answer: Any) -> None:
    words = [f"w{number}" for number in range(draw.pick(4, 20, 150))]
    training, dev = (draw.random.choices(words, k=times * len(words)) for times in (2, 1))
    draw.call(answer, training, dev, draw.pick((2, 3), (1, 4)))


def _one_unk(ids: list[int], start: int, length: int) -> list[int]:
    return [*islice(ids, start), 1, *islice(ids, start + length, None)]


def _try_span(draw: Draw, answer: Any) -> None:
    ids = _sentence(draw)
    start = draw.random.randint(1, len(ids) - 2)
    draw.call(answer, ids, start, draw.random.randint(1, len(ids) - 1 - start))


def _runs_hidden(ids: list[int], hidden: set[int]) -> _Example:
    runs = groupby(enumerate(ids), key=lambda place: place[0] in hidden)
    return [token for gone, run in runs for _, token in ([(0, 1)] if gone else run)], ids


def _try_infilling(draw: Draw, answer: Any) -> None:
    ids = _sentence(draw)
    draw.call(answer, ids, set(draw.random.sample(range(1, len(ids) - 1), len(ids) // 2)))
    draw.call(answer, [*ids[:2], 1, *ids[1:]], {3})  # a span straight after a real <unk>


def _tag_second(example: _Example, tag: int) -> _Example:
    (sos, *rest), target = example
    return [sos, tag, *rest], target


def _try_tag(draw: Draw, answer: Any) -> None:
    draw.call(answer, (_sentence(draw), _sentence(draw)), draw.pick((90, 99)))


def _every_direction(versions: list[list[int]], tags: list[int]) -> list[_Example]:
    directions = permutations(range(len(tags)), 2)
    return [_tag_second((versions[source], versions[target]), tags[target]) for source, target in directions]


def _try_directions(draw: Draw, answer: Any) -> None:
    tags = draw.random.sample(range(90, 100), draw.pick((2, 3), 3, 4))
    draw.call(answer, [_sentence(draw) for _ in tags], tags)


def _within_ratio(examples: list[_Example], ratio: float) -> list[_Example]:
    return [(x, y) for x, y in examples if len(x) <= ratio * len(y) and len(y) <= ratio * len(x)]


def _try_lengths(draw: Draw, answer: Any) -> None:
    examples = [(_sentence(draw), _sentence(draw)[1:-1]) for _ in range(draw.pick(2, 4, 8))]
    draw.call(answer, [example[:: draw.random.choice([1, -1])] for example in examples], draw.random.choice([1.5, 2]))


def _surviving(
    sentences: list[list[int]], backward: dict[int, int], forward: dict[int, int], least: float
) -> list[_Example]:
    sound = {token for token, guess in backward.items() if forward[guess] == token}
    kept = [real for real in sentences if fmean(token in sound for token in real) >= least]
    return [([backward[token] for token in real], real) for real in kept]


def _try_round_trip(draw: Draw, answer: Any) -> None:
    tokens = range(4, 4 + draw.pick(4, 10, 50))
    backward = {token: 500 + draw.random.choice([token, draw.random.choice(tokens)]) for token in tokens}
    forward = {500 + token: token for token in tokens}
    sentences = [draw.random.choices(tokens, k=draw.pick((2, 4), (3, 12))) for _ in range(draw.pick(3, 5, 16))]
    draw.call(answer, sentences, backward, forward, draw.random.choice([0.25, 0.5, 0.75]))


DRAWN = {
    "unknown_share": Check(
        _share_rare,
        _try_unknown,
        {"Count the tokens in `training`, not in `dev`.": ("Counter(training)", "Counter(dev)")},
    ),
    "hide_span": Check(_one_unk, _try_span),
    "infilling_example": Check(_runs_hidden, _try_infilling),
    "with_tag": Check(_tag_second, _try_tag),
    "all_directions": Check(
        _every_direction,
        _try_directions,
        {
            "Make both directions of every two languages.": (
                "permutations(range(len(tags)), 2)",
                "[(i, j) for i, j in permutations(range(len(tags)), 2) if i < j]",
            )
        },
    ),
    "like_lengths": Check(_within_ratio, _try_lengths),
    "round_trip_examples": Check(
        _surviving,
        _try_round_trip,
        {"Count every position, repeated tokens too.": ("sound for token in real", "sound for token in set(real)")},
    ),
}
REPLACES = {"all_directions": "with_tag", "round_trip_examples": "like_lengths", "infilling_example": "hide_span"}
