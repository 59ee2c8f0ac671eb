"""The tuning lab: short training runs that each answer one question."""

from nbutils.lab.budget import train_on_budget
from nbutils.lab.comparison import compare
from nbutils.lab.ladder import ladder_trials
from nbutils.lab.probes import likeness_by_layer, recall_by_count
from nbutils.lab.processes import on_two_processes
from nbutils.lab.questions import NO_CLIP, ONE_PROCESS, QUESTIONS, SMALL, WARMED, process_trials, stored, with_batch
from nbutils.lab.trials import Lab, Trial

__all__ = [
    "Lab",
    "NO_CLIP",
    "ONE_PROCESS",
    "QUESTIONS",
    "SMALL",
    "Trial",
    "WARMED",
    "compare",
    "ladder_trials",
    "likeness_by_layer",
    "on_two_processes",
    "process_trials",
    "recall_by_count",
    "stored",
    "train_on_budget",
    "with_batch",
]
