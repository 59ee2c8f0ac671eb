"""Lesson 09's cases: worked by hand, and drawn."""

import math
from typing import Any

from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "fading_weight": [
        Case(
            (2, 4, 0.125),
            0.5,
            {"That is the paper's cut-off: yours should fade.": 1, "Layer l ends at l / 2n, not l / n.": 0.75},
        ),
        Case((1, 4, 0.5), 0, {"A weight never goes below 0.": -3}),
        Case((4, 4, 0.9), 1, {"The last layer never fades.": 0}),
        Case((3, 6, 0.0), 1),
    ],
    "shifted_targets": [
        Case(
            (tensor([[7, 8, 9, 5]]), 2),
            [[[8, 9]], [[9, 5]]],
            {"The first target is one place on, not the byte itself.": [[[7, 8]], [[8, 9]]]},
        ),
        Case((tensor([[1, 2, 3, 4], [5, 6, 7, 8]]), 3), [[[2], [6]], [[3], [7]], [[4], [8]]]),
        Case((tensor([[4, 5, 6]]), 1), [[[5, 6]]]),
    ],
    "word_perplexity": [
        Case((1.0, "to be"), 5.6569, {"Bits need base 2, not e.": 12.1825, "The spaces cost bits too.": 4}),
        Case((2.0, "a\nb c d"), 11.3137, {"Line breaks divide words too.": 25.3984}),
        Case((3.0, "ab"), 64),
    ],
    "top_k_chances": [
        Case(
            (tensor([0.0, 1.0, 2.0]), 2),
            [0, 0.2689, 0.7311],
            {
                "Make the kept probabilities sum to 1 again.": [0, 0.2447, 0.6652],
                "Leave each probability in its own place.": [0.7311, 0.2689],
                "A logit of 0 is not a probability of 0: use -inf.": [0.09, 0.2447, 0.6652],
            },
        ),
        Case((tensor([-1.0, -3.0]), 1), [1, 0]),
        Case((tensor([1.0, 0, -5, 0]), 3), [0.5761, 0.2119, 0, 0.2119]),
    ],
}


def _fade(layer: int, depth: int, progress: float) -> float:
    cut_off = layer / depth / 2
    return (cut_off - min(progress, cut_off)) / cut_off if layer < depth else 1.0


def _try_fade(draw: Draw, answer: Any) -> None:
    depth = draw.pick((2, 6), (7, 12), 64)
    layer = draw.random.randrange(1, depth)
    for progress in (draw.random.uniform(0, layer / depth / 2), draw.random.random()):
        draw.call(answer, layer, depth, round(progress, 3))
        draw.call(answer, depth, depth, round(progress, 3))


def _shifts(window: Tensor, count: int) -> list[Tensor]:
    return [window.roll(-ahead, dims=1)[:, :-count] for ahead in range(1, count + 1)]


def _try_shifts(draw: Draw, answer: Any) -> None:
    count = draw.pick((1, 3), (1, 5))
    draw.call(answer, draw.integers(0, 255, draw.pick((1, 2), (1, 5)), draw.pick((1, 4), (5, 9), 64) + count), count)


def _perplexity(bits: float, text: str) -> float:
    return math.exp(math.log(2) * bits / (len(text.split()) / len(text)))


def _try_perplexity(draw: Draw, answer: Any) -> None:
    words = draw.random.choices(["to", "be,", "or", "not", "café", "question"], k=draw.pick((1, 4), (5, 20), 200))
    text = "".join(word + draw.random.choice([" ", " ", "\n", "\n\n"]) for word in words)
    draw.call(answer, draw.random.randint(10, 25) / 10, text)


def _top_k(logits: Tensor, k: int) -> Tensor:
    powers = logits.exp() * (logits.argsort(descending=True).argsort() < k)
    return powers / powers.sum()


def _try_top_k(draw: Draw, answer: Any) -> None:
    count = draw.pick((3, 6), (7, 30), 256)
    draw.call(answer, draw.distinct(count), draw.random.randint(1, count))


DRAWN = {
    "fading_weight": Check(_fade, _try_fade),
    "shifted_targets": Check(_shifts, _try_shifts),
    "word_perplexity": Check(
        _perplexity,
        _try_perplexity,
        {"The bits are for each character, so count characters, not bytes.": ("len(text))", "len(text.encode()))")},
    ),
    "top_k_chances": Check(_top_k, _try_top_k),
}
