from types import SimpleNamespace

import pytest

from nbutils.course import read_experiment
from nbutils.lab import ONE_PROCESS, SMALL, ladder_trials, process_trials
from nbutils.lab.questions import distinct_trials
from nbutils.low_resource import PLANS
from nbutils.tools.notebooks import find_lessons, read_notebook
from nbutils.training.formats import described

RECIPES = {
    "tuning": {name: trial for trial, name in distinct_trials().items()},
    "ladder": ladder_trials(),
    "processes": {"one process": ONE_PROCESS} | process_trials(ONE_PROCESS),
    "few_pairs": PLANS,
}


@pytest.mark.parametrize("name", RECIPES)
def test_what_is_stored_was_made_by_todays_recipes(name):
    stored = read_experiment(name)
    assert stored["settings"] == described(RECIPES[name])
    assert all([run["seed"] for run in runs] == [0, 1, 2] for runs in stored["runs"].values())


@pytest.mark.parametrize(
    ("number", "stored"),
    [("07", {"small": SMALL}), ("08", {name: PLANS[name] for name in ("plain", "regularised")})],
)
def test_the_recipes_that_a_lesson_spells_out_are_the_stored_ones(number, stored):
    cells = [cell.source for cell in read_notebook(*find_lessons([number])).cells if cell.cell_type == "code"]
    names = {"lesson": SimpleNamespace(by_profile=lambda paper, **_: paper)}
    for name, trial in stored.items():
        exec(next(source for source in cells if f"\n{name} = " in source), names)
        spelled = names[name].but(evaluations=trial.training.evaluations, max_epochs=trial.max_epochs)
        assert vars(spelled).items() <= vars(trial).items()
