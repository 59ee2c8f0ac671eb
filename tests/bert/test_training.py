from dataclasses import replace

import pytest
import torch

from nbutils.bert import (
    IGNORE,
    SPECIALS,
    WordPiece,
    capitals_task,
    encode_documents,
    fine_tune,
    learn_pieces,
    load_bert,
    lookup_f1,
    new_bert,
    pretrain,
    recipe_for,
)
from nbutils.bert.finetuning import Tagged, f1_score, tag_capitals
from nbutils.bert.recipes import plateau_recipes
from nbutils.corpora import load_documents
from nbutils.course import read_experiment
from nbutils.training import TrainingSettings, read_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.training.formats import described
from nbutils.training.tensor_files import copy_weights


@pytest.fixture(scope="module")
def corpus():
    whole = load_documents("starter")
    return replace(whole, train=whole.train[:8], dev=whole.dev[:4])


@pytest.fixture(scope="module")
def tokenizer(corpus):
    return WordPiece(learn_pieces(corpus.train, 300))


def test_a_resumed_run_equals_an_unbroken_one_and_loads_with_its_vocabulary(corpus, tokenizer, tmp_path):
    recipe = recipe_for("quick").adjusted(steps=12)
    encoded = encode_documents(corpus.train, tokenizer), encode_documents(corpus.dev, tokenizer)

    def run(**options):
        model = new_bert(recipe, len(tokenizer))
        return model.state_dict(), pretrain(model, tokenizer, corpus, encoded, recipe, **options)

    straight, history = run()
    run(folder=tmp_path, stop_after=7)
    resumed, resumed_history = run(folder=tmp_path, resume=True)
    torch.testing.assert_close(resumed, straight, atol=0, rtol=0)
    assert resumed_history.dev_scores == history.dev_scores and len(history.dev_scores["mask_loss"]) == 4
    loaded, its_tokenizer = load_bert(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), straight, atol=1e-3, rtol=1e-3)
    assert its_tokenizer.tokens == tokenizer.tokens and loaded.settings == recipe.model


def test_capitals_are_tagged_at_first_pieces_and_never_shown():
    tokenizer = WordPiece([*SPECIALS, '"', "we", "saw", "bo", "##ston", "7"])
    tokens, tags = tag_capitals('"We saw Boston 7 [UNK]', tokenizer)
    assert tokenizer.names(tokens) == ["[CLS]", '"', "we", "saw", "bo", "##ston", "7", "[UNK]", "[SEP]"]
    assert tags == [*[IGNORE] * 3, 0, 1, *[IGNORE] * 4]
    assert capitals_task(["we saw boston", "我们看见了波士顿。"], tokenizer, 5) == []


def test_f1_worked_by_hand():
    guesses, tags = torch.tensor([1, 1, 0, 0, 1, 0]), torch.tensor([1, 0, 1, 1, IGNORE, 0])
    assert f1_score(guesses, tags) == pytest.approx(40)  # precision 1/2, recall 1/3
    assert lookup_f1([Tagged([7, 8, 8], [1, 1, 0])], [Tagged([7, 8, 9], [1, 1, 0])]) == pytest.approx(200 / 3)


def test_fine_tuning_learns_and_leaves_the_original_alone(corpus, tokenizer):
    before = copy_weights(bert := new_bert(recipe_for("quick"), len(tokenizer)))
    train, held_out = (capitals_task(part, tokenizer, 99) for part in (corpus.train, corpus.dev))
    assert fine_tune(bert, train, held_out, TrainingSettings(steps=40, learning_rate=3e-3)) > 80
    torch.testing.assert_close(copy_weights(bert), before, atol=0, rtol=0)


def test_what_is_stored_was_made_by_todays_recipes():
    stored = read_experiment("bert_plateau")
    assert stored["settings"] == described(plateau_recipes())
    assert all([run["seed"] for run in runs] == [0, 1, 2] for runs in stored["runs"].values())
    settings, recipe = read_checkpoint(shipped_folder("bert"), "BERT").settings, described(recipe_for("shipped"))
    assert settings["recipe"] | {part: settings[part] for part in ("model", "training")} == recipe
