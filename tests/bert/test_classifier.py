"""The classifier, on a tiny BERT that stands in for Google's."""

import re
from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from typer.testing import CliRunner

import nbutils.bert
from nbutils import CourseError
from nbutils.bert import (
    SPECIALS,
    Bert,
    BertSettings,
    TextClassifier,
    WordPiece,
    class_scores,
    classifier_recipe,
    classifying,
    ngram_confusions,
    train_classifier,
)
from nbutils.bert import classifier as parts
from nbutils.bert.classifier import Classifier, fit_probe, tuned_part
from nbutils.bert.recipes import label_trials
from nbutils.cli import app
from nbutils.corpora import load_labelled
from nbutils.course import read_experiment
from nbutils.files import sole_use
from nbutils.readers.labelled_files import Labelled
from nbutils.training import read_checkpoint
from nbutils.training.formats import described
from nbutils.training.tensor_files import copy_weights

WORDS = {"red, or pink": "rose cherry 红", "2": "sky sea 蓝"}
ROWS = [(f"{word} {n}", label) for label, words in WORDS.items() for word in words.split()[:2] for n in range(10)]
TOKENIZER = WordPiece([*SPECIALS, *" ".join(WORDS.values()).split(), *"0123456789"], uncased=False)
TOKENS = torch.tensor([[2, 7, 8, 9, 3], [2, 9, 3, 0, 0]])


def tiny(**changes):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return Bert(
            len(TOKENIZER), BertSettings(width=16, heads=2, feed_forward=16, encoder_layers=3, **changes)
        ).eval()


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "my table.csv").write_text("text,label\n" + "".join(f'{t},"{label}"\n' for t, label in ROWS))
    return path


@pytest.fixture
def loaded(monkeypatch):
    """The names of the pre-trained models that were asked for."""
    names = []
    for module in (nbutils.bert, classifying):
        monkeypatch.setattr(module, "load_released", lambda name, device: names.append(name) or (tiny(), TOKENIZER))
    return names


def command(*words, stdin=None):
    return CliRunner().invoke(app, ["classifier", *map(str, words)], input=stdin, catch_exceptions=False)


@pytest.mark.parametrize("changes", [{}, {"norm": "pre", "near_hint": True}])
@pytest.mark.parametrize("layers", [0, 2, 3, "all"])
def test_the_tuned_part_gives_the_whole_berts_vectors_and_gradients(layers, changes):
    whole = Classifier(tiny(**changes), 3).eval()
    part = Classifier(tuned_part(whole.bert, layers), 3).eval()
    part.head = deepcopy(whole.head)
    part(TOKENS)  # from here on, the frozen layers' results are the remembered ones
    torch.testing.assert_close(part(TOKENS[1:, :3]), whole(TOKENS)[1:])
    for model in (whole, part):
        model(TOKENS).square().sum().backward()
    tuned = whole.bert.layers[0 if layers == "all" else 3 - layers :]
    gradients = [[weights.grad for weights in each.parameters()] for each in (part.bert.layers, tuned)]
    torch.testing.assert_close(*gradients)
    assert any("embedding" in name for name in part.state_dict()) == (layers == "all")


@pytest.mark.parametrize(("room", "readings"), [(10**6, 1), (10, 3)])
def test_the_frozen_layers_read_a_text_once_if_there_is_room(monkeypatch, room, readings):
    monkeypatch.setattr(parts, "_KEPT_NUMBERS", room)
    bert, calls = tiny(), []
    bert.layers[0].register_forward_hook(lambda layer, *_: calls.append(layer.training))
    model = Classifier(tuned_part(bert, 1), 2).train()
    for _ in range(3):
        model(TOKENS)
    assert calls == [False] * readings


def test_the_probe_is_at_the_minimum_whatever_the_features_scale():
    """Two points, at ±1 once centred, and weights of ±w: the loss 2 log(1 + e^-2w) + 0.05 w² is least at w = 1.593."""
    for features in ([[-1.0], [1.0]], [[100.0], [106.0]]):
        logits = fit_probe(torch.tensor(features), torch.tensor([0, 1]), 2)(torch.tensor(features))
        assert (logits[:, 1] - logits[:, 0]).tolist() == pytest.approx([-3.185, 3.185], abs=0.01)


