"""Where a corrector's output is still wrong, sorted by kind."""

from collections.abc import Sequence
from typing import NamedTuple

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
UNALIKE = tuple(kind for kind in KINDS if "not alike" in kind)  # chosen for meaning alone: a synonym lands here


class Mistake(NamedTuple):
    pair: Spelling
    output: str
    place: int


def alike(a: str, b: str, confusions: ConfusionSets) -> bool:
    """Whether either is in the other's confusion set, or they share a syllable."""
    shared = {syllable.toneless for syllable in syllables(a)} & {syllable.toneless for syllable in syllables(b)}
    return bool(shared) or b in confusions.of(a) or a in confusions.of(b)


def sort_mistakes(
    pairs: Sequence[Spelling], outputs: Sequence[str], gams: Sequence[Tensor], confusions: ConfusionSets
) -> dict[str, list[Mistake]]:
    """Every wrong character of the outputs, under one of KINDS. Each GAM is of one sentence, from [CLS] on."""
    found: dict[str, list[Mistake]] = {kind: [] for kind in KINDS}
    for pair, output, gam in zip(pairs, outputs, gams, strict=True):
        for place in Spelling(output, pair.correct).errors:
            written, new = pair.written[place], output[place]
            if new == written:
                kind = 0 if gam[place + 1] else 1
            else:
                kind = (4 if written == pair.correct[place] else 2) + (not alike(written, new, confusions))
            found[KINDS[kind]].append(Mistake(pair, output, place))
    return found
