"""The runs behind the marks of assignment 3: its baseline and two better recipes, on Tatoeba. Only dev is scored.

`python benchmarks/assignments.py [SEED…]` runs those seeds, by default 0.
"""

import sys

from nbutils.corpora import load_corpus
from nbutils.course.experiments import run_experiment
from nbutils.lab import Lab, Trial, train_on_budget
from nbutils.training.experiments import rounded
from nbutils.translation import recipe_for

BUDGET = 4e12
BASELINE = Trial(**vars(recipe_for("laptop")))
UNTIED = BASELINE.but(tie_output=False, smoothing=0.0, weight_decay=0.0)
SMALLER = UNTIED.but(width=96, feed_forward=256, encoder_layers=2, decoder_layers=1)
TRIALS = {"baseline": BASELINE, "untied": UNTIED, "smaller": SMALLER}


def main() -> None:
    lab = Lab(load_corpus("real"))
    run_experiment(
        "budget",
        "python benchmarks/assignments.py",
        lab.corpus.name,
        {name: {"trial": trial, "flops": BUDGET} for name, trial in TRIALS.items()},
        [int(seed) for seed in sys.argv[1:]] or [0],
        lambda name, seed: rounded(train_on_budget(lab, TRIALS[name], BUDGET, seed)[1]),
    )


if __name__ == "__main__":
    main()
