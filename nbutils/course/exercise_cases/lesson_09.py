"""Lesson 09's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "fading_weight": [
        Case(
            (2, 4, 0.125),
            0.5,
            {"That is the paper's cut-off: yours should fade.": 1, "Layer l ends at l / 2n, not l / n.": 0.75},
        ),
        Case((1, 4, 0.5), 0, {"A weight never goes below 0.": -3}),
        Case((4, 4, 0.9), 1, {"The last layer never fades.": 0}),
        Case((3, 6, 0.0), 1),
    ],
    "shifted_targets": [
        Case(
            (tensor([[7, 8, 9, 5]]), 2),
            [[[8, 9]], [[9, 5]]],
            {"The first target is one place on, not the byte itself.": [[[7, 8]], [[8, 9]]]},
        ),
        Case((tensor([[1, 2, 3, 4], [5, 6, 7, 8]]), 3), [[[2], [6]], [[3], [7]], [[4], [8]]]),
        Case((tensor([[4, 5, 6]]), 1), [[[5, 6]]]),
    ],
    "word_perplexity": [
        Case((1.0, "to be"), 5.6569, {"Bits need base 2, not e.": 12.1825, "The spaces cost bits too.": 4}),
        Case((2.0, "a\nb c d"), 11.3137, {"Line breaks divide words too.": 25.3984}),
        Case((3.0, "ab"), 64),
    ],
    "top_k_chances": [
        Case(
            (tensor([0.0, 1.0, 2.0]), 2),
            [0, 0.2689, 0.7311],
            {
                "Make the kept probabilities sum to 1 again.": [0, 0.2447, 0.6652],
                "Leave each probability in its own place.": [0.7311, 0.2689],
                "A logit of 0 is not a probability of 0: use -inf.": [0.09, 0.2447, 0.6652],
            },
        ),
        Case((tensor([-1.0, -3.0]), 1), [1, 0]),
        Case((tensor([1.0, 0, -5, 0]), 3), [0.5761, 0.2119, 0, 0.2119]),
    ],
}
