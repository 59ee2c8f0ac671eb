"""The taught definitions that the build edition leaves blank, gathered from the file that each lesson has here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from nbutils.course.drawn import Check, Draw


@dataclass(frozen=True, kw_only=True)
class Piece:
    right: Any  # the package's definition
    difficulty: int  # from 1 to 3
    minutes: int
    task: str  # Markdown, and enough to write it from
    hints: Sequence[str]  # each a step further
    trial: Callable[[Draw, Any], object]
    slips: Mapping[str, Sequence[str]]
    forbidden: Sequence[str] = ()
    attributes: Sequence[str] = ()  # of a class: those that weights are loaded into, or others read

    @property
    def lesson(self) -> str:
        return self.trial.__module__[-2:]

    @property
    def check(self) -> Check:
        return Check(self.right, self._with_attributes, self.slips, self.forbidden)

    def _with_attributes(self, draw: Draw, answer: Any) -> None:
        draw.attributes = self.attributes
        self.trial(draw, answer)


@cache
def all_pieces() -> dict[str, Piece]:
    """By name, in the course's order. It imports every system, so it waits until a piece is wanted."""
    lessons = [import_module(f"{__name__}.{lesson.name}") for lesson in iter_modules(__path__)]
    return {piece.right.__name__: piece for lesson in lessons for piece in getattr(lesson, "PIECES", [])}


def pieces_of(lesson: str) -> dict[str, str]:
    """Each with the line that imports the package's version. `lesson` begins with its number."""
    pieces = {name: piece.right for name, piece in all_pieces().items() if piece.lesson == lesson[:2]}
    return {name: f"from {right.__module__} import {name}" for name, right in pieces.items()}
