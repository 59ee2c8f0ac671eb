"""All that an unfinished run needs to go on exactly where it stopped."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from nbutils.errors import CourseError
from nbutils.training.distributed import by_leader
from nbutils.training.tensor_files import copy_weights, load_weights, read_tensors, write_tensors

PROGRESS_FILE = "progress.safetensors"


class AnotherRun(CourseError):
    """The unfinished run in a folder is not the one that was asked for."""


@dataclass
class History:
    steps: int  # planned
    losses: list[float] = field(default_factory=list, repr=False)  # one for each step taken
    dev_steps: list[int] = field(default_factory=list, repr=False)
    dev_losses: list[float] = field(default_factory=list, repr=False)
    epoch_seconds: list[float] = field(default_factory=list, repr=False)  # the last may be part of an epoch
    dev_scores: dict[str, list[float]] = field(default_factory=dict, repr=False)  # what else `evaluate` measured

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def finished(self) -> bool:
        return self.step >= self.steps

    @property
    def seconds(self) -> float:
        return sum(self.epoch_seconds)


class Watcher(ABC):
    """A `watch` for `fit` that is also told of a run that ends early."""

    @abstractmethod
    def __call__(self, history: History) -> None: ...

    @abstractmethod
    def stopped(self, history: History, saved_in: Path | None) -> None:
        """Called last, when the run can be resumed from `saved_in`, if it has a folder."""


@dataclass
class Progress:
    model: nn.Module
    optimizers: list[Optimizer]
    history: History
    identities: list[str]  # hashes of the settings and data, of which the first is stored: a run resumes only as itself
    best: dict[str, Tensor] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        by_leader(lambda: self._write(folder))

    def _write(self, folder: Path) -> None:
        groups = {"weights": copy_weights(self.model), "best": self.best, "random": {"cpu": torch.get_rng_state()}}
        device = next(self.model.parameters()).device
        if device.type != "cpu":
            groups["random"][device.type] = torch.get_device_module(device).get_rng_state(device)
        for number, optimizer in enumerate(self.optimizers):
            state = optimizer.state_dict()["state"]
            groups[f"optimizer{number}"] = {f"{i}.{key}": value for i in state for key, value in state[i].items()}
        tensors = {f"{group}/{name}": tensor for group in groups for name, tensor in groups[group].items()}
        write_tensors(
            folder / PROGRESS_FILE, tensors, {"identity": self.identities[0], "history": asdict(self.history)}
        )

    def _read(self, folder: Path) -> tuple[dict[str, Tensor], dict]:
        tensors, header = read_tensors(folder / PROGRESS_FILE)
        if header.get("identity") not in self.identities:
            raise AnotherRun(f"The run in {folder} had other settings or data: resume it as it began.")
        return tensors, header

    def restore(self, folder: Path) -> None:
        tensors, header = by_leader(lambda: self._read(folder))  # another machine may not have the folder

        def group(name: str) -> dict[str, Tensor]:
            return {key.partition("/")[2]: value for key, value in tensors.items() if key.startswith(name + "/")}

        load_weights(self.model, group("weights"))
        self.best, self.history = group("best"), History(**header["history"])
        for number, optimizer in enumerate(self.optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for name, tensor in group(f"optimizer{number}").items():
                index, _, key = name.partition(".")
                state.setdefault(int(index), {})[key] = tensor
            # A fused optimizer would crash Python on a state of another shape.
            shapes = dict(enumerate(weight.shape for each in optimizer.param_groups for weight in each["params"]))
            if any(value.dim() and value.shape != shapes.get(i) for i in state for value in state[i].values()):
                raise CourseError(
                    f"The run in {folder} gave other weights to its optimizers: keep weight_roles as it was."
                )
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        generators, device = group("random"), next(self.model.parameters()).device
        torch.set_rng_state(generators.pop("cpu"))
        if device.type in generators:
            torch.get_device_module(device).set_rng_state(generators[device.type], device)
