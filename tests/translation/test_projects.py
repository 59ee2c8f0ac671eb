"""Going on from a model, and evaluating."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from nbutils import CourseError
from nbutils.corpora import Pair, catalogue_pairs, load_corpus, read_pairs
from nbutils.corpora.loading import pooled_corpus
from nbutils.files import course_folder
from nbutils.tools.projects import _as_it_began, parsed_settings
from nbutils.translation import (
    Translator,
    evaluate,
    new_translator,
    recipe_from,
    shipped_checkpoint,
    train_translator,
)

UTF8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
NEW = [Pair("鳄鱼和鼹鼠在ɸ里。", "The crocodile and the mole are in ψ.")] * 2


def test_the_vocabulary_grows_and_the_parent_is_unchanged_by_it(shipped, small_corpus):
    corpus = replace(small_corpus, train=small_corpus.train[:50] + NEW)
    child = new_translator(corpus, recipe_from(shipped_checkpoint()).but(max_length=200, dropout=0.0), parent=shipped)
    assert "鼹" in shipped.unknown(NEW[0].zh) and not child.unknown(NEW[0].zh) and "ψ" in child.target.vocabulary.ids
    source, target = (torch.tensor([ids]) for ids in shipped.examples([Pair("我认识汤姆。", "I know Tom.")])[0])
    logits = child.model.eval()(source, target)
    torch.testing.assert_close(logits[..., : len(shipped.target)], shipped.model(source, target))
    assert child.translate(["我认识汤姆。"]) == ["I know Tom."]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heads": 4}, "keeps its heads"),
        ({"tie_output": False}, "keeps its tie_output"),
        ({"encoder_layers": 1}, "keeps its encoder_layers"),
        ({"english_tokens": "words"}, "tokens"),
    ],
)
def test_settings_that_the_parents_weights_cannot_have_are_refused(shipped, small_corpus, change, cause):
    with pytest.raises(CourseError, match=cause):
        new_translator(small_corpus, recipe_from(shipped_checkpoint()).but(**change), parent=shipped)


def test_a_model_keeps_its_parents_credit_however_it_goes_on(small_corpus, tmp_path):
    recipe = recipe_from(shipped_checkpoint()).adjusted(steps=1).but(batch_size=4)
    corpus, translator = replace(small_corpus, dev=small_corpus.dev[:2]), Translator.load(shipped_checkpoint())
    for name in ("child", "grandchild"):
        train_translator(translator, corpus, recipe, folder=tmp_path / name)
        translator = Translator.load(tmp_path / name)
    translator.save(tmp_path / "copy")
    credit = Translator.load(tmp_path / "copy").credit
    assert credit.count("Tatoeba contributors") == credit.count(corpus.credit) == 1


def test_the_options_reach_the_run_and_its_recorded_command(nbutils, few_pairs_file, tmp_path):
    options = "--from shipped --to zh --steps 2 --seed 7 --learning-rate 0.001 --set smoothing=.2 --set dropout=0.3"
    done = nbutils("train", "--data", few_pairs_file, "--out", tmp_path, *options.split())
    notes = json.loads((tmp_path / "settings.json").read_bytes())
    assert done.returncode == 0 and (notes["to"], notes["seed"], notes["training"]["learning_rate"]) == ("zh", 7, 0.001)
    assert (notes["recipe"]["smoothing"], notes["model"]["dropout"]) == (0.2, 0.3)
    assert set(options.split()) <= set(notes["command"].split()) and "Tatoeba" in notes["data"]["credit"]


def test_a_value_is_a_number_a_truth_or_a_word():
    changes = ["a=3", "b = 1e-3", "tie-output=False", "d=gelu"]
    assert parsed_settings(changes) == {"a": 3, "b": 0.001, "tie_output": False, "d": "gelu"}


def test_scores_and_the_paired_test_are_those_of_sacrebleus_own_command(shipped, tatoeba, tmp_path):
    pairs, weaker = tatoeba.dev[:60], Translator.load(shipped_checkpoint())
    weaker.model.decoder.layers[0].feed_forward.narrow.weight.data.mul_(0.3)
    ours = evaluate({"a": shipped, "b": weaker, "a again": shipped}, pairs, beam=1)
    sources, references = shipped.sides(pairs)
    for name, lines in {
        "ref": references,
        "a": shipped.translate(sources, 1),
        "b": weaker.translate(sources, 1),
    }.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    command = [sys.executable, "-m", "sacrebleu", "ref", "-i", "a", "b", "-lc", "--chrf-lowercase", "--paired-bs"]
    table = subprocess.check_output(
        [*command, "-m", "bleu", "chrf", "-f", "text", "-q"], cwd=tmp_path, env=UTF8
    ).decode()
    margins, p_values = re.findall(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)", table)[2:], re.findall(r"p = ([\d.]+)\)", table)
    for metric, (value, margin), p_value in zip(("bleu", "chrf"), margins, p_values, strict=True):
        assert [ours[1][metric], ours[1][f"{metric}_margin"]] == pytest.approx([float(value), float(margin)], abs=0.06)
        assert ours[1][f"{metric}_p"] == float(p_value)
    json.dumps(ours)
    assert [result["bleu_p"] for result in (ours[0], ours[2])] == [None, 1.0]
    for group in ours[0]["by_length"]:
        assert group["pairs"] == sum(group["shortest"] <= len(source) <= group["longest"] for source in sources)
    assert sum(group["pairs"] for group in ours[0]["by_length"]) == 60
    assert all(sources[row["pair"] - 1] == row["source"] and row["chrf"] < 25 for row in ours[0]["worst"])


def test_evaluate_writes_text_json_and_a_safe_table(nbutils, tmp_path):
    (tmp_path / "a.zh").write_text("我認識湯姆。\n=我喜欢茶。\n", "utf-8")
    (tmp_path / "b.txt").write_text("I know Tom.\nI like tea.\n", "utf-8")
    one = json.loads(nbutils("evaluate", "a.zh", "b.txt", "--json", cwd=tmp_path).stdout)
    assert one["pairs"] == 2 and one["chrf"] > 50 and "tok:13a" in one["bleu_signature"]
    both = ["evaluate", "a.zh", "b.txt", "--model", "shipped", "--model", shipped_checkpoint("zh")]
    text = nbutils(*both, cwd=tmp_path).stdout
    assert "2 pairs into zh" in text and "(p = " in text and "wanted: 我认识汤姆。" in text
    rows = list(csv.DictReader(nbutils(*both, "--csv", cwd=tmp_path).stdout.splitlines()))
    assert [row["part"] for row in rows].count("all") == 2 and "'=我喜欢茶。" in [row["reference"] for row in rows]


@pytest.mark.parametrize("with_training_files", [False, True])
def test_tst2013_is_the_whole_test_set_and_is_never_trained_on(need, tmp_path, with_training_files):
    files, data = need("iwslt15"), "iwslt15"
    official = read_pairs(*(file for file in files if ".tst2013." in file.name))
    if with_training_files:
        data = str(shutil.copytree(files[0].parent, tmp_path / "zh-en", copy_function=shutil.copyfile))
        (tmp_path / "zh-en").chmod(0o755)
        for side, language in enumerate(Pair._fields):
            lines = f"{official[0][side]}\n{NEW[0][side]}\n"
            (tmp_path / "zh-en" / f"train.tags.zh-en.{language}").write_text(lines, "utf-8")
    corpus = load_corpus(data)
    assert [pair.en for pair in corpus.test] == [pair.en for pair in official] and len(official) == 1261
    assert {text for pair in corpus.train for text in pair}.isdisjoint(text for pair in corpus.test for text in pair)
    assert corpus.train == NEW[:1] if with_training_files else len(corpus.train) > 4000
    assert (pooled_corpus(data) is None) == with_training_files


def test_a_run_of_the_first_release_resumes_on_the_division_that_it_began_with(need, tmp_path, caplog):
    need("iwslt15")
    shutil.copy(shipped_checkpoint() / "settings.json", tmp_path)
    began = _as_it_began(load_corpus("iwslt15"), "iwslt15", tmp_path)
    assert (
        len(began.train) > 0.9 * len(set(catalogue_pairs("iwslt15"))) and "do not score it on that set" in caplog.text
    )


def test_the_page_on_a_project_runs_as_written(nbutils, small_corpus, tmp_path, monkeypatch, capsys):
    """With short sentences, and two steps for each run."""
    page = (course_folder("docs") / "own-project.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nbutils.corpora.catalogue_pairs", lambda _: small_corpus.train[:50])
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "python":
            exec(code.replace("steps=200", "steps=2").replace("150", "5").replace("(0, 1, 2)", "(0, 1)"), names)
            continue
        for command in (line.split()[2:] for line in code.splitlines()):
            done = nbutils(*command, *["--steps", 2] * (command[0] == "train"), cwd=tmp_path)
            assert done.returncode == 0, done.stderr
    assert "tuned" in done.stdout and "(p = " in done.stdout and (tmp_path / "seeds.png").stat().st_size > 5000
    assert re.search(r"\| sharpened \| 2 of 2 \| [\d.]+ ± [\d.]+ \|.*\nstock: chrF", capsys.readouterr().out)
    assert "Tatoeba" in names["again"].credit
