"""Every exercise's cases, gathered from the file that each lesson has here."""

from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


@dataclass(frozen=True)
class Case:
    arguments: tuple[Any, ...]
    right: Any
    mistakes: dict[str, Any] = field(default_factory=dict)  # advice -> the wrong result that earns it


CASES: dict[str, list[Case]] = {
    name: cases
    for lesson in iter_modules(__path__)
    for name, cases in import_module(f"{__name__}.{lesson.name}").CASES.items()
}
