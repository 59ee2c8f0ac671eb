"""Lesson 05's cases, worked by hand."""

from nbutils.course.exercise_cases import Case

CASES = {
    "banned_tokens": [
        Case(([5, 6, 7, 5],), [6], {"Ban only what has followed the last token.": [5, 6, 7]}),
        Case(([4, 9, 4, 8, 4],), [8, 9], {"Collect every follower, in rising order.": [9, 8]}),
        Case(([4, 4, 4],), [4], {"Name each token once.": [4, 4]}),
        Case(([4, 5],), []),
    ],
    "rank_drafts": [
        Case(([-2.0, -3.0], [2, 6], 1.0), 1, {"Divide by the length, and take the highest score.": 0}),
        Case(([-2.0, -3.0], [2, 6], 0.0), 0, {"Raise the length to the power alpha.": 1}),
        Case(([-4.0, -3.0, -5.0], [4, 1, 9], 0.5), 2),
    ],
    "character_recall": [
        Case(("aab", "abbb", 1), 0.5, {"That is precision: divide by the reference's count.": 2 / 3}),
        Case(("a b", "abc", 2), 0.5, {"Remove the spaces first.": 0}),
        Case(("aaa", "ab", 1), 0.5, {"An n-gram earns credit only as often as the reference has it.": 1.5}),
    ],
    "consensus": [
        Case(
            ([list("abcxyz"), list("ab"), list("abc"), list("x")],),
            2,
            {
                "Divide by the tokens that either has, or the longest hypothesis wins.": 0,
                "Take the most agreement, not the least.": 3,
            },
        ),
        Case(([["a"], ["b"], ["b"]],), 1, {"An equal hypothesis counts too.": 0, "In a tie, take the first.": 2}),
        Case(([["a", "a"]],), 0),
    ],
}
