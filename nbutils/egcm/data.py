"""What a corrector learns from, and which characters its decoder must fill in during training."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from nbutils.corpora import Corrections, Spelling
from nbutils.corpora.corrections import made_errors
from nbutils.egcm.reading import Reading
from nbutils.egcm.recipes import Recipe


def mask_separate(maskable: Tensor, rate: float) -> Tensor:
    """Single characters, each by its own toss: [batch, length], True where masked."""
    return maskable & (torch.rand_like(maskable, dtype=torch.float) < rate)


def mask_range(maskable: Tensor, rate: float) -> Tensor:
    """Runs of two or three characters, which cover about as much: [batch, length]."""
    starts = mask_separate(maskable, rate / 2.5)  # a run's mean length is 2.5
    masked = starts.clone()
    masked[:, 1:] |= starts[:, :-1]  # every run has a second character
    masked[:, 2:] |= mask_separate(starts, 0.5)[:, :-2]  # and half have a third
    return masked & maskable


def random_masks(maskable: Tensor, gam: Tensor, rate: float = 0.25) -> Tensor:
    """The paper's way, which ignores the GAM. A toss for each sentence chooses between
    the two kinds."""
    ranged = torch.rand(len(maskable), 1, device=maskable.device) < 0.5
    ranges, singles = mask_range(maskable, rate), mask_separate(maskable, rate)
    return torch.where(ranged, ranges, singles)


def guided_masks(maskable: Tensor, gam: Tensor) -> Tensor:
    """What mask-predict will ask for: the suspects, or in half of the sentences only
    some, as in a later pass."""
    # From 0.5 to 1.5 for each sentence. Above 1, every suspect is masked.
    share = torch.rand(len(maskable), 1, device=maskable.device) + 0.5
    drawn = torch.rand_like(maskable, dtype=torch.float) < share
    return maskable & (gam == 0) & drawn


@dataclass(frozen=True)
class Material:
    """What a run learns from. A training sentence that has no reading is read anew in each of its batches."""

    corpus: Corrections
    train: list[Spelling]
    dev: list[Spelling]
    readings: dict[str, Reading]


def prepare(
    corpus: Corrections, recipe: Recipe, read: Callable[[list[str]], list[Reading]]
) -> Material:
    real = corpus.train[-(recipe.real or 0) :]
    synthetic = made_errors(corpus, recipe.made)
    dev = corpus.dev[: recipe.dev]
    readings: dict[str, Reading] = {}
    # Wang271K's readings would fill 37 GB.
    for part in [dev] if recipe.model.tune_bert else [dev, real, synthetic]:
        texts = [pair.written for pair in part]
        readings.update(zip(texts, read(texts), strict=True))
    return Material(corpus, real + synthetic, dev, readings)
