"""Lesson 08's cases, worked by hand."""

from nbutils.course.exercise_cases import Case

CASES = {
    "unknown_share": [
        Case(
            (["a", "a", "b"], ["a", "b", "c", "c", "a"], 2),
            0.6,
            {"A token seen too seldom is OOV too.": 0.4, "Count occurrences, not distinct tokens.": 2 / 3},
        ),
        Case((["x", "x"], ["x"], 2), 0, {"A token seen exactly min_count times is kept.": 1}),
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
}
