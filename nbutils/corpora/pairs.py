"""Sentence pairs, and how they are divided into train, dev and test."""

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass, field

from nbutils.readers import Pair
from nbutils.text.script import simplify


@dataclass(frozen=True)
class Source:
    """What every corpus says of itself."""

    name: str
    kind: str  # "real", "starter" or "other": which ranges its figures are held to
    credit: str


@dataclass(frozen=True)
class Corpus(Source):
    train: list[Pair] = field(repr=False)
    dev: list[Pair] = field(repr=False)
    test: list[Pair] = field(repr=False)

    def sample(self, count: int | None) -> list[Pair]:
        """Training pairs in a fixed random order, so that a smaller sample is part of a larger. None is all."""
        return random.Random(0).sample(self.train, len(self.train))[:count]


def simplified(pair: Pair) -> Pair:
    return Pair(simplify(pair.zh), pair.en)


def clean(pairs: Iterable[Pair]) -> list[Pair]:
    """Simplified script, and each pair once."""
    return list(dict.fromkeys(map(simplified, pairs)))


def split_pairs(pairs: list[Pair]) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Train, dev and test, about 93 : 3 : 4. Pairs linked by a shared sentence always land together."""
    parent = {pair.en: pair.en for pair in pairs}

    def least(sentence: str) -> str:
        while parent[sentence] != sentence:
            parent[sentence] = parent[parent[sentence]]
            sentence = parent[sentence]
        return sentence

    first_translation: dict[str, str] = {}
    for pair in pairs:
        low, high = sorted([least(pair.en), least(first_translation.setdefault(pair.zh, pair.en))])
        parent[high] = low

    groups = [int(hashlib.sha256(least(pair.en).encode("utf-8")).hexdigest(), 16) for pair in pairs]
    ranked = sorted(set(groups), key=lambda group: (group % 100, group))
    # A small corpus may have no group below a threshold, so each held-out part takes two at least.
    test_end = max(2, sum(group % 100 < 4 for group in ranked))
    dev_end = max(test_end + 2, sum(group % 100 < 7 for group in ranked))
    rank = {group: place for place, group in enumerate(ranked)}
    train: list[Pair] = []
    dev: list[Pair] = []
    test: list[Pair] = []
    for pair, group in zip(pairs, groups, strict=True):
        (test if rank[group] < test_end else dev if rank[group] < dev_end else train).append(pair)
    return train, dev, test
