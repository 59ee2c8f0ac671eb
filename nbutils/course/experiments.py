"""Experiments too long for a lesson: run by a script in `benchmarks/`, and stored with their settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nbutils.files import write_json
from nbutils.training.experiments import experiment_path, read_experiment
from nbutils.training.formats import FORMAT_VERSION, described


def verdict(usual: Sequence[float], changed: Sequence[float]) -> str:
    """Where a change's results lie against the usual ones. Each has one for a seed."""
    if max(changed) < min(usual):
        return "lower"
    if min(changed) > max(usual):
        return "higher"
    # The ranges overlap. There may be a difference, but these seeds do not show it.
    return "inconclusive"


def run_experiment(
    name: str,
    command: str,
    data: str,
    settings: Mapping[str, Any],
    seeds: Sequence[int],
    run: Callable[[str, int], dict[str, Any]],
) -> None:
    """Store `run(variant, seed)` as each finishes. Stored runs whose settings are unchanged are not run again."""
    settings = described(settings)
    old: dict[str, Any] = (
        read_experiment(name) if experiment_path(name).exists() else {"data": None}
    )
    same = [
        variant
        for variant in settings
        if old["data"] == data and old["settings"].get(variant) == settings[variant]
    ]
    runs: dict[str, list[Any]] = {
        variant: old["runs"][variant] if variant in same else [] for variant in settings
    }
    stored = {
        "format_version": FORMAT_VERSION,
        "command": command,
        "data": data,
        "settings": settings,
        "runs": runs,
    }
    for seed in seeds:
        for variant in settings:
            if seed not in (done["seed"] for done in runs[variant]):
                runs[variant].append({"seed": seed} | run(variant, seed))
                write_json(experiment_path(name), stored)
                print(variant, runs[variant][-1], flush=True)
