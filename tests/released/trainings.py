"""A tiny run of each system, written against the released names alone. Both releases run this very file."""

from dataclasses import dataclass, replace
from functools import cache, partial

import torch

from nbutils.bert import WordPiece, load_bert
from nbutils.bert.data import encode_documents
from nbutils.bert.recipes import recipe_for as bert_recipe
from nbutils.bert.training import new_bert, pretrain
from nbutils.bert.wordpiece import learn_pieces
from nbutils.charlm import load_char_model, new_char_model, train_char_model
from nbutils.charlm import recipe_for as char_recipe
from nbutils.cog import load_cog
from nbutils.cog import training as cog
from nbutils.cog.recipes import recipe_for as cog_recipe
from nbutils.corpora import load_corpus, load_corrections, load_documents, load_text
from nbutils.egcm import Corrector
from nbutils.egcm.reading import read, stack
from nbutils.egcm.recipes import recipe_for as egcm_recipe
from nbutils.egcm.stand_in import train_stand_in
from nbutils.egcm.training import new_corrector, prepare, train_corrector
from nbutils.training import TrainingSettings
from nbutils.translation import Seq2Seq, Translator, new_translator, recipe_for, train_translator

STEPS, STOP = 6, 3
TOKENS = torch.tensor([[5, 9, 6, 7]])
DOCUMENTS = ["She bought two books at the station.", "He drinks tea at home every day."]
SENTENCES = ["我门去学校。", "他喝茶。"]


def narrow(settings, **changes):
    return replace(settings, width=8, heads=2, feed_forward=8, dropout=0.1, **changes)


def tiny(recipe, model=None, **changes):
    recipe = recipe.adjusted(STEPS)
    return replace(recipe, model=model or narrow(recipe.model), **changes)


def cut(corpus, train, dev):
    return replace(corpus, train=corpus.train[:train], dev=corpus.dev[:dev])


@dataclass(frozen=True, kw_only=True)
class OwnTraining(TrainingSettings):
    accumulate: int = 1


def translator(model=None, build=None, training=None, **options):
    corpus, recipe = cut(load_corpus("starter"), 40, 8), tiny(recipe_for("quick"), model, merges=20, batch_size=8)
    recipe = replace(recipe, training=training or recipe.training)
    made = new_translator(corpus, recipe)
    if build:
        made = replace(made, model=build(len(made.source), len(made.target), recipe.model))
    return train_translator(made, corpus, recipe, **options)


def characters(**options):
    recipe = char_recipe("quick", layers=1)
    recipe = tiny(recipe, narrow(recipe.model, max_length=8))
    return train_char_model(new_char_model(recipe), cut(load_text("starter"), 2000, 100), recipe, **options)


def bert(**options):
    corpus, recipe = cut(load_documents("starter"), 6, 3), tiny(bert_recipe("quick"), batch_size=8)
    tokenizer = WordPiece(learn_pieces(corpus.train, 80))
    encoded = encode_documents(corpus.train, tokenizer), encode_documents(corpus.dev, tokenizer)
    return pretrain(new_bert(recipe, len(tokenizer)), tokenizer, corpus, encoded, recipe, **options)


def copier(**options):
    corpus, recipe = cut(load_documents("starter"), 8, 2), cog_recipe("quick")
    model = replace(recipe.model, prefix=narrow(recipe.model.prefix), phrase=narrow(recipe.model.phrase))
    recipe = tiny(recipe, model, vocabulary_size=300, sources=6, batch_size=2)
    tokenizer = cog.tokenizer_for(corpus, recipe)
    return cog.train_cog(cog.new_cog(model, tokenizer), cog.prepare(corpus, tokenizer, recipe), recipe, **options)


@cache
def stand_in():
    corpus = cut(load_corrections("starter"), 24, 6)
    return corpus, train_stand_in(corpus.train, "".join(SENTENCES), steps=1)


def corrector(**options):
    (corpus, released), recipe = stand_in(), tiny(egcm_recipe("quick"))
    material = prepare(corpus, recipe, partial(read, *released))
    return train_corrector(new_corrector(*released, corpus, recipe), material, recipe, **options)


def corrector_output(folder):
    loaded = Corrector.load(folder, released=stand_in()[1])
    batch = stack(loaded.read(SENTENCES[:1]))
    masked = loaded.model.head.places[batch.tokens] >= 0
    return loaded.model(batch.tokens, masked, loaded.model.encode(batch, (~masked).long()))


class WithBatchNorm(Seq2Seq):
    def __init__(self, source_size, target_size, settings):
        super().__init__(source_size, target_size, settings)
        self.steady = torch.nn.BatchNorm1d(settings.width)

    def encode(self, source):
        return self.steady(super().encode(source).mT).mT


# How each system is trained, and what its checkpoint makes of a fixed input.
RUNS = {
    "translator": (translator, lambda folder: Translator.load(folder).model(TOKENS, TOKENS)),
    "characters": (characters, lambda folder: load_char_model(folder)(TOKENS)),
    "bert": (bert, lambda folder: load_bert(folder)[0](TOKENS, 0 * TOKENS)),
    "cog": (copier, lambda folder: load_cog(folder)[0].prefix(TOKENS)),
    "egcm": (corrector, corrector_output),
}


def some(output):
    return output.flatten()[-8:].tolist()
