import gc
import multiprocessing
import os
import re
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

from nbutils.corpora import catalogue, downloads, load_corpus, models
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged
from nbutils.translation import Translator, recipe_for, shipped_checkpoint

settings.register_profile("course", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("course")


def pytest_collection_finish():
    gc.freeze()  # what has been imported stays, so the garbage collector need not search it again


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def need():
    """Fetch a corpus or a released model, or skip the test and say why. In CI nothing may skip."""

    def fetch(name):
        try:
            return models.fetch_model(name) if name in models.MODELS else catalogue.fetch(name)
        except downloads.Unavailable as error:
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
    """LC_ALL=C alone is not enough: Python answers it with UTF-8 mode, which NumPy needs in a Chinese folder."""
    return {"LC_ALL": "C", "PYTHONUTF8": "0" if sys.prefix.isascii() else "1", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(scope="session")
def start_python(tmp_path_factory):
    """Start `python ARGUMENTS` as a process of its own, after the code `prepare`. Its `finish()` gives the result.

    Importing torch takes longer than most commands, so it is forked from a Python that has done that, where it can be.
    """
    forks = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    forks.set_forkserver_preload(
        ["nbutils.cli", "nbutils.tools.runner", "nbutils.translation", "torch._dynamo", "papermill"]
    )

    def start(*arguments, stdin=b"", cwd=None, prepare="", **environment):
        folder = tmp_path_factory.mktemp("process")
        for name, content in {"stdin": stdin, "stdout": b"", "stderr": b""}.items():
            (folder / name).write_bytes(content)
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        job = {"job": ([*map(str, arguments)], folder, cwd or Path.cwd(), environment, prepare)}
        process = forks.Process(
            target=runpy.run_path, args=(str(Path(__file__).with_name("forked.py")), job, "__forked__")
        )
        process.start()

        def finish():
            process.join(600)
            process.kill()
            out, err = (text((folder / name).read_bytes()) for name in ("stdout", "stderr"))
            return SimpleNamespace(returncode=process.exitcode, stdout=out, stderr=err)

        process.finish = finish
        return process

    return start


def text(output):
    return output.decode().replace("\r\n", "\n")


@pytest.fixture(scope="session")
def nbutils(start_python):
    """Run the command line as a user does."""

    def run(*arguments, stdin=b"", cwd=None, **environment):
        if not any(name.startswith(("PYTHON", "LC_", "HF_")) for name in environment):
            return start_python("-m", "nbutils", *arguments, stdin=stdin, cwd=cwd, **environment).finish()
        # Python and its libraries read these as they start.
        command = [sys.executable, "-m", "nbutils", *map(str, arguments)]
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=environment)
        done.stdout, done.stderr = text(done.stdout), text(done.stderr)
        return done

    return run


@pytest.fixture(scope="session")
def few_pairs_file(small_corpus, tmp_path_factory):
    """For a command that must train, whatever it learns."""
    (path := tmp_path_factory.mktemp("my data") / "pairs.tsv").write_text(
        "".join(f"{zh}\t{en}\n" for zh, en in small_corpus.train[:40]), "utf-8"
    )
    return path
