"""The spans of some chunks that may be copied, and their scores."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.cog.tokenizer import UNK

_HASH_WEIGHTS = torch.randint(2**62, (64,), generator=torch.Generator().manual_seed(0)) * 2 + 1


class Spans(NamedTuple):
    """Each is [spans]. A position counts through all the chunks: chunk × size + place in the chunk."""

    first: Tensor
    last: Tensor
    words: Tensor  # a 64-bit hash of the tokens, so equal for spans with the same words


def list_spans(chunks: Tensor, starts_word: Tensor, longest: int) -> Spans:
    """Every span of 2 to `longest` tokens that is whole words, inside one chunk, with no [UNK]."""
    windows = F.pad(chunks, (0, longest)).unfold(1, longest + 1, 1)  # [chunk, first, longest + 1]
    inside, boundary = windows[..., :-1], starts_word.to(chunks.device)[windows]
    allowed = (inside > UNK).cummin(dim=-1).values & boundary[..., :1] & boundary[..., 1:]  # [chunk, first, length]
    allowed[..., 0] = False  # single tokens come from the vocabulary
    first, further = allowed.flatten(0, 1).nonzero(as_tuple=True)
    return Spans(first, first + further, (inside * _HASH_WEIGHTS[:longest].to(chunks.device)).cumsum(dim=-1)[allowed])
