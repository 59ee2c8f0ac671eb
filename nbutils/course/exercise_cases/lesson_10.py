"""Lesson 10's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "whole_words": [
        Case(
            (["the", "lob", "##st", "##er", "."],),
            [[0], [1, 2, 3], [4]],
            {"A ## piece belongs to the word before it.": [[0], [1], [2, 3], [4]]},
        ),
        Case((["[CLS]", "a", "##b", "[SEP]"],), [[1, 2]], {"Leave [CLS] and [SEP] out.": [[0], [1, 2], [3]]}),
        Case((["a", "b"],), [[0], [1]]),
    ],
    "segment_ids": [
        Case(
            (tensor([[2, 7, 3, 8, 3]]), 3),
            [[0, 0, 0, 1, 1]],
            {"The first [SEP] belongs to A.": [[0, 0, 1, 1, 1]], "Count only earlier [SEP]s.": [[0, 0, 1, 1, 2]]},
        ),
        Case((tensor([[5, 9, 7, 7, 9], [5, 7, 7, 7, 9]]), 9), [[0, 0, 1, 1, 1], [0, 0, 0, 0, 0]]),
        Case((tensor([[2, 3, 7, 7, 3]]), 3), [[0, 0, 1, 1, 1]]),
    ],
    "trim_pair": [
        Case(
            ([1, 2, 3, 4, 5], [6, 7], 5),
            [[3, 4, 5], [6, 7]],
            {"Cut A at its front, to keep the place where A and B meet.": [[1, 2, 3], [6, 7]]},
        ),
        Case(([1, 2], [3, 4, 5, 6], 3), [[1, 2], [3]], {"When they are equally long, cut B.": [[2], [3, 4]]}),
        Case(([1], [2], 9), [[1], [2]]),
    ],
    "top_k_accuracy": [
        Case(
            (tensor([[3.0, 2, 1], [3, 2, 1], [3, 2, 1]]), tensor([1, 2, -100]), 2),
            0.5,
            {"Leave out the positions where nothing is asked.": 1 / 3, "Look at the best k, not only the best.": 0},
        ),
        Case((tensor([[0.0, 1], [1, 0]]), tensor([1, 0]), 1), 1, {"Token 0 is a target like any other.": 0.5}),
        Case((tensor([[1.0, 2, 3, 4], [4, 3, 2, 1], [1, 3, 2, 4]]), tensor([0, 2, 2]), 3), 2 / 3),
    ],
}
