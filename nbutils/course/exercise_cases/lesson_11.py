"""Lesson 11's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "backward_match": [
        Case(
            (["new", "york", "times"], {"new york", "york times"}),
            ["new", "york times"],
            {"That matches from the front.": ["new york", "times"], "Use reading order.": ["york times", "new"]},
        ),
        Case((["a", "b", "c", "d"], {"b c", "a b c"}), ["a b c", "d"], {"Take the longest.": ["a", "b c", "d"]}),
        Case(([], {"a b"}), []),
    ],
    "best_span": [
        Case(
            ([0, 1, 9], [8, 2, 4], 3),
            [1, 2],
            {"A span cannot end before it starts.": [2, 0], "A span has at least two tokens.": [2, 2]},
        ),
        Case(([5, 0, 0, 0], [0, 1, 2, 4], 3), [0, 2], {"That span is one token too long.": [0, 3]}),
        Case(([1, 4, 0], [9, 1, 2], 2), [1, 2]),
    ],
    "start_end_loss": [
        Case(
            (tensor([[0.0, 0], [0, 0]]), tensor([[0.0, 0], [0, 0]]), tensor([0, 0]), tensor([1, 1])),
            1.3863,
            {"Add the two losses.": 0.6931, "Average each loss over the questions.": 2.7726},
        ),
        Case(
            (tensor([[1.0, 0]]), tensor([[0.0, 2]]), tensor([0]), tensor([1])),
            0.4402,
            {"Starts go with `first`, and ends with `last`.": 3.4402},
        ),
        Case((tensor([[0.0, 0, 0]]), tensor([[0.0, 0, 0]]), tensor([0]), tensor([2])), 2.1972),
    ],
    "reciprocal_rank": [
        Case(
            (tensor([[3.0, 2, 1, 0], [3, 2, 1, 0]]), tensor([0, 3])),
            0.625,
            {"Take 1 / rank before the mean.": 0.4, "That is the mean rank.": 2.5},
        ),
        Case((tensor([[1.0, 1, 0]]), tensor([0])), 0.5, {"A tie counts against the target.": 1}),
        Case((tensor([[0.0, 5, 1], [2, 1, 3]]), tensor([1, 1])), 2 / 3),
    ],
}
