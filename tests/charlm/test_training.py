from dataclasses import replace

import pytest
import torch

from nbutils import CourseError
from nbutils.charlm import (
    char_loss,
    load_char_model,
    new_char_model,
    recipe_for,
    sample,
    surprise,
    to_bytes,
    train_char_model,
)
from nbutils.charlm.data import window_batches
from nbutils.charlm.recipes import ablation_recipes
from nbutils.corpora import Text, load_text
from nbutils.course import read_experiment
from nbutils.training import read_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.training.formats import described

TEXT = Text("mine", "other", "", "学而时习之，不亦说乎？" * 90, "学而时习之，不亦说乎？" * 9)  # three batches a pass


@pytest.mark.parametrize("length", [17, 23, 24, 25, 200])
def test_windows_are_unbroken_text_and_every_pass_has_as_many(length):
    passes = [window_batches(torch.arange(length), 8, 4, seed) for seed in range(30)]
    assert len({len(batches) for batches in passes}) == 1
    for windows in map(torch.cat, passes):
        assert windows.size(1) == 10 and (windows.diff() == 1).all() and windows[:, 0].unique().numel() == len(windows)
    assert len({int(batches[0][0, 0]) % 8 for batches in passes}) > 4


def test_a_text_shorter_than_a_window_is_refused():
    with pytest.raises(CourseError, match="16 bytes is too short for a context of 8"):
        window_batches(torch.arange(16), 8, 4, 0)


@pytest.mark.parametrize("optimizer", ["muon", "momentum"])
def test_a_resumed_run_keeps_to_the_schedule_and_equals_an_unbroken_one(tmp_path, optimizer):
    recipe, seen = recipe_for("quick").adjusted(steps=10), []
    recipe = replace(recipe, training=replace(recipe.training, optimizer=optimizer))

    def loss(model, window, progress, auxiliary):
        seen.append(progress)
        return char_loss(model, window, progress, auxiliary)

    train_char_model(straight := new_char_model(recipe), TEXT, recipe)
    train_char_model(new_char_model(recipe), TEXT, recipe, folder=tmp_path, stop_after=4, loss_function=loss)
    train_char_model(resumed := new_char_model(recipe), TEXT, recipe, folder=tmp_path, resume=True, loss_function=loss)
    assert seen == [step / 10 for step in range(10)]
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(load_char_model(tmp_path).state_dict(), straight.state_dict(), atol=2e-3, rtol=1e-3)


def test_it_learns_chinese_from_bytes_and_a_short_text_ends_the_run_early():
    recipe = recipe_for("quick")
    history = train_char_model(model := new_char_model(recipe), TEXT, recipe)
    assert history.steps == 3 * recipe.max_passes and surprise(model, to_bytes(TEXT.dev)).mean() < 0.2
    assert sample(model, "学而", 10, temperature=0) == "学而时习之，"  # ten bytes end inside the comma
    assert "�" not in sample(model, "学而", 100, temperature=3)


def test_the_shipped_model(need):
    need("shakespeare")
    assert surprise(load_char_model(), to_bytes(load_text("real").dev[:8000])).mean() < 1.5
    with pytest.raises(CourseError, match="holds a translator model, not a character"):
        load_char_model(shipped_folder("zh-en"))


def test_what_is_stored_was_made_by_todays_recipes():
    stored = read_experiment("auxiliary_losses")
    assert stored["settings"] == described(ablation_recipes())
    assert all([run["seed"] for run in runs] == [0, 1, 2] for runs in stored["runs"].values())
    settings, recipe = read_checkpoint(shipped_folder("charlm"), "character").settings, described(recipe_for("shipped"))
    assert settings["recipe"] | {part: settings[part] for part in ("model", "training")} == recipe
