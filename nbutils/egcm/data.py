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
    starts = mask_separate(maskable, rate / 2.5)
    masked = starts.clone()
    masked[:, 1:] |= starts[:, :-1]
    masked[:, 2:] |= mask_separate(starts, 0.5)[:, :-2]
    return masked & maskable


def random_masks(maskable: Tensor, gam: Tensor, rate: float = 0.25) -> Tensor:
    """The paper's way, which ignores the GAM. A toss for each sentence chooses between
    the two kinds."""
    ranged = torch.rand(len(maskable), 1, device=maskable.device) < 0.5
    return torch.where(
        ranged, mask_range(maskable, rate), mask_separate(maskable, rate)
    )


def guided_masks(maskable: Tensor, gam: Tensor) -> Tensor:
    """What mask-predict will ask for: the suspects, or in half of the sentences only
    some, as in a later pass."""
    share = torch.rand(len(maskable), 1, device=maskable.device) + 0.5
    return (
        maskable & (gam == 0) & (torch.rand_like(maskable, dtype=torch.float) < share)
    )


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
    real, made, dev = (
        corpus.train[-(recipe.real or 0) :],
        made_errors(corpus, recipe.made),
        corpus.dev[: recipe.dev],
    )
    readings: dict[str, Reading] = {}
    # Wang271K's readings would fill 37 GB.
    for part in [dev] if recipe.model.tune_bert else [dev, real, made]:
        texts = [pair.written for pair in part]
        readings.update(zip(texts, read(texts), strict=True))
    return Material(corpus, real + made, dev, readings)
