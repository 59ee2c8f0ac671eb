"""Scores for spelling correction, all in per cent."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nbutils.corpora import Spelling


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


def scores_from(hits: int, claimed: int, wanted: int) -> Scores:
    return Scores(100 * hits / max(1, claimed), 100 * hits / max(1, wanted), 200 * hits / max(1, claimed + wanted))


def sentence_scores(
    pairs: Sequence[Spelling],
    outputs: Sequence[str],
    level: Literal["correction", "detection"] = "correction",
    convention: Literal["papers", "organisers"] = "papers",
) -> Scores:
    """A hit is a misspelt sentence made wholly right; for detection, one changed at exactly the wrong places."""
    hits = spoilt = botched = 0
    for pair, output in zip(pairs, outputs, strict=True):
        changes = Spelling(pair.written, output).errors
        right = {"correction": output == pair.correct, "detection": changes == pair.errors}[level]
        hits += bool(changes) and right
        spoilt += bool(changes) and not pair.errors  # it was correct, and was changed
        botched += bool(changes) and bool(pair.errors) and not right  # it was misspelt, and was changed wrongly
    claimed = hits + spoilt + {"papers": botched, "organisers": 0}[convention]
    return scores_from(hits, claimed, sum(bool(pair.errors) for pair in pairs))


def false_positive_rate(pairs: Sequence[Spelling], outputs: Sequence[str]) -> float:
    """The share of the correct sentences that were changed."""
    changed = [output != pair.written for pair, output in zip(pairs, outputs, strict=True) if not pair.errors]
    return 100 * sum(changed) / max(1, len(changed))


def mended(pairs: Sequence[Spelling], outputs: Sequence[str], adjacent: bool) -> list[bool]:
    """For each wrong character that has a wrong neighbour, or each that has none: whether it was put right."""
    return [
        output[place] == pair.correct[place]
        for pair, output in zip(pairs, outputs, strict=True)
        for errors in [set(pair.errors)]
        for place in sorted(errors)
        if bool(errors & {place - 1, place + 1}) == adjacent
    ]


def summary(pairs: Sequence[Spelling], outputs: Sequence[str]) -> dict[str, float]:
    """One row of a table of results. Precision, recall and F1 are for correction, by the papers' convention."""
    papers = sentence_scores(pairs, outputs)
    isolated, adjacent = (mended(pairs, outputs, adjacent) for adjacent in (False, True))
    return {
        "precision": papers.precision,
        "recall": papers.recall,
        "F1": papers.f1,
        "organisers' F1": sentence_scores(pairs, outputs, convention="organisers").f1,
        "detection F1": sentence_scores(pairs, outputs, "detection").f1,
        "correct ones changed": false_positive_rate(pairs, outputs),
        "isolated mended": 100 * sum(isolated) / max(1, len(isolated)),
        "adjacent mended": 100 * sum(adjacent) / max(1, len(adjacent)),
    }
