"""Mask-predict (Ghazvininejad et al., 2019), started from the detector's suspects."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor


def mask_predict(guess: Callable, gfi: Tensor, mask_id: int, passes: int = 3) -> Iterator[tuple[Tensor, Tensor]]:
    """For each pass, where it found masks and the draft that it left: both [batch, length].

    `guess(draft, masked)` gives the best token for each masked place, and its confidence in that.
    """
    masked, draft = gfi == mask_id, gfi
    suspects = masked.sum(dim=1, keepdim=True)  # N, for each sentence
    confidence = torch.full(gfi.shape, torch.inf, device=gfi.device)  # so that only a suspect is ever masked again
    for done in range(1, passes + 1):
        draft = draft.masked_fill(masked, mask_id)
        draft[masked], confidence[masked] = guess(draft, masked)
        yield masked, draft
        doubt_order = confidence.argsort(dim=1, stable=True).argsort(dim=1)  # 0 at the least confident
        masked = doubt_order < suspects * (passes - done) // passes
