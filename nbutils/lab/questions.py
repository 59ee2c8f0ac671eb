"""The trials behind each of lesson 07's questions, and their stored results.

A trial that serves several questions is stored once, under its first name.
"""

from typing import Any

from nbutils.lab.ladder import ladder_trials
from nbutils.lab.trials import Trial
from nbutils.training import TrainingSettings
from nbutils.training.experiments import read_experiment
from nbutils.transformer import TransformerSettings
from nbutils.translation import TEXTBOOK, recipe_for

# The textbook model at a quarter of its width, so it takes four times its rate. Dropout would only slow so short a run.
SMALL = Trial(
    model=TransformerSettings(
        width=64,
        heads=4,
        feed_forward=128,
        encoder_layers=2,
        decoder_layers=2,
        embedding_dropout=0.0,
        dropout=0.0,
        inner_dropout=0.0,
    ),
    training=TrainingSettings(steps=400, learning_rate=2e-3, evaluations=4),
    chinese_tokens="characters",
    english_tokens="bpe",
    merges=500,
    target_min_count=1,
    batch_size=32,
)
NO_CLIP = 1e30  # JSON has no infinity
WARMED = SMALL.but(warmup=0.1)

_WATCHED = {"curves": ("source_gain", "gradients"), "evaluations": 8}
_DEEP = SMALL.but(encoder_layers=6, decoder_layers=6, **_WATCHED)
DEPTH = {
    "3 layers": _DEEP.but(encoder_layers=3, decoder_layers=3),
    "6 layers": _DEEP,
    "6, with warm-up": _DEEP.but(warmup=0.5),
    "6, pre-norm": _DEEP.but(norm="pre"),
}
# Half an epoch of Tatoeba, with nothing made smaller. The ladder's first rung has the same with 3 layers.
FULL_SIZE = Trial(**vars(TEXTBOOK)).but(steps=106, evaluations=2, curves=("source_gain",))

SHAPES: dict[str, dict[str, Any]] = {
    "constant": {},
    "warm-up": {"warmup": 0.1},
    "cool-down": {"cooldown": 0.5},
    "warm-up, cool-down": {"warmup": 0.1, "cooldown": 0.5},
    "warm-up, exponential": {"warmup": 0.1, "schedule": "exponential"},
    "warm-up, cosine": {"warmup": 0.1, "schedule": "cosine"},
}
Runs = dict[str, list[dict[str, Any]]]  # a label -> one result for each seed


def with_batch(trial: Trial, size: int) -> Trial:
    """The same number of pairs, in batches of another size."""
    return trial.but(batch_size=size, steps=max(1, trial.training.steps * trial.batch_size // size))


def _clips(trial: Trial) -> dict[str, Trial]:
    return {"at 0.1": trial.but(clip=0.1), "at 1": trial, "none": trial.but(clip=NO_CLIP)}


_MUON = Trial(**vars(recipe_for("quick"))).but(steps=400, warmup=0.0, cooldown=0.0, merges=500, evaluations=1)
_VALUES = WARMED.but(steps=600, curves=("source_gain",), evaluations=1, translate=True)
_FEW = WARMED.but(pairs=2000, steps=1200, evaluations=8, curves=("train_loss", "bleu"))
_RATES_BY_BATCH = {8: (5e-4, 1e-3, 2e-3), 32: (1e-3, 2e-3, 4e-3, 8e-3), 128: (2e-3, 4e-3, 8e-3)}
_STAGES = ladder_trials()


def _with_adam(stage: str, *rates: float) -> dict[str, Trial]:
    """A stage of the cumulative ablation, with Adam in Muon's place."""
    return {f"{rate:g}": _STAGES[stage].but(optimizer="adam", evaluations=1, learning_rate=rate) for rate in rates}


# Each question maps a label to a trial. Several share one, which is run once.
QUESTIONS: dict[str, dict[str, Trial]] = {
    "depth": DEPTH,
    "full size": {"6 layers": FULL_SIZE.but(encoder_layers=6, decoder_layers=6)},
    "rate": {f"{rate:g}": SMALL.but(learning_rate=rate) for rate in (1e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3)},
    "schedule at 0.002": {name: SMALL.but(**shape) for name, shape in SHAPES.items()},
    "schedule at 0.008": {name: SMALL.but(learning_rate=8e-3, **shape) for name, shape in SHAPES.items()},
    "schedule with Muon": {name: _MUON.but(**shape) for name, shape in SHAPES.items()},
    "batch": {str(size): with_batch(WARMED, size) for size in (8, 16, 32, 64, 128)},
    "clipping, Adam": _clips(WARMED),
    "clipping, SGD": _clips(SMALL.but(optimizer="momentum", learning_rate=0.2)),
    "parts": {
        "learned positions, ReLU": WARMED,
        "sinusoidal positions": WARMED.but(positions="sinusoidal"),
        "GELU": WARMED.but(activation="gelu"),
    },
    "values": {values: _VALUES.but(values=values) for values in ("encoder", "own", "by position")},
    "over-fitting": {"no dropout": _FEW, "dropout 0.2": _FEW.but(dropout=0.2, embedding_dropout=0.2)},
    **{
        f"rate, batches of {size}": {f"{rate:g}": with_batch(WARMED, size).but(learning_rate=rate) for rate in rates}
        for size, rates in _RATES_BY_BATCH.items()
    },
    "Adam at the high rate": _with_adam("a high rate, scheduled", 2e-3, 4e-3, 1e-2),
    "AdamW for Muon": _with_adam("smoothing and decay", 6e-4, 1.2e-3, 2.5e-3, 5e-3, 1e-2),
}


def process_trials(one: Trial) -> dict[str, Trial]:
    """What two processes might do with one process's trial. A batch size here is their total."""
    doubled = with_batch(one, 2 * one.batch_size)
    return {
        "a whole batch each": doubled,
        "a whole batch each, twice the rate": doubled.but(learning_rate=2 * one.training.learning_rate),
        "half a batch each": one,
    }


ONE_PROCESS = WARMED.but(learning_rate=1e-3)  # low enough to be doubled


def distinct_trials() -> dict[Trial, str]:
    names: dict[Trial, str] = {}
    for question, trials in QUESTIONS.items():
        for label, trial in trials.items():
            names.setdefault(trial, f"{question}: {label}")
    return names


def stored(question: str) -> Runs:
    """The results of a question's trials, from `data/experiments/tuning.json`."""
    names, runs = distinct_trials(), read_experiment("tuning")["runs"]
    return {label: runs[names[trial]] for label, trial in QUESTIONS[question].items()}
