"""Scores for spelling correction, all in per cent, and what is still wrong, sorted by kind."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from torch import Tensor

from nbutils.corpora import Spelling
from nbutils.corpora.confusion import ConfusionSets
from nbutils.text.pinyin import syllables

KINDS = (
    "never suspected",
    "suspected, but left as written",
    "wrong fix, alike in sound or shape",
    "wrong fix, not alike",
    "right character spoilt, by one alike",
    "right character spoilt, by one not alike",
)
# Chosen for meaning alone: a synonym lands here.
UNALIKE = tuple(kind for kind in KINDS if "not alike" in kind)


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


def scores_from(hits: int, claimed: int, wanted: int) -> Scores:
    return Scores(
        100 * hits / max(1, claimed),
        100 * hits / max(1, wanted),
        200 * hits / max(1, claimed + wanted),
    )


def sentence_scores(
    pairs: Sequence[Spelling],
    outputs: Sequence[str],
    level: Literal["correction", "detection"] = "correction",
    convention: Literal["papers", "organisers"] = "papers",
) -> Scores:
    """A hit is a misspelt sentence made wholly right; for detection, one changed at
    exactly the wrong places."""
    hits = spoilt = botched = 0
    for pair, output in zip(pairs, outputs, strict=True):
        changes = Spelling(pair.written, output).errors
        right = {
            "correction": output == pair.correct,
            "detection": changes == pair.errors,
        }[level]
        hits += bool(changes) and right
        spoilt += bool(changes) and not pair.errors  # it was correct, and was changed
        # It was misspelt, and was changed wrongly.
        botched += bool(changes) and bool(pair.errors) and not right
    claimed = hits + spoilt + {"papers": botched, "organisers": 0}[convention]
    return scores_from(hits, claimed, sum(bool(pair.errors) for pair in pairs))


def false_positive_rate(pairs: Sequence[Spelling], outputs: Sequence[str]) -> float:
    """The share of the correct sentences that were changed."""
    changed = [
        output != pair.written
        for pair, output in zip(pairs, outputs, strict=True)
        if not pair.errors
    ]
    return 100 * sum(changed) / max(1, len(changed))


def mended(
    pairs: Sequence[Spelling], outputs: Sequence[str], adjacent: bool
) -> list[bool]:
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
    isolated, adjacent = (
        mended(pairs, outputs, adjacent) for adjacent in (False, True)
    )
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


class Mistake(NamedTuple):
    pair: Spelling
    output: str
    place: int


def alike(a: str, b: str, confusions: ConfusionSets) -> bool:
    """Whether either is in the other's confusion set, or they share a syllable."""
    shared = {syllable.toneless for syllable in syllables(a)} & {
        syllable.toneless for syllable in syllables(b)
    }
    return bool(shared) or b in confusions.of(a) or a in confusions.of(b)


def sort_mistakes(
    pairs: Sequence[Spelling],
    outputs: Sequence[str],
    gams: Sequence[Tensor],
    confusions: ConfusionSets,
) -> dict[str, list[Mistake]]:
    """Every wrong character of the outputs, under one of KINDS. Each GAM is of one sentence, from [CLS] on."""
    found: dict[str, list[Mistake]] = {kind: [] for kind in KINDS}
    for pair, output, gam in zip(pairs, outputs, gams, strict=True):
        for place in Spelling(output, pair.correct).errors:
            written, new = pair.written[place], output[place]
            if new == written:
                kind = 0 if gam[place + 1] else 1
            else:
                kind = (4 if written == pair.correct[place] else 2) + (
                    not alike(written, new, confusions)
                )
            found[KINDS[kind]].append(Mistake(pair, output, place))
    return found
