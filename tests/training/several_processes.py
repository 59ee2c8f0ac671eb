"""What each process of test_distributed.py runs. It leaves its findings in a file of its own."""

import math
import signal
import sys
from dataclasses import replace
from pathlib import Path

import torch

from nbutils import CourseError
from nbutils.corpora import load_corpus
from nbutils.training import TrainingSettings, fit
from nbutils.training.distributed import process_group, rank, world_size
from nbutils.training.step import train_step
from nbutils.training.tensor_files import copy_weights, write_tensors
from nbutils.translation import new_translator, recipe_for, train_translator

STARTER = load_corpus("starter")
CORPUS = replace(STARTER, train=STARTER.train[:33], dev=STARTER.dev[:8])  # an epoch's last batch has one row
QUICK = recipe_for("quick")
# Adam and Muon ignore the gradient's size, and so would hide a wrong weighting.
PLAIN = replace(
    QUICK,
    model=replace(QUICK.model, width=16),
    training=TrainingSettings(steps=3, optimizer="momentum", learning_rate=0.1, clip=math.inf, evaluations=1),
    batch_size=16,
    merges=20,
    start="xavier",
)
NOISY = replace(
    PLAIN,
    model=replace(PLAIN.model, dropout=0.1),
    training=replace(QUICK.training, steps=8, evaluations=4),
    token_dropout=0.1,
)


def train(recipe, corpus=CORPUS, **options):
    translator = new_translator(corpus, recipe)
    history = train_translator(translator, corpus, recipe, **options)
    return copy_weights(translator.model), history


def at_step(number, act):
    """A step that also calls `act`, in the last process alone."""
    taken = []

    def step(model, *rest):
        taken.append(None)
        if len(taken) == number and rank() == world_size() - 1:
            act(model)
        return train_step(model, *rest)

    return step


def refusal(work):
    try:
        work()
    except CourseError as error:
        return str(error)


def main(out):
    weights, found = {}, {"sources": [], "targets": [], "draws": []}

    def recorded(model, rows, *rest):
        found["sources"].append(rows.source.tolist())
        found["targets"].append(int((rows.target != 0).sum()))
        found["draws"].append(torch.rand(()).item())
        return train_step(model, rows, *rest)

    weights["plain"], history = train(PLAIN, step=recorded)
    found["losses"] = history.losses

    folder = out / f"machine{rank()}"  # as if no two shared a disk
    interrupt = at_step(3, lambda model: signal.raise_signal(signal.SIGINT))
    found["stopped at"] = train(NOISY, folder=folder, step=interrupt)[1].step
    weights["resumed"], weights["unbroken"] = train(NOISY, folder=folder, resume=True)[0], train(NOISY)[0]

    spoil = at_step(5, lambda model: next(model.parameters()).data.fill_(math.nan))
    others = replace(CORPUS, train=CORPUS.train[rank() :])
    found["refusals"] = [
        refusal(lambda: train(NOISY, folder=folder)),
        refusal(lambda: train(NOISY, folder=out / "spoilt", step=spoil)),
        refusal(lambda: train(NOISY, others)),
        refusal(lambda: fit(torch.nn.Linear(1, 1), PLAIN.training, batches=None, loss_function=None)),
    ]
    tensors = {f"{run}/{name}": tensor for run in weights for name, tensor in weights[run].items()}
    write_tensors(out / f"{rank()}.safetensors", tensors, found)


if __name__ == "__main__":
    with process_group():
        main(Path(sys.argv[1]))
