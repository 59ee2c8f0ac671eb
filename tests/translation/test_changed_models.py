"""A learner changes the architecture. Decoding, saving and the lab must then run that model, and no other."""

import json
import math

import pytest
import torch
from torch import nn

from nbutils import CourseError
from nbutils.lab import SMALL, Lab, Trial, compare
from nbutils.text import EOS, PAD, SOS
from nbutils.transformer import DecoderLayer, MultiHeadAttention, attention
from nbutils.translation import Seq2Seq, Translator, beam_search, greedy_cached, new_translator, train_translator
from nbutils.translation import model as network
from nbutils.translation.decoding import CachedDecoder
from nbutils.translation.stock import is_stock


class Sharper(MultiHeadAttention):
    def forward(self, query, key, value, mask=None):
        self.last = super().forward(3 * query, key, value, mask)  # with its graph, which cannot be copied
        return self.last


class Nearby(MultiHeadAttention):
    """The same as the stock block, up to a length of 20."""

    def forward(self, query, key, value, mask=None):
        far = torch.ones(query.size(1), key.size(1), dtype=torch.bool).tril(-20)
        return super().forward(query, key, value, mask & ~far)


class Unchanged(MultiHeadAttention):
    pass


class Twice(DecoderLayer):
    def forward(self, x, *rest):
        return super().forward(super().forward(x, *rest), *rest)


class Cooler(Seq2Seq):
    def forward(self, source, target):
        return 2 * super().forward(source, target)


def changed(change):
    def build(*sizes):
        change(model := Seq2Seq(*sizes), model.decoder.layers[0])
        return model

    return build


def attending(kind):
    return changed(lambda model, layer: setattr(layer, "self_attention", kind(model.settings.width, 4)))


def doubled_by_a_hook(_, layer):
    layer.cross_attention.register_forward_hook(lambda _, __, output: (2 * output[0], output[1]))


BUILDERS = {
    "attention": attending(Sharper),
    "far apart": attending(Nearby),
    "layer": changed(lambda model, _: model.decoder.layers.__setitem__(0, Twice(model.settings))),
    "forward": Cooler,
    "hook": changed(doubled_by_a_hook),
    "activation": changed(lambda _, layer: setattr(layer.feed_forward, "activation", nn.SiLU())),
    "a number": changed(lambda model, _: setattr(model.encoder.embedding, "scale", 1.0)),
    "weights": changed(lambda model, _: setattr(model.encoder, "norm", nn.Linear(32, 32))),
}
each_builder = pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)


@pytest.fixture
def made(small_corpus, small_recipe):
    """Random throughout: the quiet start would hide a changed block."""
    return lambda build: new_translator(small_corpus, small_recipe.but(start="xavier", max_length=32), build=build)


@each_builder
def test_decoding_runs_the_model_itself(made, build):
    model = made(build).model.eval()
    source, target = torch.randint(4, 40, (2, 3, 30)).unbind()
    source[1, 9:], target[:, 0] = PAD, SOS
    decoder, rows = CachedDecoder(model, source), torch.tensor([2, 1, 1])
    decoder.step(target[:, 0]), decoder.keep(rows)
    stepped = torch.stack([decoder.step(tokens) for tokens in target[rows, 1:].T], dim=1)
    torch.testing.assert_close(stepped, model(source[rows], target[rows])[:, 1:], atol=1e-4, rtol=0)
    (written,) = greedy_cached(model, short := source[:1, :3])
    assert written == beam_search(model, short, beam=1)[0]
    assert (
        model(short, torch.tensor([[SOS, *written]]))[0].argmax(dim=1).tolist()[:-1] == written and EOS not in written
    )


