"""A text's negative log-likelihood under a model, and two baselines: n-gram counts and gzip."""

import gzip

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.charlm.model import CharModel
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
    probabilities = np.full(len(text), 1 / 256)
    for n in range(1, order + 1):
        seen, asked = (
            np.sort(_grams(train.cpu().numpy(), n)),
            _grams(text.cpu().numpy(), n),
        )
        total = _occurrences(seen >> 8, asked >> 8)
        variety = _occurrences(np.unique(seen) >> 8, asked >> 8).clip(min=1)
        smoothed = _occurrences(seen, asked) + variety * probabilities[n - 1 :]
        probabilities[n - 1 :] = smoothed / (total + variety)
    return -torch.from_numpy(probabilities[1:]).log().float()


def gzip_bits(train: Tensor, text: Tensor) -> int:
    """How much `text` adds to the compressed `train`, of which gzip can see only the last 32 KB."""
    before = bytes(train[-(2**15) :].tolist())
    return 8 * (
        len(gzip.compress(before + bytes(text.tolist()))) - len(gzip.compress(before))
    )


@torch.no_grad()
def surprise(model: CharModel, text: Tensor, stride: int | None = None) -> Tensor:
    """The negative log-likelihood of each byte but the first, in nats.

    [bytes] -> [bytes - 1]

    The window moves on by `stride` bytes, and scores only those. The paper's stride is
    1; the default is a whole context.
    """
    model.eval()
    context = min(model.context, len(text) - 1)
    stride = model.context if stride is None else stride
    if context < 1 or not 1 <= stride <= model.context:
        raise CourseError(
            f"Scoring needs two bytes or more, and a stride from 1 to {model.context}."
        )
    last = len(text) - 1 - context  # the start of the window that ends with the text
    starts = [*range(0, last, stride), last]
    windows = text.unfold(0, context + 1, 1)  # a view: [every start, context + 1]
    scored, done = [], 0
    for first in range(0, len(starts), 32):  # 32 windows at once, for speed
        group = starts[first : first + 32]
        batch = windows[group].to(model.positions.device)
        logits = model(batch[:, :-1]).transpose(1, 2)  # [batch, 256, context]
        nll = F.cross_entropy(logits, batch[:, 1:], reduction="none").cpu()
        for start, row in zip(group, nll, strict=True):
            scored.append(row[done - start :])  # less what earlier windows scored
            done = start + context
    return torch.cat(scored)
