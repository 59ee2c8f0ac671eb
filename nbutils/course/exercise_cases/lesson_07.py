"""Lesson 07's cases: worked by hand, and drawn."""

from statistics import fmean
from typing import Any

from nbutils.course.drawn import Check, Draw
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
        Case(([3, 4, 5, 6], 2), 2, {"Stop as soon as `patience` evaluations have failed, not one later.": 3}),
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
    "parallel_step": [
        Case(
            ([1.0, 1.0], [1.0, 2.0, 1.0, 2.0], [-1.0, 0.0, 3.0, 0.0], 0.1),
            [0.8, 0.8],
            {
                "Every process must step with the average gradient, not with its own.": [0.7, 0.9],
                "Take means, not sums: within each part, and then over the processes.": [0.6, 0.6],
                "Step against the gradient.": [1.2, 1.2],
            },
        ),
        Case(
            ([1.0, 3.0], [1.0, 2.0], [0.0, 4.0], 0.2),
            [0.5, 2.5],
            {"The processes exchange gradients, not weights.": [1.5, 1.5]},
        ),
        Case(([2.0], [1.0, 3.0], [1.0, 5.0], 0.5), [1]),
    ],
}


def _staircase(step: int, every: int) -> float:
    return 1 / 2 ** len(range(every, step + 1, every))


def _try_stairs(draw: Draw, answer: Any) -> None:
    every = draw.pick((2, 6), (10, 100), 1000)
    edge = every * draw.random.randint(1, 6)
    for step in (edge - 1, edge):
        draw.call(answer, step, every)


def _out_of_patience(dev_losses: list[float], patience: int) -> int | None:
    failed = [index > 0 and loss >= min(dev_losses[:index]) for index, loss in enumerate(dev_losses)]
    return next((i for i in range(patience, len(failed)) if all(failed[i - patience + 1 : i + 1])), None)


def _try_patience(draw: Draw, answer: Any) -> None:
    count = draw.pick((6, 9), (10, 20), 60)
    losses = [round(2 + 3 / (1 + index) + draw.random.random(), 1) for index in range(count)]
    for patience in (1, draw.pick((2, 3), (3, 6))):
        draw.call(answer, losses, patience)


def _steps_needed(pairs: int, batch_each: int, processes: int) -> int:
    return len(range(0, pairs, batch_each * processes))


def _try_steps(draw: Draw, answer: Any) -> None:
    draw.call(
        answer,
        draw.pick((20, 99), (100, 5000), (20_000, 200_000)),
        draw.pick((2, 8), (16, 64)),
        draw.pick((2, 4), (1, 8)),
    )


def _after_all_reduce(copies: list[float], xs: list[float], ys: list[float], rate: float) -> list[float]:
    owners = [index * len(copies) // len(xs) for index in range(len(xs))]
    gradient = fmean((copies[owner] * x - y) * x for owner, x, y in zip(owners, xs, ys, strict=True))
    return [w - rate * gradient for w in copies]


def _try_processes(draw: Draw, answer: Any) -> None:
    processes = draw.pick((2, 3), (1, 4), 8)
    copies = draw.randn(processes).tolist() if draw.number % 2 else draw.randn(1).tolist() * processes
    xs, ys = draw.integers(-4, 4, 2, processes * draw.pick(2, (3, 8), 32)).float().tolist()
    draw.call(answer, copies, xs, ys, draw.random.choice([0.1, 0.2, 0.5]))


def _pooled_mean(losses: list[float], token_counts: list[int]) -> float:
    return fmean(losses, token_counts)


def _try_joint(draw: Draw, answer: Any) -> None:
    counts = [draw.pick((1, 9), (10, 200), (300, 2000)) for _ in range(draw.pick((2, 3), (2, 4), 8))]
    draw.call(answer, [round(draw.random.uniform(1, 8), 1) for _ in counts], counts)


DRAWN = {
    "halving_factor": Check(_staircase, _try_stairs),
    "stop_at": Check(_out_of_patience, _try_patience),
    "steps_per_epoch": Check(_steps_needed, _try_steps),
    "parallel_step": Check(
        _after_all_reduce,
        _try_processes,
        {
            "Each process finds its gradient at its own weight.": ("copies[owner]", "copies[0]"),
            "Give each process neighbouring examples: the first part goes to process 0.": (
                "index * len(copies) // len(xs)",
                "index % len(copies)",
            ),
        },
    ),
    "joint_loss": Check(_pooled_mean, _try_joint),
}
REPLACES = {"parallel_step": "steps_per_epoch"}
