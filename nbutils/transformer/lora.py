"""Low-rank adaptation (Hu et al., 2021), for any model with `nn.Linear` layers."""

import copy
from collections.abc import Collection

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError


class LoRA(nn.Module):
    """A frozen linear layer, plus a trained update of low rank.

    [..., inputs] -> [..., outputs]
    """

    def __init__(self, linear: nn.Linear, rank: int, alpha: float) -> None:
        super().__init__()
        self.linear = linear.requires_grad_(False)  # W
        inputs, outputs = linear.in_features, linear.out_features
        self.A = nn.Linear(inputs, rank, bias=False)  # starts random
        self.B = nn.Linear(rank, outputs, bias=False)
        nn.init.zeros_(self.B.weight)  # so that at first the update adds nothing
        self.scale = alpha / rank

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.A(x)  # [..., rank]
        update = self.B(narrow)  # [..., outputs]
        return self.linear(x) + self.scale * update

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        """One new, ordinary layer that computes the same."""
        linear = copy.deepcopy(self.linear)
        # nn.Linear stores each matrix transposed, and (AB)^T is B^T A^T.
        update = self.B.weight @ self.A.weight  # [outputs, inputs]
        linear.weight += self.scale * update
        return linear


def add_lora(
    model: nn.Module, names: Collection[str], rank: int = 8, alpha: float = 16
) -> None:
    """Freeze the model, and wrap each linear layer that has one of these names."""
    places = []  # found first, so that a wrong name leaves the model as it was
    for parent in model.modules():
        for name, child in parent.named_children():
            if name in names and isinstance(child, nn.Linear):
                places.append((parent, name, child))
    if missing := set(names) - {name for _, name, _ in places}:
        raise CourseError(f"The model has no plain linear layer {min(missing)!r}.")
    if rank < 1 or not places:
        raise CourseError("LoRA needs a layer's name, and a rank of 1 or more.")
    model.requires_grad_(False)
    for parent, name, linear in places:
        adapter = LoRA(linear, rank, alpha)
        adapter.to(linear.weight.device, linear.weight.dtype)
        setattr(parent, name, adapter)


def merge_lora(model: nn.Module) -> None:
    """Put an ordinary layer in the place of each adapter. The model stays frozen."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, LoRA):
                setattr(parent, name, child.merged())
