"""Lesson 12's cases, worked by hand."""

from nbutils.course.exercise_cases import Case

CASES = {
    "rarity_scores": [
        Case(
            (["the", "sea"], [["the", "sea", "sea"], ["the", "sky"]]),
            [0.6931, 0],
            {"A word counts once in a chunk.": [1.3863, 0], "Use the natural logarithm.": [1, 0]},
        ),
        Case(
            (["a", "a", "b", "z"], [["a", "b"], ["a"], ["c"], ["c"]]),
            [2.0794, 0.6931, 0, 0],
            {"A word counts once in the query.": [2.7726, 1.3863, 0, 0]},
        ),
        Case((["z"], [["a"], ["z"], ["b"]]), [0, 1.0986, 0]),
    ],
    "nucleus": [
        Case(
            ([0.1, 0.6, 0.3], 0.7),
            [1, 2],
            {"The candidate that passes top_p is in.": [1], "Return positions in the list as it was given.": [0, 1]},
        ),
        Case(([0.25, 0.5, 0.125, 0.125], 0.75), [1, 0], {"Stop once top_p is reached exactly.": [1, 0, 2]}),
        Case(([0.1, 0.9], 0.05), [1]),
    ],
    "longest_quotation": [
        Case(
            ([([5, 6], 0, 3), ([7, 8, 9], 0, 5), ([5, 6], 0, 3)],),
            5,
            {"Join phrases that carry on, in chunk 0 too.": 3, "A phrase must start where the last one ended.": 7},
        ),
        Case(([([5, 6], 1, 0), ([7, 8], 2, 2)],), 2, {"The chunk must be the same.": 4}),
        Case(([([5], None, 0), ([6], None, 0)],), 0, {"A token from the vocabulary is not copied.": 1}),
    ],
    "sign_flip_chance": [
        Case(([1, 2, 3],), 0.125, {"The real signs count too.": 0, "Count only the high side.": 0.25}),
        Case(([3, -1, 1],), 0.375, {"A sum equal to the real one counts.": 0.125}),
        Case(([-2],), 1),
    ],
}
