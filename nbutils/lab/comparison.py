"""Several trials, each over several seeds: a table with intervals, and a plot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from matplotlib.figure import Figure

from nbutils.errors import CourseError, log
from nbutils.lab.trials import Lab, Variant
from nbutils.plots import dots
from nbutils.text import make_batches
from nbutils.training.loop import Diverged
from nbutils.translation import Translator, corpus_loss, score

_MEASURES = {"dev loss": 3, "BLEU": 1, "chrF": 1}  # with the digits to show
_STUDENT_T = (
    12.71,
    4.30,
    3.18,
    2.78,
    2.57,
    2.45,
    2.36,
    2.31,
    2.26,
)  # for 95%, from two seeds up; the last is safe beyond


@dataclass(frozen=True)
class Comparison:
    scores: dict[str, dict[str, list[float | None]]]  # by measure and by trial, one for each seed; None if it diverged
    translators: dict[str, Translator]  # each trial's first
    corpus: str

    def rows(self) -> list[dict[str, str]]:
        """Each mean, and half the width of its 95% interval over the seeds. `plots.table` shows them."""
        return [
            {"trial": name, "seeds": f"{sum(value is not None for value in losses)} of {len(losses)}"}
            | {measure: _interval(self.scores[measure][name], digits) for measure, digits in _MEASURES.items()}
            for name, losses in self.scores["dev loss"].items()
        ]

    def __str__(self) -> str:
        rows = self.rows()
        lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        return "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in line)} |" for line in lines)

    def plot(self) -> Figure:
        return dots(self.scores, f"The dev part of {self.corpus}: a dot for each seed", "", same_scale=False)


def _interval(runs: list[float | None], digits: int) -> str:
    if len(values := [value for value in runs if value is not None]) < 2:
        return f"{values[0]:.{digits}f}" if values else "diverged"
    margin = _STUDENT_T[min(len(values) - 2, len(_STUDENT_T) - 1)] * stdev(values) / math.sqrt(len(values))
    return f"{fmean(values):.{digits}f} ± {margin:.{digits}f}"


def compare(lab: Lab, trials: Mapping[str, Variant], seeds: Sequence[int] = (0, 1, 2)) -> Comparison:
    """Train every trial with every seed, and score its best weights on the dev part, greedily."""
    if not trials or not seeds or len(set(seeds)) < len(seeds):
        raise CourseError("A comparison needs a trial at least, and seeds that all differ.")
    found = Comparison({measure: {name: [] for name in trials} for measure in _MEASURES}, {}, lab.corpus.name)
    for trial in trials.values():  # so that a mistake in the last shows before the first has run
        lab.prepare(trial)
    for seed in seeds:
        for name, trial in trials.items():
            translator, examples = lab.prepare(trial, seed)
            values: Sequence[float | None] = [None] * len(_MEASURES)
            try:
                trial.findings(lab, translator, examples, seed)
                found.translators.setdefault(name, translator)
                values = _measured(translator, lab)
                log.warning(f"{name}, seed {seed}: dev loss {values[0]:.3f}")
            except Diverged as error:
                log.warning(f"{name}, seed {seed}: {error}")
            for measure, value in zip(_MEASURES, values, strict=True):
                found.scores[measure][name].append(value)
    return found


def _measured(translator: Translator, lab: Lab) -> list[float]:
    sources, references = translator.sides(lab.corpus.dev)
    scores = score(translator.translate(sources, beam=1), references, translator.target.language)
    batches = make_batches(translator.examples(lab.corpus.dev), 64, device=translator.device)
    return [corpus_loss(translator.model, batches), scores.bleu, scores.chrf]
