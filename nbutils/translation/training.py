"""Training a translator by a recipe."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from nbutils.corpora import Corpus
from nbutils.corpora.catalogue import CATALOGUE
from nbutils.errors import CourseError, log
from nbutils.text import Batch, Example, make_batches
from nbutils.text.batching import divide_batch
from nbutils.training import History, train_by_recipe
from nbutils.training.checkpoints import read_settings
from nbutils.training.distributed import by_leader
from nbutils.training.runs import Epoch
from nbutils.transformer import quiet_initialise, xavier_initialise
from nbutils.translation.data import made_pairs, new_tokenizers
from nbutils.translation.growth import inherit
from nbutils.translation.inference import Build, Translator
from nbutils.translation.loss import corpus_loss, drop_tokens, translation_loss
from nbutils.translation.model import Seq2Seq
from nbutils.translation.recipes import Recipe
from nbutils.translation.stock import builder_record, own_classes


def new_translator(
    corpus: Corpus,
    recipe: Recipe,
    to: str = "en",
    seed: int = 0,
    device: torch.device | str = "cpu",
    *,
    build: Build = Seq2Seq,
    parent: Translator | None = None,
) -> Translator:
    """Tokenizers learned from the training part alone, and a model with random weights.

    With a `parent`, its tokenizers, grown for what they have not seen, and its weights. Any further weights that
    `build` adds start afresh.
    """
    source, target = new_tokenizers(corpus, recipe, to, (parent.source, parent.target) if parent else None)
    model = new_model(len(source), len(target), recipe, seed, build)
    if parent and build is Seq2Seq and builder_record(parent.model, (len(parent.source), len(parent.target))):
        raise CourseError("The parent has a changed architecture: give its builder here too, as build=….")
    if parent:
        inherit(model, parent.model)
    return Translator(model.to(device), source, target, parent.credit if parent else "")


def new_model(source_size: int, target_size: int, recipe: Recipe, seed: int, build: Build = Seq2Seq) -> Seq2Seq:
    torch.manual_seed(seed)
    model = build(source_size, target_size, recipe.model)
    {"xavier": xavier_initialise, "quiet": quiet_initialise}[recipe.start](model)
    return model


def train_translator(
    translator: Translator,
    corpus: Corpus,
    recipe: Recipe,
    *,
    seed: int = 0,
    folder: Path | str | None = None,
    loss_function: Callable = translation_loss,
    evaluate: Callable = corpus_loss,
    command: str | None = None,
    examples: Sequence[Example] | None = None,
    **options: Any,
) -> History:
    """Train in place, keeping the best checkpoint in `folder`. `options` go to `nbutils.training.fit`.

    `examples` are ids to learn from in place of the corpus's training part.
    """
    train = translator.examples(corpus.train) if examples is None else examples
    dev = translator.examples(corpus.dev)
    limit = recipe.model.max_length
    if options.get("resume") and folder is not None:
        _check_same_classes(translator.model, Path(folder))
    if not train or not dev:
        raise CourseError(f"{corpus.name} has too few pairs within this recipe's limit of {limit} tokens.")
    if examples is None and (too_long := len(corpus.train) + len(corpus.dev) - len(train) - len(dev)):
        log.warning(f"Left out {too_long} pairs that are longer than {limit} tokens.")
    batches = partial(make_batches, batch_size=recipe.batch_size, device=translator.device)
    dev_batches = batches(dev)

    def loss(model: Seq2Seq, batch: Batch) -> torch.Tensor:
        def noisy(*inputs: torch.Tensor) -> torch.Tensor:
            return model(*(drop_tokens(tokens, recipe.token_dropout) for tokens in inputs))

        return loss_function(noisy if recipe.token_dropout else model, batch, smoothing=recipe.smoothing)

    def epoch_batches(epoch: Epoch) -> list[Batch]:
        made = translator.examples(made_pairs(corpus, recipe, epoch.seed)) if made_share else []
        return batches([*train, *made], seed=epoch.seed)

    made_share = recipe.marked_pairs + recipe.dictionary_pairs
    credits = [corpus.credit, CATALOGUE["cedict"].attribution * bool(made_share), *translator.credit.split(" + ")]
    return train_by_recipe(
        translator.model,
        recipe,
        corpus=replace(corpus, credit=" + ".join(dict.fromkeys(filter(None, credits)))),
        data=[train, dev],
        sizes={"training_pairs": len(train)},
        steps_per_pass=math.ceil(len(train) * (1 + made_share) / recipe.batch_size),
        batches=epoch_batches,
        loss_function=loss,
        evaluate=lambda model: evaluate(model, dev_batches),
        save=translator.save,
        divide=divide_batch,
        seed=seed,
        folder=folder,
        command=command,
        **options,
    )


def _check_same_classes(model: Seq2Seq, folder: Path) -> None:
    def recorded() -> list[str] | None:
        with suppress(CourseError, OSError):  # the loop says what is wrong with the folder
            return read_settings(folder).get("own_classes")
        return None

    if (began := by_leader(recorded)) not in (None, own_classes(model)):
        classes = ", ".join(began or ["the stock classes alone"])
        raise CourseError(f"The run in {folder} began with another model, of {classes}: give it the same builder.")
