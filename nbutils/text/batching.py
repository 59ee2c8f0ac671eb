"""Sentences of different lengths in one tensor."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nbutils.text.vocabulary import PAD

Example = tuple[list[int], list[int]]


class Batch(NamedTuple):
    source: Tensor  # [batch, source length]
    target: Tensor  # [batch, target length]


def pad(sentences: Sequence[list[int]], device: torch.device | None = None) -> Tensor:
    """Fill the short sentences up with <pad>, on the right."""
    longest = max(len(ids) for ids in sentences)
    rows = []
    for ids in sentences:
        missing = longest - len(ids)
        rows.append(ids + [PAD] * missing)  # a new list: `ids` stays as it was
    return torch.tensor(rows, device=device)  # [batch, longest]


def make_batches(
    examples: Sequence[tuple[list[int], list[int]]],
    batch_size: int,
    seed: int = 0,
    bucket: bool = True,
    device: torch.device | None = None,
) -> list[Batch]:
    """One epoch of (source ids, target ids) pairs.

    With `bucket`, pairs of like length share a batch.
    """

    def lengths(pair: tuple[list[int], list[int]]) -> tuple[int, int, int]:
        source, target = pair
        longer = max(len(source), len(target))
        return longer, len(target), len(source)  # the last two break ties

    shuffler = random.Random(seed)
    ordered = shuffler.sample(examples, len(examples))  # a shuffled copy
    if bucket:
        # The sort is stable: pairs of equal lengths stay in their shuffled order.
        ordered.sort(key=lengths)

    batches = []
    for start in range(0, len(ordered), batch_size):
        group = ordered[start : start + batch_size]
        sources = pad([source for source, _ in group], device)  # [batch, source length]
        targets = pad([target for _, target in group], device)  # [batch, target length]
        batches.append(Batch(sources, targets))

    # Without this, every epoch would run from the shortest pairs to the longest.
    shuffler.shuffle(batches)
    return batches


def divide_batch(batch: Batch, part: int, parts: int) -> tuple[Batch, float]:
    """One of several processes' rows, and their share of the batch's real target tokens."""
    # With no row of its own, a process must still take the step.
    if part >= len(batch.source):
        return Batch(batch.source[:1], batch.target[:1]), 0.0
    rows = Batch(batch.source[part::parts], batch.target[part::parts])
    return rows, int((rows.target[:, 1:] != PAD).sum()) / int(
        (batch.target[:, 1:] != PAD).sum()
    )


def padding_share(batches: Sequence[Batch]) -> float:
    """The share of all positions that hold <pad>."""
    padding = positions = 0
    for batch in batches:
        for ids in (batch.source, batch.target):
            padding += int((ids == PAD).sum())  # each True counts as 1
            positions += ids.numel()  # rows × columns
    return padding / positions


def by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Row numbers in batches of like length, each of at most `budget` tokens with its padding, or of one row."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[row] > budget:
            batches.append([])
        batches[-1].append(row)
    return batches
