"""Lesson 03's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "rms_norm": [
        Case(
            (tensor([[3.0, 4.0], [1.0, 1.0]]),),
            [[0.8485, 1.1314], [1, 1]],
            {
                "Take the mean of the squares, not their sum.": [[0.6, 0.8], [0.7071, 0.7071]],
                "Normalise each vector alone, along the last axis.": [[1.1547, 1.5396], [0.3849, 0.3849]],
            },
        ),
        Case((tensor([[[-2.0, 2.0]]]),), [[[-1, 1]]]),
        Case((tensor([[6.0, 0, 0, 0]]),), [[2, 0, 0, 0]]),
    ],
    "count_encoder_layer": [
        Case((4, 8), 172, {"Add the two LayerNorms.": 156, "Every Linear has a bias too.": 144}),
        Case((256, 512), 527_104),
        Case((2, 3), 49),
    ],
    "sentence_vector": [
        Case(
            (tensor([[[2.0], [4.0], [9.0]]]), tensor([[7, 8, 0]])),
            [[3]],
            {"Leave the padding out.": [[5]], "Divide by the number of real tokens, not by the length.": [[2]]},
        ),
        Case(
            (tensor([[[1.0, 2.0], [5.0, 5.0]], [[1.0, 0.0], [3.0, 2.0]]]), tensor([[4, 0], [4, 5]])), [[1, 2], [2, 1]]
        ),
        Case((tensor([[[1.0], [2], [6]]]), tensor([[4, 5, 6]])), [[3]]),
    ],
    "gated_feed_forward": [
        Case(
            (tensor([[1.0, 2]]), tensor([[1.0, -1], [0, 0]]), tensor([[0.0, 1], [1, 1]]), tensor([[1.0, 2], [3, 4]])),
            [[2, 4]],
            {"Multiply the projections; do not add them.": [[12, 18]], "The ReLU goes on the gate.": [[-7, -8]]},
        ),
        Case(
            (tensor([[1.0]]), tensor([[2.0]]), tensor([[-3.0]]), tensor([[1.0]])),
            [[-6]],
            {"Only the gate goes through the ReLU.": [[0]]},
        ),
        Case((tensor([[[1.0], [2]]]), tensor([[1.0, 1]]), tensor([[1.0, 2]]), tensor([[1.0], [1]])), [[[3], [12]]]),
    ],
}
