"""Every piece's check, against versions that were written apart from the package's, in answers/."""

import inspect
import math
import runpy
from pathlib import Path

import pytest
import torch

from nbutils.course.drawn import SIZES
from nbutils.course.exercises import _expected, attempt, judge, verdict
from nbutils.course.pieces import all_pieces

PIECES = all_pieces()
FILES = [runpy.run_path(str(path)) for path in sorted(Path(__file__).with_name("answers").glob("*.py"))]
RIGHT, WRONG = ({name: each for file in FILES for name, each in file[table].items()} for table in ("RIGHT", "WRONG"))
each_piece = pytest.mark.parametrize("name", PIECES)


def define(name, source):
    """Beside what the package's version has around it, as a lesson imports the same."""
    names = dict(vars(inspect.getmodule(PIECES[name].right)), __name__="__main__")
    exec(source, names := names | {"math": math, "torch": torch, "nn": torch.nn, "F": torch.nn.functional})
    return names[name]


@each_piece
def test_two_right_versions_pass_and_one_on_a_teachers_cases_too(name):
    first, second = (define(name, source) for source in RIGHT[name])
    assert (message := verdict(first)[1]).startswith("Correct"), message
    assert (message := judge(name, attempt(name, second, seed=7), seed=7)[1]).startswith("Correct"), message


@each_piece
def test_three_typical_mistakes_are_refused_with_advice(name):
    assert len(WRONG[name]) >= 3
    for old, new, advice in WRONG[name]:
        assert old in RIGHT[name][0]
        passed, message = verdict(define(name, RIGHT[name][0].replace(old, new)))
        assert not passed and message.startswith("Not yet") and advice in message, (old, message)


@each_piece
def test_the_packages_version_meets_its_own_task_and_earns_nothing(name):
    outcomes = [_expected(name, "visible", number) for number in range(len(SIZES))]
    assert [outcome for outcome in outcomes if outcome.keys() != {"steps", "doing"}] == []
    assert "the package's own" in verdict(PIECES[name].right)[1]


@each_piece
def test_every_slip_is_still_a_mistake_that_a_small_case_shows(name):
    def small(slip):
        return (_expected(name, "visible", number, slip) for number in range(SIZES.count(0)))

    harmless = [
        slip for slip in PIECES[name].slips if all(a == b for a, b in zip(small(slip), small(None), strict=True))
    ]
    assert len(PIECES[name].slips) >= 3 and harmless == []
