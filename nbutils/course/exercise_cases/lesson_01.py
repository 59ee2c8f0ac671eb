"""Lesson 01's cases, worked by hand."""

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
