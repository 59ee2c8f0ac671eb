"""What every system gets from `train_by_recipe`: buffers kept, a folder to itself, and a refusal that says why."""

import shlex
import subprocess
import sys
from dataclasses import dataclass, replace

import pytest
import torch

from nbutils import CourseError
from nbutils.files import read_json, sole_use, write_json
from nbutils.transformer import Roles, TransformerSettings
from nbutils.translation import Seq2Seq, Translator, new_translator, train_translator

from ..released import trainings

each_system = pytest.mark.parametrize("train", [train for train, _ in trainings.RUNS.values()], ids=trainings.RUNS)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def test_a_batch_norms_statistics_are_resumed_saved_and_kept_from_the_best_step(tmp_path):
    made = []

    def train(**options):
        trainings.translator(build=lambda *sizes: made.append(trainings.WithBatchNorm(*sizes)) or made[-1], **options)
        return dict(made[-1].steady.named_buffers())

    train(folder=tmp_path, stop_after=3)
    resumed, unbroken = train(folder=tmp_path, resume=True), train()
    loaded = dict(Translator.load(tmp_path, build=trainings.WithBatchNorm).model.steady.named_buffers())
    torch.testing.assert_close([resumed, loaded], [unbroken] * 2, atol=0, rtol=0)
    assert loaded["running_mean"].any()
    scores = iter([3.0, 1.0, 2.0, 2.0, 2.0, 2.0])
    assert train(evaluate=lambda *_: next(scores))["num_batches_tracked"] == 4  # it is scored at every second step


@each_system
def test_a_second_run_in_a_busy_folder_is_refused_and_the_first_ends_whole(train, tmp_path):
    def intrude(history):
        if history.step in (1, 5):  # while the folder is still empty, and once it has a run to resume
            before = contents(tmp_path)
            with pytest.raises(CourseError, match="^Another run is using"):
                train(folder=tmp_path, resume=history.step == 5)
            assert contents(tmp_path) == before

    assert train(folder=tmp_path, watch=intrude).finished
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.safetensors", "settings.json", "vocabulary.json"]


def test_the_lock_holds_between_processes_and_ends_with_a_killed_one(tmp_path):
    script = "import sys, nbutils.files as f\nwith f.sole_use(f.Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        with pytest.raises(CourseError, match="Another run"), sole_use(tmp_path):
            pass
        run.kill()
    assert trainings.translator(folder=tmp_path).finished


@each_system
def test_every_system_names_what_differs(train, tmp_path):
    train(folder=tmp_path, stop_after=2)
    with pytest.raises(CourseError, match=r"began with other settings \(seed = 0, not 1\): to go on with it, give it"):
        train(folder=tmp_path, resume=True, seed=1)


def test_each_kind_of_difference_is_named_alone_and_nothing_is_touched(small_corpus, small_recipe, tmp_path):
    def train(corpus=small_corpus, recipe=small_recipe, **options):
        return train_translator(new_translator(corpus, recipe), corpus, recipe, folder=tmp_path, **options)

    train(stop_after=2)
    before = contents(tmp_path)
    for change, cause in [
        ({"recipe": small_recipe.but(width=16)}, "other settings (width = 32, not 16)"),
        ({"recipe": small_recipe.but(steps=9, clip=2.0)}, "other settings (clip = 1.0, not 2.0; steps = 16, not 9)"),
        ({"corpus": replace(small_corpus, dev=small_corpus.dev[::-1])}, "other data (of the same name, since changed)"),
        (
            {"corpus": replace(small_corpus, name="mine", train=small_corpus.train[:9])},
            "other data (starter, not mine)",
        ),
    ]:
        with pytest.raises(CourseError) as refusal:
            train(resume=True, **change)
        assert f" began with {cause}: " in str(refusal.value)
    assert contents(tmp_path) == before
    (tmp_path / "settings.json").write_text("{")
    assert train(replace(small_corpus, name="renamed"), resume=True).finished and Translator.load(tmp_path)


