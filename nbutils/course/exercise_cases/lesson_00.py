"""Lesson 00's cases, worked by hand."""

from nbutils.course.exercise_cases import Case

CASES = {
    "exact_match": [
        Case((["Hi.", "Go."], ["hi.", "Run."]), 0.5, {"Ignore case.": 0, "Return a share, not a count.": 1}),
        Case((["a", "b", "c"], ["b", "a", "C"]), 1 / 3, {"Compare each output with its own reference only.": 1}),
        Case((["A", "b"], ["a", "B"]), 1),
    ],
}
