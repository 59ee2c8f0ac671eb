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
    """Fill the short sentences up with <pad>: [batch, longest]."""
    longest = max(map(len, sentences))
    return torch.tensor(
        [ids + [PAD] * (longest - len(ids)) for ids in sentences], device=device
    )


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
    shuffler = random.Random(seed)
    ordered = shuffler.sample(examples, len(examples))
    if bucket:  # the sort is stable, so equal lengths stay shuffled
        ordered.sort(key=lambda pair: (max(map(len, pair)), len(pair[1]), len(pair[0])))
    groups = [
        ordered[start : start + batch_size]
        for start in range(0, len(ordered), batch_size)
    ]
    shuffler.shuffle(groups)
    return [
        Batch(pad([s for s, _ in group], device), pad([t for _, t in group], device))
        for group in groups
    ]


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
    tensors = [tensor for batch in batches for tensor in batch]
    return sum(int((tensor == PAD).sum()) for tensor in tensors) / sum(
        tensor.numel() for tensor in tensors
    )


def by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Row numbers in batches of like length, each of at most `budget` tokens with its padding, or of one row."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[row] > budget:
            batches.append([])
        batches[-1].append(row)
    return batches
