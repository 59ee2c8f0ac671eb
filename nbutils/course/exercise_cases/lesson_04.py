"""Lesson 04's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "token_accuracy": [
        Case(
            (tensor([[[0.0, 1, 0], [0, 1, 0], [1, 0, 0]]]), tensor([[1, 2, 0]])),
            0.5,
            {"Padding must not count as a right answer.": 2 / 3, "Divide by the number of real tokens.": 1 / 3},
        ),
        Case((tensor([[[0.0, 0, 1]], [[0, 1, 0]]]), tensor([[2], [1]])), 1),
        Case(
            (tensor([[[0.0, 1, 0], [0, 1, 0]], [[0, 0, 1], [0, 1, 0]]]), tensor([[1, 1], [1, 0]])),
            2 / 3,
            {"Pool the tokens of all the sentences.": 0.5},
        ),
    ],
    "inverse_sqrt_factor": [
        Case((0, 4), 0.25, {"Steps count from 0, so use step + 1.": 0, "Take the smaller of the two curves.": 2}),
        Case((3, 4), 1, {"Scale the fall so that the peak is 1.": 0.5}),
        Case((15, 4), 0.5, {"The fall follows a square root.": 0.25}),
    ],
    "clip_by_norm": [
        Case(
            ([tensor([3.0]), tensor([4.0])], 1.0),
            [[0.6], [0.8]],
            {"Use one norm over all the gradients, so that the direction is kept.": [[1], [1]]},
        ),
        Case(([tensor([0.3, 0.4])], 1.0), [[0.3, 0.4]], {"Leave a short gradient as it is.": [[0.6, 0.8]]}),
        Case(([tensor([0.0, -6.0])], 2.0), [[0, -2]]),
    ],
    "smoothed_loss": [
        Case(
            (tensor([[[0.0, 0, 1.0986], [5, 0, 0]]]), tensor([[2, 0]]), 0.3),
            0.7305,
            {
                "That is the loss with no smoothing.": 0.5108,
                "Leave the padding out.": 0.872,
                "Divide by the number of real tokens.": 0.3653,
                "The right token gets its part of the smoothing too.": 0.8404,
            },
        ),
        Case(
            (tensor([[[0.0, 0, 0, 0]], [[0, 0, 0, 0]]]), tensor([[1], [3]]), 0.1),
            1.3863,
            {"Take the mean over the tokens, not the sum.": 2.7726},
        ),
        Case((tensor([[[0.0, 1.0986]]]), tensor([[1]]), 0.0), 0.2877, {"Remember the minus sign.": -0.2877}),
    ],
}
