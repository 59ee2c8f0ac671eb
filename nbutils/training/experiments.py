"""Where a stored experiment lies, and what it holds. Both `course` and `lab` read them."""

from pathlib import Path
from typing import Any

from nbutils.files import course_folder, read_json
from nbutils.training.formats import check_version


def experiment_path(name: str) -> Path:
    return course_folder("data") / "experiments" / f"{name}.json"


def read_experiment(name: str) -> dict[str, Any]:
    """Its `command`, `data`, the `settings` of each variant, and for each variant a list of `runs`, one a seed."""
    stored = read_json(experiment_path(name))
    check_version(stored.get("format_version"), experiment_path(name))
    return stored


def rounded(value: Any) -> Any:
    """Nested results with five significant digits, which keeps a stored file small."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value
