"""What counting and compressing achieve with no network."""

import gzip

import numpy as np
import torch
from torch import Tensor

from nbutils.errors import CourseError

MAX_ORDER = 7  # an n-gram is packed into one 64-bit number


def _grams(text: np.ndarray, order: int) -> np.ndarray:
    packed = np.zeros(max(0, len(text) - order + 1), np.int64)
    for place in range(order):
        packed = packed * 256 + text[place : place + len(packed)]
    return packed


def _occurrences(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted, "left")


def ngram_surprise(train: Tensor, text: Tensor, order: int) -> Tensor:
    """Nats for each byte of `text` but the first, from counts of up to `order` bytes in `train`.

    Witten-Bell smoothing: a history defers to the next shorter one in proportion to how many different bytes
    have followed it. The empty history defers to a uniform guess.
    """
    if not 1 <= order <= MAX_ORDER:
        raise CourseError(f"The order must be from 1 to {MAX_ORDER}, not {order}.")
    chances = np.full(len(text), 1 / 256)
    for n in range(1, order + 1):
        seen, asked = np.sort(_grams(train.cpu().numpy(), n)), _grams(text.cpu().numpy(), n)
        total = _occurrences(seen >> 8, asked >> 8)
        variety = _occurrences(np.unique(seen) >> 8, asked >> 8).clip(min=1)
        chances[n - 1 :] = (_occurrences(seen, asked) + variety * chances[n - 1 :]) / (total + variety)
    return -torch.from_numpy(chances[1:]).log().float()


def gzip_bits(train: Tensor, text: Tensor) -> int:
    """How much `text` adds to the compressed `train`, of which gzip can see only the last 32 KB."""
    before = bytes(train[-(2**15) :].tolist())
    return 8 * (len(gzip.compress(before + bytes(text.tolist()))) - len(gzip.compress(before)))