@pytest.mark.parametrize(
    ("owner", "name"), [(MultiHeadAttention, "forward"), (attention, "attention_weights"), (network, "target_mask")]
)
def test_a_replaced_stock_function_is_neither_cached_nor_forgotten(made, monkeypatch, tmp_path, owner, name):
    translator, stock = made(Seq2Seq), getattr(owner, name)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, lambda *arguments: stock(*arguments))
        translator.save(tmp_path)
        assert not is_stock(Translator.load(tmp_path).model)
    assert is_stock(translator.model)
    with pytest.raises(CourseError, match="needs its builder"):
        Translator.load(tmp_path)


def test_going_on_from_a_variant_needs_its_builder(small_corpus, small_recipe, tmp_path):
    recipe, build = small_recipe.adjusted(steps=4).but(start="xavier"), BUILDERS["attention"]
    train_translator(
        parent := new_translator(small_corpus, recipe, build=build), small_corpus, recipe, folder=tmp_path, stop_after=2
    )
    with pytest.raises(CourseError, match="of Sharper: give it the same builder"):
        train_translator(new_translator(small_corpus, recipe), small_corpus, recipe, folder=tmp_path, resume=True)
    with pytest.raises(CourseError, match="give its builder here too"):
        new_translator(small_corpus, recipe, parent=parent)
    child, _ = Lab(small_corpus).prepare(Trial(**vars(recipe), parent=tmp_path, build=build))
    assert isinstance(child.model.decoder.layers[0].self_attention, Sharper)


@each_builder
def test_a_checkpoint_opens_with_its_own_builder_and_no_other(made, build, tmp_path):
    translator, state = made(build), torch.get_rng_state()
    translator.save(tmp_path)
    assert torch.equal(state, torch.get_rng_state()) and translator.model.training
    assert json.loads((tmp_path / "settings.json").read_bytes())["needs_builder"]
    with pytest.raises(CourseError, match="needs its builder"):
        Translator.load(tmp_path)
    with pytest.raises(CourseError, match="its logits differ|do not fit"):
        Translator.load(tmp_path, build=attending(Unchanged))
    tokens = torch.randint(4, 40, (2, 30))
    loaded = Translator.load(tmp_path, build=build).model
    torch.testing.assert_close(loaded(tokens, tokens), translator.model.eval()(tokens, tokens), atol=0.05, rtol=0)


def test_own_classes_that_give_the_stock_logits_need_no_builder(made, tmp_path):
    made(attending(Unchanged)).save(tmp_path)
    assert is_stock(Translator.load(tmp_path).model)


def test_the_commands_refuse_a_trained_variant_by_name(nbutils, small_corpus, small_recipe, tmp_path):
    translator = new_translator(small_corpus, recipe := small_recipe.adjusted(steps=4), build=BUILDERS["attention"])
    train_translator(translator, small_corpus, recipe, folder=tmp_path)
    done = nbutils("translate", "--model", tmp_path, "你好")
    assert done.returncode == 1 and "(Sharper), which needs its builder" in done.stderr and not done.stdout


def test_the_lab_compares_a_variant_over_seeds(small_corpus):
    tiny = SMALL.but(width=16, steps=3, evaluations=1, merges=30, max_length=60, to="zh")
    trials = {"stock": tiny, "sharper": tiny.but(build=BUILDERS["attention"]), "wild": tiny.but(learning_rate=1e30)}
    found = compare(Lab(small_corpus), trials, seeds=(0, 1))
    (a, b), rows = found.scores["dev loss"]["sharper"], found.rows()
    margin = math.tan(0.475 * math.pi) * abs(a - b) / 2  # with two seeds, Student's t is Cauchy's distribution
    assert list(map(float, rows[1]["dev loss"].split("±"))) == pytest.approx([(a + b) / 2, margin], abs=0.002)
    assert (
        a != b
        and [a, b] != found.scores["dev loss"]["stock"]
        and (rows[2]["seeds"], rows[2]["BLEU"]) == ("0 of 2", "diverged")
    )
    assert isinstance(found.translators["sharper"].model.decoder.layers[0].self_attention, Sharper)
    assert found.translators["stock"].target.language == "zh" and len(found.plot().axes) == 3
