"""Proposes sections of `expected.toml` from runs with several seeds: `python -m nbutils.tools.ranges DIR...`."""

import json
from collections import defaultdict
from pathlib import Path

import typer

_ROUNDING_ERROR = 1e-4
_MACHINE_SHARE = 0.02  # another CPU rounds differently, which can tip a close decision
_SEED_SHARE = 0.04  # a few seeds can agree by chance


def propose(values: list[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    if low >= 0 and high < _ROUNDING_ERROR:  # an invariant
        return 0, _ROUNDING_ERROR
    if low == high and float(low).is_integer():  # a count
        return int(low), int(low)
    margin = max(2 * (high - low), (_MACHINE_SHARE if low == high else _SEED_SHARE) * abs(high))
    return float(f"{low - margin:.4g}"), float(f"{high + margin:.4g}")


def main(run_folders: list[Path]) -> None:
    """Print a range for every figure of the lessons that passed in these outputs of `nbutils run`."""
    sections: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for folder in run_folders:
        for lesson, run in json.loads((folder / "metrics.json").read_bytes()).items():
            if run["status"] != "passed":
                continue
            for name, value in run["figures"].items():
                sections[f"{lesson}.{run['profile']}.{run['data']}"][name].append(value)
    for section, figures in sorted(sections.items()):
        print(f"\n[{section}]", *(f"{name} = {list(propose(values))}" for name, values in figures.items()), sep="\n")


if __name__ == "__main__":
    typer.run(main)
