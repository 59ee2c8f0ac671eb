"""Lesson 14's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "after_softmax": [
        Case(
            (tensor([[0.0, 0, 0, 0]]), tensor([1, 0, 0, 1])),
            [[0, 0.5, 0.5, 0]],
            {"The GAM is 0 at the keys to keep.": [[0.5, 0, 0, 0.5]], "Each row must sum to 1.": [[0, 0.25, 0.25, 0]]},
        ),
        Case((tensor([[0.0, 9, 1.0986], [1.0986, 9, 0]]), tensor([0, 1, 0])), [[0.25, 0, 0.75], [0.75, 0, 0.25]]),
        Case((tensor([[0.0, 0.6931]]), tensor([0, 0])), [[1 / 3, 2 / 3]]),
    ],
    "runs_from": [
        Case(
            ([1, 5], [2, 3], 7),
            [False, True, True, False, False, True, True],
            {"A run of 2 covers its start and one more.": [False, True, True, True, False, True, True]},
        ),
        Case(([0, 1], [2, 2], 4), [True, True, True, False]),
        Case(([1], [1], 2), [False, True]),
    ],
    "rival_margin": [
        Case(
            (tensor([2.0, 1.5, 0, 9]), 0, [1, 2]),
            0.5,
            {"Only the confusion set competes.": 8, "Take the set's highest logit, not its mean.": 0},
        ),
        Case((tensor([5.0, 1]), 0, [1]), 0, {"The loss is never negative.": -3}),
        Case((tensor([0.0, 3]), 0, []), 0),
    ],
    "masks_per_pass": [
        Case((7, 3), [7, 4, 2], {"Round down.": [7, 5, 3], "The first pass fills all the masks.": [4, 2, 0]}),
        Case((1, 3), [1, 0, 0]),
        Case((10, 4), [10, 7, 5, 2], {"Take each share of N, not of the last count.": [10, 7, 3, 0]}),
    ],
    "both_precisions": [
        Case(
            (["ax", "bx", "cc", "dx", "ee"], ["aa", "bb", "cc", "dd", "ee"], ["aa", "by", "cy", "dx", "ee"]),
            [1 / 3, 0.5],
            {"The papers' comes first.": [0.5, 1 / 3], "A sentence left alone claims nothing.": [0.4, 0.5]},
        ),
        Case((["x", "x"], ["a", "b"], ["a", "y"]), [0.5, 1]),
        Case((["x", "b"], ["a", "b"], ["a", "c"]), [0.5, 0.5]),
    ],
}
