"""A setting is done as asked, or refused in one sentence that names it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from torch import nn

from nbutils import CourseError
from nbutils.bert import BertSettings
from nbutils.bert import recipes as bert
from nbutils.charlm import Auxiliary, CharModel
from nbutils.charlm import recipes as charlm
from nbutils.cog import new_cog
from nbutils.cog import recipes as cog
from nbutils.course import start_lesson
from nbutils.egcm import recipes as egcm
from nbutils.lab import SMALL
from nbutils.low_resource import PLANS
from nbutils.settings import all_settings
from nbutils.training import TrainingSettings
from nbutils.training.formats import fingerprint
from nbutils.transformer import TransformerSettings
from nbutils.translation import TEXTBOOK

RECIPES = {"translation": TEXTBOOK, "trial": SMALL, "plan": PLANS["plain"]}
RECIPES |= {system.__package__: system.recipe_for("quick") for system in (charlm, bert, cog, egcm)}
each_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
WRONG = {
    "positions": (["rotary", "Learned", None], "choose 'learned'"),
    "norm": (["rms"], "choose 'post' or 'pre'"),
    "activation": (["swish"], "choose 'relu' or 'gelu'"),
    "optimizer": (["sgd"], "choose 'adam', 'muon' or 'momentum'"),
    "width": ([0, -8, 7.5, "64", True], "must be"),
    "steps": ([0, -1, None], "must be"),
    "dropout": ([-0.1, 1.5, math.nan], "must be"),
    "warmup": ([100], "less than or equal to 1"),
    "learning_rate": ([-1e-3, math.nan, math.inf, "1e-3"], "must be"),
    "clip": ([0, math.nan], "greater than 0"),
    "mixed_precision": (["no"], "boolean"),
}


@each_recipe
def test_a_wrong_value_is_refused_by_name(recipe):
    for name, (values, advice) in WRONG.items():
        for value in values:
            with pytest.raises(CourseError, match=f"^The setting {name} cannot be {value!r}: .*{advice}.*\\.$"):
                recipe.but(**{name: value})


@each_recipe
def test_no_field_takes_just_anything(recipe):
    for name, value in all_settings(vars(recipe)).items():
        for wrong in [object(), *[-1] * (type(value) is int)]:
            with pytest.raises(CourseError, match=name):
                recipe.but(**{name: wrong})


@each_recipe
def test_but_and_adjusted_reach_every_part(recipe):
    changed = recipe.but(width=24, clip=2.0).adjusted(7, 0.5)
    assert all_settings(vars(changed)).items() >= {"width": 24, "clip": 2.0, "steps": 7, "learning_rate": 0.5}.items()
    assert changed.planned(steps_per_pass=1).steps == 7 and type(changed) is type(recipe)
    assert recipe.but() == recipe.adjusted() == recipe.adjusted(0, 0) == recipe
    with pytest.raises(CourseError, match="no setting 'widht'.*width"):
        recipe.but(widht=8)


def test_a_name_that_a_recipe_shares_with_its_model_changes_in_both():
    @dataclass(frozen=True, kw_only=True)
    class Mine(type(TEXTBOOK)):
        dropout: float = 0.0

    changed = Mine(**vars(TEXTBOOK)).but(dropout=0.5)
    assert changed.dropout == changed.model.dropout == 0.5


def test_cogs_encoders_change_together_and_must_fit_each_other():
    model = cog.recipe_for("quick").but(width=16).model
    assert model.prefix.width == model.phrase.width == 16
    with pytest.raises(CourseError, match="same even width"):
        new_cog(model.but(phrase=model.phrase.but(width=32)), tokenizer=range(9))


@pytest.mark.parametrize(
    "make",
    [
        lambda: BertSettings(positions="sinusoidal"),
        lambda: CharModel(TransformerSettings(positions="sinusoidal")),
        lambda: charlm.recipe_for("quick").but(positions="sinusoidal"),
        lambda: egcm.recipe_for("quick").with_model(positions="sinusoidal"),
    ],
)
def test_sinusoids_are_refused_where_they_would_be_ignored(make):
    with pytest.raises(CourseError, match="choose 'learned'"):
        make()


@pytest.mark.parametrize("system", [charlm, bert, cog, egcm])
def test_a_recipe_offers_no_setting_that_its_model_ignores(system):
    with pytest.raises(CourseError, match="no setting 'tie_output'"):
        system.recipe_for("quick").but(tie_output=True)


def test_replace_and_a_constructor_check_too():
    for make in (
        lambda: replace(TEXTBOOK, batch_size=0),
        lambda: Auxiliary(layers="no"),
        lambda: TrainingSettings(steps=0),
    ):
        with pytest.raises(CourseError, match="cannot be"):
            make()


def test_numbers_from_numpy_and_fields_of_a_learners_own_are_taken():
    @dataclass(frozen=True, kw_only=True)
    class Mine(TransformerSettings):
        window: int = None
        gate: nn.Module = None
        later: "Unknown" = None  # noqa: F821

    mine = Mine(width=np.int64(16), dropout=np.float64(0.5), gate=nn.ReLU(), later=1)
    assert type(mine.width) is int and TEXTBOOK.but(model=mine, window=3).model.window == 3


@each_recipe
def test_a_new_field_changes_no_hash_until_it_is_used(recipe):
    @dataclass(frozen=True, kw_only=True)
    class Later(TrainingSettings):
        patience: int = 0  # a name that another class has had from the start
        stages: list[int] = field(default_factory=list)

    later = recipe.but(training=Later(**vars(recipe.training)))
    assert fingerprint(later) == fingerprint(recipe)
    assert len({fingerprint(each) for each in (later, later.but(patience=1), later.but(stages=[1]))}) == 3


def test_a_lesson_needs_no_seed_and_an_unknown_parameter_gets_a_sentence():
    lesson = start_lesson(profile="quick", device="cpu")
    assert (lesson.seed, lesson.data, lesson.options) == (0, "auto", {})
    with pytest.raises(CourseError, match="Unknown parameter 'temperature': choose from profile, "):
        start_lesson(temperature=0.7)
