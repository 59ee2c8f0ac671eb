"""Lesson 06's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "attention_entropy": [
        Case(
            (tensor([[0.5, 0.5], [0.25, 0.75]]),),
            [1, 0.8113],
            {"Use log2, for bits.": [0.6931, 0.5623], "Remember the minus sign.": [-1, -0.8113]},
        ),
        Case((tensor([[1.0, 0.0, 0.0]]),), [0]),
        Case((tensor([[0.25, 0.25, 0.25, 0.25]]),), [2]),
    ],
    "previous_token_share": [
        Case(
            (tensor([[0.5, 0.5, 0.0], [0.8, 0.1, 0.1], [0.0, 0.4, 0.6]]),),
            0.6,
            {"That is the next token: go below the diagonal.": 0.3, "The first query has no previous token.": 0.4},
        ),
        Case((tensor([[1.0, 0.0], [0.0, 1.0]]),), 0),
        Case((tensor([[1.0, 0.0], [1.0, 0.0]]),), 1),
    ],
    "mutual_links": [
        Case(
            (tensor([[0.9, 0.1], [0.6, 0.4]]),),
            [[1, 0], [0, 0]],
            {"A link must be the strongest in its column too.": [[1, 0], [1, 0]], "Use and, not or.": [[1, 0], [1, 1]]},
        ),
        Case((tensor([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]),), [[0, 0, 1], [1, 0, 0]]),
        Case((tensor([[0.7, 0.3], [0.2, 0.8], [0.6, 0.4]]),), [[1, 0], [0, 1], [0, 0]]),
    ],
    "rollout": [
        Case(
            (tensor([[[0.0, 1], [0, 1]], [[1, 0], [1, 0]]]),),
            [[0.5, 0.5], [0.25, 0.75]],
            {
                "The higher layer goes on the left.": [[0.75, 0.25], [0.5, 0.5]],
                "Average each matrix with the identity first.": [[0, 1], [0, 1]],
            },
        ),
        Case(
            (tensor([[[0.0, 1], [1, 0]]]),),
            [[0.5, 0.5], [0.5, 0.5]],
            {"Halve the sum, so that rows add up to 1.": [[1, 1], [1, 1]]},
        ),
        Case((tensor([[[0.0, 1], [0, 1]]] * 3),), [[0.125, 0.875], [0, 1]]),
    ],
}
