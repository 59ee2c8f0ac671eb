"""Lesson 02's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "window_mask": [
        Case(
            (3, 2),
            [[1, 0, 0], [1, 1, 0], [0, 1, 1]],
            {
                "The window is one too wide: it counts the query itself.": [[1, 0, 0], [1, 1, 0], [1, 1, 1]],
                "Your mask shows the future.": [[1, 1, 0], [1, 1, 1], [0, 1, 1]],
                "Rows are queries and columns are keys: yours is transposed.": [[1, 1, 0], [0, 1, 1], [0, 0, 1]],
                "True means visible: yours is inverted.": [[0, 1, 1], [0, 0, 1], [1, 0, 0]],
            },
        ),
        Case((2, 1), [[1, 0], [0, 1]]),
        Case((2, 5), [[1, 0], [1, 1]]),
    ],
    "mask_from_lengths": [
        Case(
            (tensor([1, 2]), 2),
            [[[[1, 0]]], [[[1, 1]]]],
            {
                "Your mask hides queries, not keys.": [[[[1], [0]]], [[[1], [1]]]],
                "Add the axes for heads and queries.": [[1, 0], [1, 1]],
                "Positions count from 0, so compare with <.": [[[[1, 1]]], [[[1, 1]]]],
            },
        ),
        Case((tensor([2]), 4), [[[[1, 1, 0, 0]]]]),
        Case((tensor([3, 1, 2]), 3), [[[[1, 1, 1]]], [[[1, 0, 0]]], [[[1, 1, 0]]]]),
    ],
    "cosine_weights": [
        Case(
            (tensor([[2.0, 0.0]]), tensor([[3.0, 0.0], [0.0, 1.0]])),
            [[0.7311, 0.2689]],
            {
                "Scale both queries and keys to length 1.": [[0.9975, 0.0025]],
                "Scale the keys to length 1 too.": [[0.9526, 0.0474]],
                "Take the softmax over keys, the last axis.": [[1, 1]],
            },
        ),
        Case((tensor([[0.0, 1.0], [1.0, 0.0]]), tensor([[0.0, 5.0], [0.0, -1.0]])), [[0.8808, 0.1192], [0.5, 0.5]]),
        Case((tensor([[3.0, 4]]), tensor([[6.0, 8], [-4, 3], [-3, -4]])), [[0.6652, 0.2447, 0.09]]),
    ],
    "prefix_mask": [
        Case(
            (3, 2),
            [[1, 1, 0], [1, 1, 0], [1, 1, 1]],
            {
                "That is the causal mask: the prefix may see ahead within itself.": [[1, 0, 0], [1, 1, 0], [1, 1, 1]],
                "The prefix must not see what follows it.": [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
                "Join the two masks with or, not and.": [[1, 0, 0], [1, 1, 0], [1, 1, 0]],
            },
        ),
        Case((2, 0), [[1, 0], [1, 1]]),
        Case((4, 2), [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]),
    ],
}
