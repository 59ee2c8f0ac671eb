"""BLEU by hand, and the scores that the course reports, from sacreBLEU."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from nbutils.errors import CourseError


def ngrams(tokens: list[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(
        tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)
    )


def bleu_by_hand(outputs: list[list[str]], references: list[list[str]]) -> float:
    """Corpus BLEU from 0 to 100 (Papineni et al., 2002), with one reference for each
    output."""
    precisions = []
    for n in (1, 2, 3, 4):
        # `&` keeps the smaller count: an n-gram earns credit only as often as the
        # reference has it.
        matched = sum(
            (ngrams(o, n) & ngrams(r, n)).total()
            for o, r in zip(outputs, references, strict=True)
        )
        written = sum(ngrams(output, n).total() for output in outputs)
        if matched == 0:
            return 0.0
        precisions.append(matched / written)
    brevity_penalty = min(
        1.0, math.exp(1 - sum(map(len, references)) / sum(map(len, outputs)))
    )
    return 100 * brevity_penalty * math.prod(precisions) ** (1 / 4)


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
