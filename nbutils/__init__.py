"""The code of the Transformer course. Each folder's `__all__` is its public surface."""

from nbutils.errors import CourseError

__all__ = ["CourseError"]
