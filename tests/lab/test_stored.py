import pytest

from nbutils.course import read_experiment
from nbutils.lab import ONE_PROCESS, ladder_trials, process_trials
from nbutils.lab.questions import distinct_trials
from nbutils.low_resource import PLANS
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