def test_scores_worked_by_hand():
    confusions = classifying.confusion_matrix(torch.tensor([0, 0, 0, 0, 1, 2]), torch.tensor([0, 0, 0, 1, 1, 0]), 4)
    assert confusions.tolist() == [[3, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert class_scores(confusions) == pytest.approx({"accuracy": 400 / 6, "macro_f1": 100 * (3 / 4 + 2 / 3 + 0) / 3})


def test_pairs_of_characters_tell_what_single_ones_cannot():
    train, held_out = [Labelled("上海", "a"), Labelled("海上", "b")], [Labelled("在海上", "b"), Labelled("在上海", "a")]
    assert ngram_confusions(train, held_out, ["a", "b"]).tolist() == [[1, 0], [0, 1]]


def test_a_resumed_run_equals_an_unbroken_one_and_stores_only_what_it_trained(table, tmp_path, loaded):
    corpus, bert, folder = load_labelled(str(table)), tiny(), tmp_path / "out"
    recipe, before = classifier_recipe().but(batch_size=8, tuned_layers=1, learning_rate=1e-3), copy_weights(bert)

    def run(recipe=recipe, **options):
        classifier = TextClassifier.new(bert, TOKENIZER, corpus.classes, recipe.model)
        train_classifier(classifier, corpus, recipe, **options)
        return classifier

    straight = run()
    folder.mkdir()  # as a run leaves it that is stopped before its first step
    run(folder=folder, resume=True, stop_after=7)
    with pytest.raises(CourseError, match="max_passes = 2, not 3"):
        run(recipe.but(max_passes=3), folder=folder, resume=True)
    resumed = run(folder=folder, resume=True)
    torch.testing.assert_close(resumed.model.state_dict(), straight.model.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(copy_weights(bert), before, atol=0, rtol=0)
    assert not torch.equal(
        straight.model.bert.layers[0].feed_forward.widen.weight, bert.layers[2].feed_forward.widen.weight
    )
    stored = read_checkpoint(folder, "classifier")
    assert {re.match(r"head|bert\.\w+\.\d", name)[0] for name in stored.weights} == {"head", "bert.layers.0"}
    texts = [text for text, _ in corpus.dev]
    torch.testing.assert_close(TextClassifier.load(folder).logits(texts), straight.logits(texts), atol=0.03, rtol=0)


def test_a_folder_in_use_is_refused_before_bert_reads_anything(table, tmp_path):
    corpus, recipe = load_labelled(str(table)), classifier_recipe()
    classifier = TextClassifier.new(tiny(), TOKENIZER, corpus.classes, recipe.model)
    with sole_use(tmp_path / "out"), pytest.raises(CourseError, match="Another run is using"):
        train_classifier(classifier, corpus, recipe, folder=tmp_path / "out", track=pytest.fail)
    with pytest.raises(CourseError, match="is not empty"):
        train_classifier(classifier, replace(corpus, dev=[]), recipe, folder=tmp_path, track=pytest.fail)


def test_train_reports_and_predict_writes_a_line_for_each_line(table, tmp_path, loaded, caplog):
    done = command("train", "--data", table, "--out", tmp_path / "out", "--set", "max_length=8")
    assert "On 4 held-out texts: accuracy 100.0%, macro-F1 100.0%" in done.stdout and "Confusions: none" in done.stdout
    done = command("predict", "--model", tmp_path / "out", stdin="SKY 3\n\n \nrose 4\n" + "sea " * 7)
    assert re.fullmatch(r"2\t0\.\d{4}\n\n\nred, or pink\t0\.\d{4}\n2\t[01]\.\d{4}\n", done.stdout)
    assert "Cut 1 of the texts to their first 8 tokens" in caplog.text and loaded == ["bert-base-uncased"] * 2


def test_a_large_chinese_table_is_cut_down_and_says_so(tmp_path, loaded, caplog, monkeypatch):
    monkeypatch.setenv("NBUTILS_ENCODING", "")  # which --encoding sets
    rows = [f"{'红蓝'[n % 2] * (1 + n // 2)}\t{n % 2}\n" for n in range(40)]
    (path := tmp_path / "t.tsv").write_text("".join(rows), "gbk")
    settings = "--set", "max_length=3", "--set", "max_tokens=30", "--encoding", "gbk"
    command("train", "--data", path, "--text", 1, "--label", 2, "--out", tmp_path / "out", *settings)
    assert loaded == ["bert-base-chinese"] and "10 texts to train on" in caplog.text
    assert "Left out 26 more" in caplog.text and re.search("Cut 1[234] of the texts", caplog.text)


def test_the_stored_curves_were_made_by_todays_recipe():
    stored = read_experiment("bert_labels")
    assert stored["settings"] == described(label_trials()) and all(stored["runs"].values())
