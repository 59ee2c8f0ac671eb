"""What the release stored opens whole."""

import json

import pytest
import torch

from nbutils import CourseError
from nbutils.cog import PhraseTable, build_table, load_cog
from nbutils.course import experiments
from nbutils.egcm import cached_read, read
from nbutils.lab import ONE_PROCESS, process_trials
from nbutils.tools.figures import read_figures
from nbutils.tools.notebooks import read_notebook
from nbutils.tools.ranges import main as print_ranges
from nbutils.translation import Translator

from . import trainings


def found(stored, name):
    return json.loads((stored / "found.json").read_bytes())[name]


@pytest.mark.parametrize("name", trainings.RUNS)
def test_a_checkpoint_gives_what_it_gave(stored, name):
    assert trainings.some(trainings.RUNS[name][1](stored / name)) == pytest.approx(
        found(stored, name)["output"], abs=5e-3
    )


@pytest.mark.parametrize("name", trainings.RUNS)
def test_an_unfinished_run_goes_on_as_it_would_have(stored, name):
    steps = []
    history = trainings.RUNS[name][0](
        folder=stored / name, resume=True, watch=lambda history: steps.append(history.step)
    )
    assert steps == list(range(trainings.STOP + 1, trainings.STEPS + 1))
    assert history.losses == pytest.approx(found(stored, name)["losses"], abs=2e-3)


def test_a_model_whose_buffers_were_never_stored_loads_and_resumes(stored, caplog):
    loaded = Translator.load(stored / "batch-norm", build=trainings.WithBatchNorm)
    assert loaded.model.steady.bias.any() and not loaded.model.steady.running_mean.any()
    assert "lack this model's buffers" in caplog.text
    assert trainings.translator(build=trainings.WithBatchNorm, folder=stored / "batch-norm", resume=True).finished


def test_misspelt_positions_still_mean_the_sinusoids_that_they_gave(stored):
    output = trainings.some(trainings.RUNS["translator"][1](stored / "misspelt"))
    assert output == pytest.approx(found(stored, "misspelt")["output"], abs=5e-3)
    history = trainings.translator(folder=stored / "misspelt", resume=True)
    assert history.losses == pytest.approx(found(stored, "translator")["losses"], abs=2e-3)


def test_a_run_with_a_learners_own_training_settings_resumes(stored):
    assert trainings.translator(
        training=trainings.OwnTraining(steps=6.0), folder=stored / "subclass", resume=True
    ).finished


def test_a_released_run_says_what_it_began_with(stored):
    with pytest.raises(CourseError, match=r"began with other settings \(seed = 0, not 1\)"):
        trainings.translator(folder=stored / "translator", resume=True, seed=1)


def test_a_phrase_table_opens_and_is_found_in_the_cache(stored, monkeypatch):
    monkeypatch.setenv("NBUTILS_CACHE", str(stored / "cache"))
    (path,), (model, tokenizer) = stored.glob("cache/phrase-tables/*"), load_cog(stored / "cog")
    table = PhraseTable.load(path, model, tokenizer)
    assert tokenizer.decode(table.collection.chunks.flatten()) == " " + " ".join(trainings.DOCUMENTS)
    torch.testing.assert_close(table.rows, PhraseTable.encode(model, table.collection).rows, atol=5e-3, rtol=0)
    build_table(model, tokenizer, trainings.DOCUMENTS)
    assert list(path.parent.iterdir()) == [path]


def test_cached_readings_need_no_bert(stored, monkeypatch):
    monkeypatch.setenv("NBUTILS_CACHE", str(stored / "cache"))
    bert, tokenizer = trainings.stand_in()[1]
    cached, fresh = (
        cached_read(None, tokenizer, trainings.SENTENCES, "stand-in"),
        read(bert, tokenizer, trainings.SENTENCES),
    )
    torch.testing.assert_close([each.tokens for each in cached], [each.tokens for each in fresh])


def test_an_experiment_is_read_and_none_of_it_is_run_again(stored, monkeypatch):
    monkeypatch.setattr("nbutils.training.experiments.course_folder", lambda name: stored)
    trials = {"one process": ONE_PROCESS} | process_trials(ONE_PROCESS)
    experiments.run_experiment("processes", "", "tatoeba", trials, range(3), lambda *_: pytest.fail("It ran again."))
    assert [len(seeds) for seeds in experiments.read_experiment("processes")["runs"].values()] == [3] * 4


def test_a_report_and_a_lessons_figures_are_read(stored, lessons, capsys):
    print_ranges([stored / "report"])
    assert "[00_start.quick.starter]" in (printed := capsys.readouterr().out) and "sentences_found = [2, 2]" in printed
    assert {f.name: f.value for f in read_figures(read_notebook(lessons / "00_start.ipynb"))}["dev_pairs"] == 929
