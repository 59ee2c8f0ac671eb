"""The three sizes at which everything in the course can run."""

from typing import TypeVar

from nbutils.errors import CourseError

__all__ = ["for_profile"]

PROFILES = ("quick", "laptop", "paper")
T = TypeVar("T")


def check_profile(name: object, known: tuple[str, ...] = PROFILES) -> str:
    if name not in known:
        raise CourseError(f"Unknown profile {name!r}: choose {', '.join(known[:-1])} or {known[-1]}.")
    return str(name)


def for_profile(name: str, **choices: T) -> T:
    return choices[check_profile(name, tuple(choices))]
