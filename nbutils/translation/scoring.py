"""BLEU by hand, and the scores that the course reports, from sacreBLEU."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from nbutils.errors import CourseError


def ngrams(tokens: list[str], n: int) -> Counter[tuple[str, ...]]:
    """How often each run of n tokens occurs."""
    starts = range(len(tokens) - n + 1)
    return Counter(tuple(tokens[start : start + n]) for start in starts)


def bleu_by_hand(outputs: list[list[str]], references: list[list[str]]) -> float:
    """Corpus BLEU (Papineni et al., 2002), with one reference for each output."""
    precisions = []
    for n in (1, 2, 3, 4):
        matched, written = 0, 0  # added up over all the sentences
        for output, reference in zip(outputs, references, strict=True):
            counts = ngrams(output, n)
            # `&` keeps the smaller of two counts, which is the clipping.
            clipped = counts & ngrams(reference, n)
            matched += clipped.total()
            written += counts.total()
        if matched == 0:  # one precision of 0 makes the product 0
            return 0.0
        precisions.append(matched / written)
    c = sum(len(output) for output in outputs)
    r = sum(len(reference) for reference in references)
    brevity_penalty = min(1.0, math.exp(1 - r / c))  # 1 unless c < r
    geometric_mean = math.prod(precisions) ** (1 / 4)
    return 100 * brevity_penalty * geometric_mean


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str


def score(
    outputs: Sequence[str], references: Sequence[str], language: str = "en"
) -> Scores:
    """Lower-cased BLEU and chrF against raw references, one for each output."""
    if not outputs or len(outputs) != len(references):
        raise CourseError(
            f"Cannot score {len(outputs)} translations against {len(references)} references."
        )
    bleu = BLEU(
        lowercase=True, tokenize="zh" if language == "zh" else "13a", force=True
    )
    value = bleu.corpus_score(outputs, [references]).score
    return Scores(
        value,
        CHRF(lowercase=True).corpus_score(outputs, [references]).score,
        str(bleu.get_signature()),
    )
