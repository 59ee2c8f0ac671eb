"""Translators side by side on one set of pairs: scores with intervals, a paired test, and where each does worst."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from nbutils.corpora import Pair
from nbutils.corpora.pairs import simplified
from nbutils.errors import CourseError
from nbutils.translation.inference import Translator
from nbutils.translation.scoring import score

_RESAMPLES = 1000
_WORST = 5


def evaluate(translators: Mapping[str, Translator], pairs: Sequence[Pair], beam: int = 5) -> list[dict[str, Any]]:
    """For each named translator, what `nbutils evaluate --json` writes. Each is tested against the first."""
    if not pairs or not translators:
        raise CourseError("There is nothing to evaluate: give a translator and a pair at least.")
    if len({translator.target.language for translator in translators.values()}) > 1:
        raise CourseError("These models translate in different directions, so they cannot be compared.")
    first = next(iter(translators.values()))
    to, (sources, references) = first.target.language, first.sides(list(map(simplified, pairs)))
    outputs = {name: translator.translate(sources, beam) for name, translator in translators.items()}
    bleu = BLEU(lowercase=True, tokenize="zh" if to == "zh" else "13a", force=True, references=[references])
    chrf = CHRF(lowercase=True, references=[references])
    test = PairedTest(list(outputs.items()), {"bleu": bleu, "chrf": chrf}, None, "bs", _RESAMPLES)
    signatures, tested = test()
    lengths = [len(source) if to == "en" else len(source.split()) for source in sources]
    results = []
    for number, (name, written) in enumerate(outputs.items()):
        result: dict[str, Any] = {"model": name, "to": to, "pairs": len(pairs), "beam": beam}
        for metric, key in {"bleu": "BLEU", "chrf": "chrF2"}.items():
            ours, baseline = (tested[key][place] for place in (number, 0))
            # sacreBLEU counts strictly larger differences, and so finds two equal systems significantly apart.
            p_value = None if not number else 1.0 if ours.score == baseline.score else round(float(ours.p_value), 4)
            result |= {metric: round(ours.score, 2), f"{metric}_margin": round(float(ours.ci), 2)}
            result |= {f"{metric}_p": p_value, f"{metric}_signature": str(signatures[key])}
        rows = list(zip(sources, references, written, strict=True))
        results.append(result | {"by_length": _by_length(rows, lengths, to), "worst": _worst(rows)})
    return results


def _by_length(rows: list[tuple[str, str, str]], lengths: list[int], to: str) -> list[dict[str, Any]]:
    """In quarters, as near as equal lengths allow."""
    limits = sorted({sorted(lengths)[len(lengths) * quarter // 4 - 1] for quarter in (1, 2, 3, 4)})
    groups = []
    for group in range(len(limits)):
        members = [place for place, length in enumerate(lengths) if bisect_left(limits, length) == group]
        scores = score([rows[place][2] for place in members], [rows[place][1] for place in members], to)
        span = {"shortest": min(lengths[place] for place in members), "longest": limits[group], "pairs": len(members)}
        groups.append(span | {"bleu": round(scores.bleu, 2), "chrf": round(scores.chrf, 2)})
    return groups


def _worst(rows: list[tuple[str, str, str]]) -> list[dict[str, Any]]:
    """By chrF, since BLEU is 0 for most single sentences."""
    metric = CHRF(lowercase=True)
    scored = sorted(
        (metric.sentence_score(output, [reference]).score, n) for n, (_, reference, output) in enumerate(rows)
    )
    return [
        {"pair": n + 1, "chrf": round(value, 2), **dict(zip(("source", "reference", "output"), rows[n], strict=True))}
        for value, n in scored[:_WORST]
    ]
