"""Making, training, saving and loading CoG."""

import math
import random
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from nbutils.cog.collection import Collection, cut
from nbutils.cog.data import CogBatch, make_batch
from nbutils.cog.loss import cog_losses
from nbutils.cog.model import CoG
from nbutils.cog.recipes import Recipe
from nbutils.cog.released import released_cog, released_tokenizer
from nbutils.cog.segmentation import segment
from nbutils.cog.settings import CogSettings
from nbutils.cog.tokenizer import ByteTokenizer
from nbutils.corpora import Documents
from nbutils.training import History, fit, load_weights, read_checkpoint, save_checkpoint
from nbutils.training.checkpoints import run_notes, shipped_folder
from nbutils.training.tensor_files import seal
from nbutils.transformer.initialise import quiet_initialise

_SYSTEM = "CoG"
_SHIPPED = {"shipped": "cog", "shipped-tokens": "cog-tokens"}
_WATCHED_BATCHES = 6  # of dev, at each evaluation during a run


@dataclass(frozen=True)
class Material:
    """A corpus made ready: its training part both as chunks to copy and as longer texts to predict."""

    corpus: Documents
    chunks: Collection
    train: Collection
    dev: Collection

    def dev_batches(self, recipe: Recipe, count: int, sources: int | None = None, **options: Any) -> list[CogBatch]:
        """Held-out texts, with `sources` chunks to a batch if they have so many phrases."""
        sources = recipe.sources if sources is None else sources
        size = max(recipe.batch_size, math.ceil(6 * sources / self.dev.chunks.size(1)))
        groups = _groups(len(self.dev), size, seed=0)[:count]
        return [
            make_batch(self.dev[rows], self.chunks, recipe.model.longest, sources, held_out=True, **options)
            for rows in groups
        ]


def _groups(count: int, size: int, seed: int) -> list[list[int]]:
    order = random.Random(seed).sample(range(count), count)
    return [order[start : start + size] for start in range(0, max(1, count - size + 1), size)]


def tokenizer_for(corpus: Documents, recipe: Recipe) -> ByteTokenizer:
    if recipe.model.released:
        return released_tokenizer(recipe.model.released[0])
    return ByteTokenizer.learn(corpus.train, recipe.vocabulary_size)


def prepare(corpus: Documents, tokenizer: ByteTokenizer, recipe: Recipe, cut: Callable = cut) -> Material:
    train, dev = ([tokenizer.encode(document) for document in part] for part in (corpus.train, corpus.dev))
    context = recipe.model.prefix.max_length
    parts = ((train, recipe.chunk), (train, context), (dev, context))
    return Material(corpus, *(Collection.of(encoded, tokenizer, size, cut) for encoded, size in parts))


def new_cog(
    settings: CogSettings,
    tokenizer: ByteTokenizer,
    seed: int = 0,
    device: torch.device | str = "cpu",
    build: Callable = CoG,
) -> Any:
    torch.manual_seed(seed)
    if settings.released:
        return released_cog(settings, tokenizer).to(device)
    model = build(len(tokenizer), settings)
    quiet_initialise(model)
    return model.to(device)


def load_cog(
    folder: Path | str = "shipped", device: torch.device | str = "cpu", build: Callable = CoG
) -> tuple[Any, ByteTokenizer]:
    """Read a checkpoint into a model made by `build`. "shipped-tokens" is the shipped token-by-token rival."""
    stored = read_checkpoint(shipped_folder(_SHIPPED[str(folder)]) if folder in _SHIPPED else Path(folder), _SYSTEM)
    tokenizer = ByteTokenizer(stored.vocabulary)
    with torch.random.fork_rng(devices=[]):
        model = new_cog(CogSettings.from_json(stored.settings["model"]), tokenizer, build=build)
    load_weights(model, stored.weights)
    return model.to(device).eval(), tokenizer


def train_cog(
    model: Any,
    material: Material,
    recipe: Recipe,
    *,
    seed: int = 0,
    folder: Path | str | None = None,
    segment: Callable = segment,
    losses: Callable = cog_losses,
    command: str | None = None,
    **options: Any,
) -> History:
    """Train in place. `options` go to `nbutils.training.fit`."""
    train, device = material.train, model.prefix.mask.device
    settings = recipe.training.adjusted(
        min(recipe.training.steps, recipe.max_passes * math.ceil(len(train) / recipe.batch_size))
    )
    batch_of = partial(make_batch, segment=segment, device=device)
    dev_batches = material.dev_batches(recipe, _WATCHED_BATCHES, segment=segment, device=device)

    def batches(epoch: int) -> list[tuple[list[int], int]]:  # segmented only when their turn comes
        chooser = random.Random(f"{seed} {epoch}")
        return [
            (rows, chooser.getrandbits(32)) for rows in _groups(len(train), recipe.batch_size, chooser.getrandbits(32))
        ]

    def loss(model: Any, plan: tuple[list[int], int]) -> torch.Tensor:
        phrases, tokens = losses(
            model, batch_of(train[plan[0]], material.chunks, recipe.model.longest, recipe.sources, plan[1])
        )
        return phrases + tokens

    @torch.no_grad()
    def evaluate(model: Any) -> dict[str, float]:
        phrases, tokens = torch.stack([torch.stack(losses(model, batch)) for batch in dev_batches]).mean(dim=0).tolist()
        return {"loss": phrases + tokens, "phrase_loss": phrases, "token_loss": tokens}

    path = None if folder is None else Path(folder)
    notes = {"model": asdict(model.settings)} | run_notes(recipe, settings, seed, command, material.corpus)
    torch.manual_seed(seed)
    return fit(
        model,
        settings,
        batches=batches,
        loss_function=loss,
        evaluate=evaluate,
        folder=path,
        save=lambda: None if path is None else save_checkpoint(path, _SYSTEM, model, notes, train.tokenizer.stored),
        identity=path and [asdict(recipe), seed, seal({"train": train.chunks, "dev": material.dev.chunks}, None)],
        **options,
    )
