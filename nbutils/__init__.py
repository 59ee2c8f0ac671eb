"""The code of the Transformer course. Each folder's `__all__` is its public surface."""

import sys

from nbutils.errors import CourseError
from nbutils.moved import OldPaths

sys.meta_path.insert(0, OldPaths)

__all__ = ["CourseError"]
