"""Making, pre-training, saving and loading a BERT."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from nbutils.bert.data import BertBatch, EncodedDocuments, pair_batches
from nbutils.bert.loss import pretraining_losses
from nbutils.bert.model import Bert, BertSettings, bert_initialise
from nbutils.bert.recipes import Recipe
from nbutils.bert.scoring import pretraining_scores
from nbutils.bert.wordpiece import WordPiece, word_pieces
from nbutils.corpora import Documents
from nbutils.training import History, read_checkpoint, save_checkpoint, train_by_recipe
from nbutils.transformer import quiet_initialise

Build = Callable[[int, BertSettings], Bert]  # from the vocabulary's size
_SYSTEM = "BERT"
_WATCHED_PAIRS = 768  # of the validation set, at each evaluation during a run
_PAIRS_PER_EPOCH = 100_000  # an epoch's batches are held in memory


@torch.no_grad()
def new_bert(
    recipe: Recipe, vocabulary_size: int, seed: int = 0, device: torch.device | str = "cpu", build: Build = Bert
) -> Bert:
    torch.manual_seed(seed)
    model = build(vocabulary_size, recipe.model)
    if recipe.quiet_start:
        quiet_initialise(model)
        for table, deviation in (("tokens", 0.05), ("positions", 0.01), ("segments", 0.01)):
            getattr(model.embedding, table).weight.normal_(std=deviation)
        model.sentence_head.weight.zero_()
    else:
        bert_initialise(model)
    return model.to(device)


def load_bert(
    folder: Path | str = "shipped",
    device: torch.device | str = "cpu",
    build: Build = Bert,
    spell: Callable = word_pieces,
) -> tuple[Bert, WordPiece]:
    """Read a checkpoint into a model made by `build`, which may be a lesson's own class."""
    stored = read_checkpoint(folder, _SYSTEM, {"shipped": "bert"})
    tokenizer = WordPiece(stored.vocabulary["tokens"], stored.vocabulary["uncased"], spell)
    return stored.load_into(build(len(tokenizer), stored.model_settings(BertSettings)), device), tokenizer


def pretrain(
    model: Bert,
    tokenizer: WordPiece,
    corpus: Documents,
    encoded: tuple[EncodedDocuments, EncodedDocuments],
    recipe: Recipe,
    *,
    seed: int = 0,
    folder: Path | str | None = None,
    make_batches: Callable = pair_batches,
    losses: Callable = pretraining_losses,
    command: str | None = None,
    **options: Any,
) -> History:
    """Train in place on the `encoded` training and validation sets of `corpus`. `options` go to `training.fit`."""
    train, dev = encoded
    size, device = recipe.batch_size, next(model.parameters()).device
    batches = partial(make_batches, tokenizer=tokenizer, length=recipe.length, batch_size=size, device=device)
    dev_batches = batches(dev, count=math.ceil(_WATCHED_PAIRS / size))

    def loss(model: Bert, batch: BertBatch) -> torch.Tensor:
        mlm_loss, nsp_loss = losses(model, batch)
        return mlm_loss + nsp_loss

    def evaluate(model: Bert) -> dict[str, float]:
        scores = pretraining_scores(model, dev_batches, tokenizer.mask)
        return scores | {"loss": scores["mask_loss"] + scores["next_sentence_loss"]}

    vocabulary = {"tokens": tokenizer.tokens, "uncased": tokenizer.uncased}
    return train_by_recipe(
        model,
        recipe,
        corpus=corpus,
        data=encoded,
        steps_per_pass=math.ceil(len(train.gaps) / size),
        batches=lambda epoch: batches(train, count=min(epoch.steps, _PAIRS_PER_EPOCH // size), seed=epoch.seed),
        loss_function=loss,
        evaluate=evaluate,
        save=lambda path, notes: save_checkpoint(path, _SYSTEM, model, notes, vocabulary),
        seed=seed,
        folder=folder,
        command=command,
        **options,
    )
