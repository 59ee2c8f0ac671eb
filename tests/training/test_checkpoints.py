import json
import os
import shutil
import time

import pytest
import safetensors.torch
import torch

from nbutils import CourseError
from nbutils.bert import load_bert
from nbutils.charlm import load_char_model
from nbutils.cog import CogSettings
from nbutils.training import read_checkpoint, save_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.training.formats import restored
from nbutils.translation import Translator, shipped_checkpoint


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped_checkpoint("en"), tmp_path / "课程 资料")


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content), "utf-8")


def flip_last_byte(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


DAMAGE = {
    "missing": (lambda f: shutil.rmtree(f), "no checkpoint folder"),
    "no vocabulary": (lambda f: (f / "vocabulary.json").unlink(), "no vocabulary.json"),
    "cut short": (lambda f: os.truncate(f / "model.safetensors", 100_000), "damaged"),
    "one bit": (lambda f: flip_last_byte(f / "model.safetensors"), "damaged"),
    "pickle": (lambda f: torch.save({}, f / "model.safetensors"), "not written by this course"),
    "foreign": (lambda f: safetensors.torch.save_file({"w": torch.ones(1)}, f / "model.safetensors"), "not written"),
    "not json": (lambda f: (f / "settings.json").write_bytes(b"\xff{"), "damaged"),
    "foreign json": (lambda f: (f / "settings.json").write_bytes(b"{}"), "not a checkpoint of this course"),
    "newer": (lambda f: edit(f / "settings.json", lambda s: s.update(format_version=99)), "version 99"),
    "version as text": (
        lambda f: edit(f / "settings.json", lambda s: s.update(format_version="1")),
        'version must be.* not "1"',
    ),
    "version true": (lambda f: edit(f / "settings.json", lambda s: s.update(format_version=True)), "not true"),
    **{
        f"no {name}": (lambda f, name=name: edit(f / "settings.json", lambda s: s.pop(name)), f"{name} .*is missing")
        for name in ("format", "format_version", "system", "model")
    },
    "system as a list": (lambda f: edit(f / "settings.json", lambda s: s.update(system=[])), "system must be a name"),
    "model as text": (lambda f: edit(f / "settings.json", lambda s: s.update(model="x")), "other settings"),
    "other system": (lambda f: edit(f / "settings.json", lambda s: s.update(system="bert")), "bert model"),
    "other heads": (lambda f: edit(f / "settings.json", lambda s: s["model"].update(heads=2)), "other settings"),
    "other ids": (lambda f: edit(f / "vocabulary.json", lambda v: v["target"]["tokens"].reverse()), "vocabulary"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_gets_one_sentence(folder, kind):
    damage, message = DAMAGE[kind]
    damage(folder)
    with pytest.raises(CourseError, match=message) as caught:
        Translator.load(folder)
    assert "\n" not in str(caught.value)


def test_an_editors_changes_are_not_damage(folder, shipped):
    for path in folder.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()), indent=4), "utf-8-sig", newline="\r\n")
    torch.testing.assert_close(Translator.load(folder).model.state_dict(), shipped.model.state_dict())


def test_a_failed_write_leaves_the_old_checkpoint(folder, shipped, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError):
        shipped.save(folder)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_a_killed_run_leaves_a_whole_checkpoint_and_resumes(nbutils, start_python, few_pairs_file, tmp_path):
    arguments = ["train", "--data", few_pairs_file, "--profile", "quick", "--steps", "60", "--out", tmp_path]
    run = start_python("-m", "nbutils", *arguments)
    while not (tmp_path / "model.safetensors").exists() and run.is_alive():
        time.sleep(0.01)
    run.kill()
    run.join()
    assert len(Translator.load(tmp_path).translate(["我喝茶。"])) == 1
    resumed = nbutils(*arguments, "--resume")
    assert resumed.returncode == 0 and "60 steps" in resumed.stderr


def test_a_programs_own_checkpoint_may_describe_its_model_in_any_way(tmp_path):
    save_checkpoint(tmp_path, "mine", torch.nn.Linear(1, 1), {"model": "a line"}, {})
    assert read_checkpoint(tmp_path, "mine").settings["model"] == "a line"


def test_a_buffer_that_one_class_stores_fits_another_that_makes_it_anew(tmp_path):
    mine = Translator.load(shipped_checkpoint("en"))
    embedding = mine.model.encoder.embedding
    embedding.positions = torch.nn.Buffer(2 * embedding.positions)
    mine.save(tmp_path)
    assert torch.equal(Translator.load(tmp_path).model.encoder.embedding.positions, embedding.positions)


@pytest.mark.parametrize("system", ["bert", "charlm"])
def test_sinusoids_that_version_1_ignored_are_still_ignored(system, tmp_path):
    load = {"bert": lambda folder: load_bert(folder)[0], "charlm": load_char_model}[system]
    stored = read_checkpoint(shipped_folder(system), {"bert": "BERT", "charlm": "character"}[system])
    stored.settings["model"]["positions"] = "sinusoidal"
    save_checkpoint(tmp_path, stored.settings["system"], model := load("shipped"), stored.settings, stored.vocabulary)
    torch.testing.assert_close(load(tmp_path).state_dict(), model.state_dict())


def test_a_learners_own_words_still_reach_the_class_that_acts_on_them(shipped, tmp_path):
    stored, words = read_checkpoint(shipped_checkpoint("en"), "translator"), {"positions": "none", "activation": "silu"}
    stored.settings["model"] |= words
    save_checkpoint(tmp_path, "translator", shipped.model, stored.settings, stored.vocabulary)
    seen = []
    Translator.load(
        tmp_path, build=lambda *sizes: seen.append(sizes[-1]) or Translator.load(shipped_checkpoint("en")).model
    )
    assert vars(seen[0]) == vars(shipped.model.settings) | words
    nested = restored(CogSettings, {"prefix": words | {"width": 8}, "phrase": None})
    assert (nested.prefix.positions, nested.prefix.width) == ("none", 8)
