import os
import re
import subprocess
import sys
from contextlib import chdir
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

from nbutils import cli
from nbutils.corpora import catalogue, load_corpus, models
from nbutils.course.notebooks import find_lessons, read_notebook, tagged
from nbutils.translation import Translator, recipe_for, shipped_checkpoint

settings.register_profile("course", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("course")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def need():
    """Fetch a corpus or a released model, or skip the test and say why. In CI nothing may skip."""

    def fetch(name):
        try:
            return models.fetch_model(name) if name in models.MODELS else catalogue.fetch(name)
        except catalogue.Unavailable as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return fetch


@pytest.fixture(scope="session")
def tatoeba(need):
    need("tatoeba")
    return load_corpus("real")


@pytest.fixture(scope="session")
def small_corpus():
    corpus = load_corpus("starter")
    return replace(corpus, train=corpus.train[:400], dev=corpus.dev[:40])


@pytest.fixture(scope="session")
def small_recipe():
    """Everything that draws random numbers is on, so that a resumed run has to restore it all."""
    recipe = recipe_for("quick").adjusted(steps=16)
    return replace(recipe, model=replace(recipe.model, width=32, dropout=0.1), token_dropout=0.1, merges=100)


@pytest.fixture(scope="session")
def shipped():
    return Translator.load(shipped_checkpoint("en"))


@pytest.fixture(scope="session")
def solutions():
    """Each exercise's folded solution, as code."""
    cells = [cell for path in find_lessons() for cell in tagged(read_notebook(path), "solution")]
    return {cell.metadata.nbutils.exercise: re.search(r"```python\n(.*?)```", cell.source, re.S)[1] for cell in cells}


@pytest.fixture(scope="session")
def ascii_locale():
    """LC_ALL=C alone is not enough: Python answers it by turning to UTF-8."""
    return {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(scope="session")
def nbutils():
    """Run the command line as a user does."""

    def run(*arguments, stdin=b"", cwd=None, **environment):
        command = [sys.executable, "-m", "nbutils", *map(str, arguments)]
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=environment)
        done.stdout, done.stderr = (stream.decode().replace("\r\n", "\n") for stream in (done.stdout, done.stderr))
        return done

    return run


@pytest.fixture
def in_process(capsys, caplog, monkeypatch):
    """As `nbutils`, without the seconds that a new Python takes to import torch."""

    def run(*arguments, cwd="."):
        with chdir(cwd), monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:
            patch.setattr(sys, "argv", ["nbutils", *map(str, arguments)])
            cli.main()
        (out, err), logged, code = capsys.readouterr(), caplog.messages, ending.value.code
        caplog.clear()
        said = "".join(f"{line}\n" for line in [*logged, *[code] * isinstance(code, str)])
        return SimpleNamespace(returncode=1 if isinstance(code, str) else code, stdout=out, stderr=err + said)

    return run
