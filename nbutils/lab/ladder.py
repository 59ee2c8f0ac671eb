"""From the textbook recipe to the course's, one change a rung."""

from typing import Any

from nbutils.lab.trials import Trial
from nbutils.settings import all_settings
from nbutils.translation import TEXTBOOK, recipe_for

_COURSE = recipe_for("laptop")


def _from_course(*names: str) -> dict[str, Any]:
    return {name: all_settings(vars(_COURSE))[name] for name in names}


# A change may take several settings: a high rate, say, cannot be had without its schedule.
# Muon comes before that rate, which is far too high for Adam.
RUNGS = {
    "textbook": {},
    "a smaller model": _from_course("width", "heads", "feed_forward", "decoder_layers"),
    "no dropout": _from_course("embedding_dropout", "dropout", "inner_dropout"),
    "characters and BPE": _from_course("chinese_tokens", "english_tokens", "target_min_count", "max_length"),
    "pre-norm": _from_course("norm"),
    "Muon": _from_course("optimizer"),
    "a high rate, scheduled": _from_course("learning_rate", "warmup", "cooldown"),
    "a quiet start": _from_course("start"),
    "sinusoidal positions": _from_course("positions"),
    "a tied output": _from_course("tie_output"),
    "smoothing and decay": _from_course("smoothing", "weight_decay"),
}


def ladder_trials(steps: int = 212) -> dict[str, Trial]:
    """Each rung keeps the changes below it. The default is one epoch of Tatoeba."""
    trial, trials = Trial(**vars(TEXTBOOK)).but(steps=steps, evaluations=2, translate=True), {}
    for name, changes in RUNGS.items():
        trials[name] = trial = trial.but(**changes)
    return trials