def test_the_command_that_a_refusal_gives_resumes_the_run(few_pairs_file, nbutils, tmp_path):
    words = ["train", "--data", few_pairs_file, "--profile", "quick", "--out", tmp_path / "my model"]
    stop = "import nbutils.translation as t\nt.train_translator = t.training.partial(t.train_translator, stop_after=2)"
    assert nbutils(*words, "--steps", 4, prepare=stop).returncode == 130
    refusal = nbutils(*words, "--resume").stderr.splitlines()[-1]
    assert "steps = 4, not 200" in refusal
    assert nbutils(*shlex.split(refusal.partition(", run nbutils ")[2])).returncode == 0


def test_of_two_commands_started_together_one_is_refused(few_pairs_file, start_python, tmp_path):
    words = ["-m", "nbutils", "train", "--data", few_pairs_file, "--profile", "quick", "--steps", 4, "--out", tmp_path]
    won, lost = sorted(
        (run.finish() for run in [start_python(*words, "--to", to) for to in ("en", "zh")]),
        key=lambda done: done.returncode,
    )
    assert (won.returncode, lost.returncode) == (0, 1) and "choose another folder" in lost.stderr.splitlines()[-1]
    assert f"-{Translator.load(tmp_path).target.language} on pairs.tsv" in won.stderr


def test_a_run_resumes_after_its_settings_gain_a_field_unless_that_is_used(tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Later(TransformerSettings):
        window: int = 0

    trainings.translator(folder=tmp_path, stop_after=2)
    later = Later(**vars(trainings.narrow(trainings.recipe_for("quick").model)))
    with pytest.raises(CourseError, match="a setting that it did not record"):
        trainings.translator(later.but(window=3), folder=tmp_path, resume=True)
    assert trainings.translator(later, folder=tmp_path, resume=True).losses == trainings.translator().losses
    with pytest.raises(CourseError, match="has a setting 'window', and TransformerSettings has none"):
        Translator.load(tmp_path)


def test_resuming_a_folder_that_is_not_there_does_not_make_it(tmp_path):
    with pytest.raises(CourseError, match="no unfinished run"):
        trainings.translator(folder=tmp_path / "absent", resume=True)
    assert not list(tmp_path.iterdir())


def test_other_roles_are_refused_and_do_not_crash_the_optimizer(tmp_path):
    class Other(Seq2Seq):
        def weight_roles(self):
            return Roles([self.decoder.layers])

    Other.__name__ = "Seq2Seq"  # or its name alone would give it away
    trainings.translator(folder=tmp_path, stop_after=2)
    with pytest.raises(CourseError, match="gave other weights to its optimizers"):
        trainings.translator(build=Other, folder=tmp_path, resume=True)


@pytest.mark.parametrize("damage", [{"recipe": None}, {"training": []}, {"command": 5}, {"data": 1}])
def test_damaged_notes_stop_neither_a_refusal_nor_the_run(tmp_path, damage):
    trainings.translator(folder=tmp_path, stop_after=2)
    write_json(tmp_path / "settings.json", read_json(tmp_path / "settings.json") | damage)
    with pytest.raises(CourseError, match="other settings"):
        trainings.translator(folder=tmp_path, resume=True, seed=1)
    assert trainings.translator(folder=tmp_path, resume=True).finished


def test_another_model_is_refused_although_its_recipe_is_the_same(tmp_path):
    trainings.translator(folder=tmp_path, stop_after=2)
    with pytest.raises(CourseError, match=r"other settings \(activation = relu, not gelu\)"):
        trainings.translator(
            build=lambda *sizes: Seq2Seq(*sizes[:2], sizes[2].but(activation="gelu")), folder=tmp_path, resume=True
        )


def test_what_cannot_be_stored_is_named_and_a_finished_run_is_not_offered_for_resuming(tmp_path):
    with pytest.raises(CourseError, match="only JSON and settings, and no Tensor"):
        trainings.translator(folder=tmp_path / "a", evaluate=lambda *_: torch.tensor(1.0))
    trainings.translator(folder=tmp_path / "b")
    with pytest.raises(CourseError, match=r"is not empty: choose another folder\.$"):
        trainings.translator(folder=tmp_path / "b")
