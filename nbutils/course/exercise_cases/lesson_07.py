"""Lesson 07's cases, worked by hand."""

from nbutils.course.exercise_cases import Case

CASES = {
    "halving_factor": [
        Case((3, 2), 0.5, {"Divide with //, so that the rate falls in stairs.": 0.3536, "Steps count from 0.": 0.25}),
        Case((0, 5), 1, {"The first stair is the full rate.": 0.5}),
        Case((30, 10), 0.125, {"Halve again at each stair.": 1 / 6}),
    ],
    "stop_at": [
        Case(
            ([5, 3, 4, 3.5, 2], 2),
            3,
            {
                "Return where the run stops, not where it was best.": 1,
                "Compare with the best so far, not the last.": None,
            },
        ),
        Case(([5, 6, 4, 5, 3], 2), None, {"A new best starts the count again.": 3}),
        Case(([2, 2], 1), 1, {"Equalling the best does not beat it.": None}),
    ],
    "steps_per_epoch": [
        Case((1000, 32, 2), 16, {"The last, smaller batch is a step too.": 15, "The processes step together.": 32}),
        Case((64, 8, 4), 2, {"Add no step when the batches come out even.": 3}),
        Case((5, 8, 1), 1),
    ],
    "joint_loss": [
        Case(([1.0, 3.0], [30, 10]), 1.5, {"Weight each loss by its tokens.": 2, "Divide by all the tokens.": 30}),
        Case(([2.0, 9.0, 4.0], [5, 0, 5]), 3),
        Case(([2.5], [7]), 2.5),
    ],
}
