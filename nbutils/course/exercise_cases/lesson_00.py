"""Lesson 00's cases: worked by hand, and drawn."""

from typing import Any

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "exact_match": [
        Case((["Hi.", "Go."], ["hi.", "Run."]), 0.5, {"Ignore case.": 0, "Return a share, not a count.": 1}),
        Case((["a", "b", "c"], ["b", "a", "C"]), 1 / 3, {"Compare each output with its own reference only.": 1}),
        Case((["A", "b"], ["a", "B"]), 1),
    ],
}


def _share_equal(outputs: list[str], references: list[str]) -> float:
    hits = [outputs[i].upper() == references[i].upper() for i in range(len(outputs))]
    return hits.count(True) / len(hits)


def _try_matches(draw: Draw, answer: Any) -> None:
    sentences = ["I ran.", "Go home.", "Tom is here.", "Is it far?", "We won!"]
    references = draw.random.choices(sentences, k=draw.pick((3, 6), (7, 40), (200, 300)))
    outputs = [draw.random.choice([s, s.lower(), s.upper(), s[:-1], draw.random.choice(sentences)]) for s in references]
    draw.call(answer, outputs, references)


DRAWN = {
    "exact_match": Check(
        _share_equal,
        _try_matches,
        {
            "Ignore case on both sides.": (
                "outputs[i].upper() == references[i].upper()",
                "outputs[i].lower() == references[i]",
            ),
            "The whole sentence must be equal, not only a part of it.": (" == ", " in "),
        },
    ),
}
