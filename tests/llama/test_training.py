"""The stages of the trial, its stored runs, and training."""

from itertools import pairwise

import pytest
import torch

from nbutils import CourseError
from nbutils.course import read_experiment
from nbutils.llama import ByteTokens, Llama, generate, recipe_for, text_windows, train_small
from nbutils.llama.recipes import stage_recipes
from nbutils.llama.stages import STAGES, PartlyModern
from nbutils.training.formats import described
from nbutils.transformer import quiet_initialise

QUICK = recipe_for("quick")


def test_the_stored_trial_has_todays_recipes_three_seeds_and_level_parameters():
    stored, recipes = read_experiment("modern_decoder"), stage_recipes()
    assert stored["settings"] == described(recipes) and tuple(stored["runs"]) == STAGES
    counts = []
    for stage, recipe in recipes.items():
        counts.append(sum(p.numel() for p in PartlyModern(256, recipe.model, stage, recipe.context).parameters()))
        assert [(run["seed"], run["parameters"]) for run in stored["runs"][stage]] == [
            (n, counts[-1]) for n in range(3)
        ]
    assert max(counts) < 1.01 * min(counts) and len(set(counts[2:])) == 1


def test_every_stage_changes_the_model_and_starts_with_silent_branches():
    models = [PartlyModern(256, QUICK.model, stage, 8) for stage in STAGES]
    assert all(str(before) != str(after) for before, after in pairwise(models))
    x, mask = torch.randn(1, 8, QUICK.model.width), torch.ones(8, 8).tril().bool()
    for model in models:
        quiet_initialise(model)
        assert torch.equal(model.stack.layers[0](x, mask), x)


@torch.no_grad()
def test_the_last_stage_is_llama_but_for_its_embeddings():
    stage, llama = PartlyModern(256, QUICK.model, STAGES[-1], 8), Llama(256, QUICK.model)
    names = {
        "embedding.": "",
        "self_attention.block": "attention",
        "residuals.0.norm": "attention_norm",
        "residuals.1.norm": "feed_forward_norm",
    }
    weights = stage.stack.state_dict()
    for old, new in names.items():
        weights = {name.replace(old, new): weight for name, weight in weights.items()}
    llama.load_state_dict(weights)
    llama.tokens.weight *= stage.stack.embedding.scale
    ids = torch.randint(256, (2, 8))
    torch.testing.assert_close(stage(ids), stage.output(llama.states(ids)))


def test_a_small_model_learns_a_cycle():
    model = train_small("abcde" * 100, QUICK.but(steps=25, context=8, batch_size=4, learning_rate=0.03))
    assert ByteTokens().decode(generate(model, ByteTokens().encode("bc"), 6)) == "deabcd"


def test_windows_predict_each_token_once_and_a_short_text_is_one():
    def windows(text, *sizes):
        return [ByteTokens().decode(row) for row in text_windows(text, ByteTokens(), *sizes).tolist()]

    assert windows("abcdefghij", 2) == ["abc", "cde", "efg", "ghi"]
    assert windows("abcdefghij", 2, 2) == ["abc", "efg"]
    assert windows("书a", 64, 5) == ["书a"]
    with pytest.raises(CourseError, match="two tokens or more"):
        windows("a", 4)
    with pytest.raises(CourseError, match="no stage 'GQA'"):
        QUICK.but(stage="GQA")
