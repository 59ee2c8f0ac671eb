from dataclasses import replace
from functools import partial

import pytest

from nbutils.corpora import load_corrections
from nbutils.egcm import new_corrector, prepare, read, recipe_for, train_stand_in


@pytest.fixture(scope="session")
def starter():
    return load_corrections("starter")


@pytest.fixture(scope="session")
def stand_in(starter):
    return train_stand_in(starter.train, steps=120)


@pytest.fixture(scope="session")
def recipe():
    return replace(recipe_for("quick"), real=256, dev=32).with_model(dropout=0.0, embedding_dropout=0.0)


@pytest.fixture(scope="session")
def material(starter, stand_in, recipe):
    return prepare(starter, recipe, partial(read, *stand_in))


@pytest.fixture
def corrector(starter, stand_in, recipe):
    """Untrained, but with no layer silent and no bonus for what was written, so that a fault would show."""
    corrector = new_corrector(*stand_in, starter, recipe)
    for weight in corrector.model.parameters():
        weight.data.normal_(std=0.3)
    corrector.model.eval()
    return corrector
