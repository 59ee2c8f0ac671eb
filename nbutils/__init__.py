"""The code of the Transformer course. Each folder's `__all__` is its public surface."""

import gc
import sys

from nbutils.errors import CourseError
from nbutils.moved import OldPaths

sys.meta_path.insert(0, OldPaths)
# By default Python searches all of PyTorch's objects for cycles several times while one corpus is read.
gc.set_threshold(max(gc.get_threshold()[0], 10_000))

__all__ = ["CourseError"]
