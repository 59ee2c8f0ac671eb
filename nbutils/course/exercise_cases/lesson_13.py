"""Lesson 13's cases, worked by hand."""

from torch import tensor

from nbutils.course.exercise_cases import Case

CASES = {
    "same_sound": [
        Case(
            ("买", {"卖": "mai4", "买": "mai3", "门": "men2", "埋": "mai2"}),
            "卖埋",
            {"Leave the character itself out.": "卖买埋", "Ignore the tone.": ""},
        ),
        Case(("妈", {"妈": "ma1", "买": "mai3", "马": "ma3"}), "马", {"The whole syllable must match.": "买马"}),
        Case(("门", {"门": "men2", "书": "shu1"}), ""),
    ],
    "outside_top_k": [
        Case(
            (tensor([[3.0, 2, 1, 0], [3, 2, 1, 0], [0, 1, 2, 3]]), tensor([1, 2, 3]), 2),
            [False, True, False],
            {"True marks a suspect: the opposite of the GAM.": [True, False, True]},
        ),
        Case((tensor([[0.0, 1], [1, 0]]), tensor([0, 0]), 1), [True, False]),
        Case((tensor([[1.0, 2, 3]]), tensor([0]), 3), [False]),
    ],
    "best_possible_recall": [
        Case(
            ([{1, 4}, {2}, set()], [{1, 3}, {0, 2}, {5}]),
            0.5,
            {
                "Count sentences, and only those that have errors.": 2 / 3,
                "One error found is not enough.": 1,
                "False suspects do no harm here.": 0,
            },
        ),
        Case(([{0}, {1}, {2}, {3}], [{0}, set(), set(), {2}]), 0.25),
        Case(([{0, 1}], [{0, 1, 5}]), 1),
    ],
    "tokens_read": [
        Case(([10, 3], 5), 75, {"Three characters need only three copies.": 85, "Count [CLS] and [SEP].": 59}),
        Case(([10, 3], None), 135, {"[CLS] and [SEP] are read, but never masked.": 169}),
        Case(([4], 2), 12),
    ],
}
