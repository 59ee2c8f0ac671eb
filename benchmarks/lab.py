"""The long runs behind lesson 07, on Tatoeba, each with three seeds."""

from collections.abc import Callable, Mapping
from typing import Any

import typer

from nbutils.corpora import load_corpus
from nbutils.course.experiments import run_experiment
from nbutils.lab import ONE_PROCESS, Lab, Trial, ladder_trials, on_two_processes, process_trials
from nbutils.lab.questions import distinct_trials

app = typer.Typer(help=__doc__, add_completion=False)


def store(name: str, trials: Mapping[str, Trial], other_way: Callable | None = None) -> None:
    lab = Lab(load_corpus("real"))
    run = other_way or (lambda variant, seed: lab.run(trials[variant], seed))
    run_experiment(name, f"python benchmarks/lab.py {name}", lab.corpus.name, trials, range(3), run)


@app.command()
def tuning() -> None:
    """One small trial for each setting that the lesson asks about."""
    store("tuning", {name: trial for trial, name in distinct_trials().items()})


@app.command()
def ladder() -> None:
    """One epoch on each rung. It records times, so run it on an idle machine."""
    store("ladder", ladder_trials())


@app.command()
def processes() -> None:
    """The same pairs, learned by one process and by two."""
    lab, trials = Lab(load_corpus("real")), process_trials(ONE_PROCESS)

    def run(variant: str, seed: int) -> dict[str, Any]:
        if variant in trials:
            return on_two_processes(lab.corpus, {variant: trials[variant]}, seed)[variant]
        return lab.run(ONE_PROCESS, seed)

    store("processes", {"one process": ONE_PROCESS} | trials, run)


if __name__ == "__main__":
    app()
