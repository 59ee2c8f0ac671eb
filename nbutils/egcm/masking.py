"""Which characters the decoder must fill in during training."""

import torch
from torch import Tensor


def mask_separate(maskable: Tensor, rate: float) -> Tensor:
    """Single characters, each by its own toss: [batch, length], True where masked."""
    return maskable & (torch.rand_like(maskable, dtype=torch.float) < rate)


def mask_range(maskable: Tensor, rate: float) -> Tensor:
    """Runs of two or three characters, which cover about as much: [batch, length]."""
    starts = mask_separate(maskable, rate / 2.5)
    masked = starts.clone()
    masked[:, 1:] |= starts[:, :-1]
    masked[:, 2:] |= mask_separate(starts, 0.5)[:, :-2]
    return masked & maskable


def random_masks(maskable: Tensor, gam: Tensor, rate: float = 0.25) -> Tensor:
    """The paper's way, which ignores the GAM. A toss for each sentence chooses between the two kinds."""
    ranged = torch.rand(len(maskable), 1, device=maskable.device) < 0.5
    return torch.where(ranged, mask_range(maskable, rate), mask_separate(maskable, rate))


def guided_masks(maskable: Tensor, gam: Tensor) -> Tensor:
    """What mask-predict will ask for: the suspects, or in half of the sentences only some, as in a later pass."""
    share = torch.rand(len(maskable), 1, device=maskable.device) + 0.5
    return maskable & (gam == 0) & (torch.rand_like(maskable, dtype=torch.float) < share)
