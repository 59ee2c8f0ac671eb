"""Checks an exercise on worked cases. No solution lives here: only inputs, right results and typical wrong ones."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch

from nbutils.course.exercise_cases import CASES
from nbutils.errors import CourseError


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _same(got: Any, wanted: Any) -> bool:
    got = _plain(got)
    if isinstance(wanted, list | tuple):
        return isinstance(got, list | tuple) and len(got) == len(wanted) and all(map(_same, got, wanted))
    if isinstance(wanted, Mapping):
        return isinstance(got, Mapping) and got.keys() == wanted.keys() and all(_same(got[k], wanted[k]) for k in got)
    if isinstance(wanted, int | float):
        return isinstance(got, int | float) and math.isclose(got, wanted, abs_tol=1e-3)
    return bool(got == wanted)


def verdict(answer: Callable) -> tuple[bool, str]:
    """Whether the function is right, and what to tell its author. Its name says which exercise it answers."""
    name = answer.__name__
    if name not in CASES:
        raise CourseError(f"There is no exercise called {name}: keep the function's name as it was given.")
    for case in CASES[name]:
        call = f"{name}({', '.join(repr(_plain(argument)) for argument in case.arguments)})"
        try:
            with torch.random.fork_rng(devices=[]):  # an attempt must not change the lesson's later results
                got = answer(*copy.deepcopy(case.arguments))
        except NotImplementedError:
            return False, f"To do: {name} is not written yet."
        except Exception as error:
            return False, f"Not yet: {call} raised {type(error).__name__}: {error}"
        if not _same(got, case.right):
            mistakes = [advice for advice, wrong in case.mistakes.items() if _same(got, wrong)]
            advice = "Did you forget to return the result?" if got is None else " ".join(mistakes)
            return False, f"Not yet: {call} gave {_plain(got)!r}, and should give {case.right!r}. {advice}".strip()
    return True, f"Correct: {name} passes all {len(CASES[name])} cases."


def check(answer: Callable) -> None:
    """Try an exercise and say how it went. A wrong answer never stops the lesson."""
    print(verdict(answer)[1])
