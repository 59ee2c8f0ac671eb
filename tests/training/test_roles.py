"""Which weights Muon trains and a quiet start silences: what a model declares, or else what the names say."""

import pytest
import torch
from torch import nn

from nbutils import CourseError
from nbutils.bert import SPECIALS, Bert, WordPiece
from nbutils.bert import recipe_for as bert_recipe
from nbutils.charlm import CharModel
from nbutils.cog import CoG
from nbutils.cog import recipe_for as cog_recipe
from nbutils.egcm import recipe_for as egcm_recipe
from nbutils.egcm.alphabet import Alphabet
from nbutils.egcm.model import Egcm
from nbutils.training import TrainingSettings
from nbutils.training.step import make_optimizers
from nbutils.transformer import EncoderLayer, Roles, TransformerSettings, block_roles, quiet_initialise
from nbutils.translation import Seq2Seq

TINY, MUON = TransformerSettings(width=8, heads=2, feed_forward=8), TrainingSettings(steps=1, optimizer="muon")


def small_bert():
    return Bert(9, bert_recipe("quick").model)


def egcm(**changes):
    alphabet = Alphabet("我们", {}, WordPiece([*SPECIALS, "我", "们"]))
    return Egcm(small_bert(), alphabet, egcm_recipe("quick").but(**changes).model)


def muon_names(model):
    chosen = set(make_optimizers(model, MUON)[0].param_groups[0]["params"])
    return [name for name, weight in model.named_parameters() if weight in chosen]


def quieted(model):
    """For each weight that a quiet start changes, the factor."""
    for weight in model.parameters():
        nn.init.ones_(weight)
    quiet_initialise(model)
    return {name: round(w.mean().item(), 3) for name, w in model.named_parameters() if w.mean() != 1}


STOCK = {
    "translator": lambda: Seq2Seq(9, 9, TINY.but(tie_output=True)),
    "characters": lambda: CharModel(TINY),
    "bert": small_bert,
    "cog": lambda: CoG(9, cog_recipe("quick").model),
    "egcm": egcm,
    "tuned egcm": lambda: egcm(tune_bert=True),
}


@pytest.mark.parametrize("name", STOCK)
def test_a_lessons_copy_declares_nothing_and_trains_as_the_packages_model_does(name):
    model = STOCK[name]()
    matrices, start = muon_names(model), quieted(model)
    model.stranger = type("Stranger", (nn.Module,), {})()  # so that the names decide
    assert matrices == muon_names(model) and 0 in start.values()
    # BERT draws its own token vectors, and a BERT that EGCM tunes is kept out of the start.
    by_name = {key: factor for key, factor in quieted(model).items() if not key.startswith(("embedding.", "tuned."))}
    assert start == by_name


class Blocks(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.blocks = nn.Embedding(9, 8), nn.ModuleList([EncoderLayer(TINY)])


class Declared(Blocks):
    def weight_roles(self):
        return block_roles(self)


def test_layers_may_be_called_anything_once_they_are_declared():
    with pytest.raises(CourseError, match="no hidden matrix in Blocks: give it a weight_roles method"):
        make_optimizers(Blocks(), MUON)
    assert len(muon_names(Declared())) == 6  # query, key, value, output, widen and narrow
    outputs = ("self_attention.output", "feed_forward.narrow")
    assert quieted(Declared()) == {f"blocks.0.{name}.{kind}": 0 for name in outputs for kind in ("weight", "bias")}


def test_a_declaration_beats_the_names_and_may_leave_adam_nothing():
    class Own(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers, self.last = nn.Linear(2, 2), nn.Linear(2, 2, bias=False)

        def weight_roles(self):
            return Roles(hidden=[self.last], silent=[self.last], small=[self.layers.weight])

    assert muon_names(model := Own()) == ["last.weight"] and quieted(model) == {"layers.weight": 0.4, "last.weight": 0}
    del model.layers
    model.weight_roles = lambda: Roles([model.last])
    model.last(torch.ones(2)).sum().backward()
    for optimizer in make_optimizers(model, MUON):
        optimizer.step()
    assert model.last.weight.any()


def test_a_quiet_start_that_silences_nothing_says_so(caplog):
    with pytest.raises(CourseError, match="Zero initialisation finds no residual branch in Linear"):
        quiet_initialise(nn.Linear(2, 2))
    quiet_initialise(nn.ModuleDict({"layers": nn.Linear(2, 2)}))
    assert "no residual branch in ModuleDict" in caplog.text


def test_a_learners_part_in_a_released_class_is_treated_as_it_was():
    class Attention(nn.Module):
        def __init__(self):
            super().__init__()
            self.output = nn.Linear(8, 8)

    model = Seq2Seq(9, 9, TINY)
    model.encoder.layers[0].self_attention = Attention()
    name = "encoder.layers.0.self_attention.output.weight"
    assert name in muon_names(model) and quieted(model)[name] == 0


def test_so_are_pytorchs_own_modules_in_a_layer_or_in_its_place():
    model = Seq2Seq(9, 9, TINY)
    model.encoder.layers[0].feed_forward = nn.Sequential(nn.Linear(8, 4), nn.SiLU(), nn.Linear(4, 8))
    model.encoder.layers[1] = nn.TransformerEncoderLayer(8, 2, 8)
    assert muon_names(model) == [name for name, w in model.named_parameters() if ".layers." in name and w.dim() == 2]
