from dataclasses import replace

import pytest
import torch

from nbutils.cog import CoG, prepare, recipe_for, tokenizer_for
from nbutils.corpora import load_documents


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NBUTILS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def recipe():
    """The vocabulary is so small that many words take several tokens."""
    return replace(recipe_for("quick").adjusted(steps=6), vocabulary_size=330, sources=12, batch_size=3)


@pytest.fixture(scope="session")
def corpus():
    starter = load_documents("starter")
    return replace(starter, train=starter.train[:16], dev=starter.dev[:4])


@pytest.fixture(scope="session")
def tokenizer(corpus, recipe):
    return tokenizer_for(corpus, recipe)


@pytest.fixture(scope="session")
def material(corpus, tokenizer, recipe):
    return prepare(corpus, tokenizer, recipe)


@pytest.fixture
def model(tokenizer, recipe):
    """Random throughout: the quiet start would hide a wrong mask."""
    torch.manual_seed(0)
    return CoG(len(tokenizer), replace(recipe.model, prefix=replace(recipe.model.prefix, encoder_layers=2))).eval()
