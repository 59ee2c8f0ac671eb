"""Text as bytes, and bytes as batches of windows."""

import re
from collections.abc import Iterable

import torch
from torch import Tensor

from nbutils.errors import CourseError


def to_bytes(text: str) -> Tensor:
    """UTF-8, as numbers from 0 to 255: [bytes]."""
    return torch.tensor(bytearray(text.encode("utf-8", errors="replace")), dtype=torch.long)


def to_text(numbers: Iterable[int]) -> str:
    """A model can write any bytes. Those that are not UTF-8, or that would steer a terminal, are shown as �."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "�", bytes(numbers).decode("utf-8", errors="replace"))


def batches_per_pass(length: int, context: int, batch_size: int) -> int:
    """Each window is the context and the two bytes after it."""
    if (windows := (length - 1) // context - 1) < 1:
        raise CourseError(f"A text of {length} bytes is too short for a context of {context}.")
    return max(1, windows // batch_size)


def window_batches(text: Tensor, context: int, batch_size: int, seed: int) -> list[Tensor]:
    """One shuffled pass, cut at a random offset: each batch is [batch, context + 2]."""
    count, generator = batches_per_pass(len(text), context, batch_size), torch.Generator().manual_seed(seed)
    offset = int(torch.randint(context, (), generator=generator))
    windows = text[offset:].unfold(0, context + 2, context)
    order = torch.randperm(len(windows), generator=generator)[: count * batch_size]
    return list(windows[order.to(text.device)].split(batch_size))
