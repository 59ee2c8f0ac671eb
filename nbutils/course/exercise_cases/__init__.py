"""Every exercise's worked cases and drawn ones, gathered from the file that each lesson has here."""

from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from nbutils.course.drawn import Check


@dataclass(frozen=True)
class Case:
    arguments: tuple[Any, ...]
    right: Any
    mistakes: dict[str, Any] = field(default_factory=dict)  # advice -> the wrong result that earns it


def _gathered(table: str) -> dict[str, Any]:
    lessons = [import_module(f"{__name__}.{lesson.name}") for lesson in iter_modules(__path__)]
    return {name: entry for lesson in lessons for name, entry in getattr(lesson, table, {}).items()}


CASES: dict[str, list[Case]] = _gathered("CASES")
DRAWN: dict[str, Check] = _gathered("DRAWN")
REPLACES: dict[str, str] = _gathered("REPLACES")  # an exercise -> the one that released copies have in its place
