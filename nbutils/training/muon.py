"""Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal.

`torch.optim.Muon` orthogonalises in bfloat16, which most laptop CPUs emulate several times more slowly
than float32. This one uses float32 and handles matrices of one shape together; a test compares the two.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

# The Newton-Schulz polynomial published with Muon.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.7750, 2.0315
_NEGLIGIBLE = 1e-12


def orthogonalise(matrices: Tensor, iterations: int = 5) -> Tensor:
    """Push every singular value of each matrix towards 1: [count, rows, columns] in and out."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalise(matrices.mT, iterations).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(iterations):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC), x, beta=_LINEAR)
    return x


class Muon(torch.optim.Optimizer):
    """For matrices only. Updates are scaled to about AdamW's size, so the two can share a learning rate."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float = 0.0, momentum: float = 0.9):
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    if not self.state[matrix]:
                        self.state[matrix]["average"] = torch.zeros_like(matrix)
                    average = self.state[matrix]["average"].lerp_(matrix.grad, 1 - group["momentum"])
                    # A dead ReLU's average decays into subnormal numbers, on which Intel CPUs are ten times slower.
                    average.copy_(torch.nn.functional.hardshrink(average, _NEGLIGIBLE))
                    by_shape[matrix.shape].append((matrix, matrix.grad.lerp(average, group["momentum"])))
            for shape, entries in by_shape.items():
                updates = orthogonalise(torch.stack([direction for _, direction in entries]))
                for (matrix, _), update in zip(entries, updates, strict=True):
                    matrix.mul_(1 - group["lr"] * group["weight_decay"])
                    matrix.add_(update, alpha=-group["lr"] * 0.2 * max(shape) ** 0.5)
