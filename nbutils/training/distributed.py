"""One run on several processes, started by torchrun. With one process, nothing here changes anything.

Every process makes the same batches and learns from its own rows of each. So an update is the one that a single process
would make, and the batch size and learning rate keep their meaning.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from nbutils.errors import CourseError
from nbutils.training.devices import choose_device
from nbutils.training.formats import fingerprint
from nbutils.training.tensor_files import copy_weights, load_weights

Result = TypeVar("Result")


@contextmanager
def process_group(*, profile: str = "laptop", meeting: str | None = None) -> Iterator[torch.device]:
    """Join the other processes, if there are any, and give this one's device.

    torchrun says where they meet. Without it, `meeting` names a file that they can all write.
    """
    if (size := int(os.environ.get("WORLD_SIZE", 1))) == 1 or "LOCAL_RANK" not in os.environ:
        yield choose_device(profile=profile)
        return
    # No falling back here: one process on the CPU would leave the others waiting for it.
    device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    store = dist.FileStore(meeting, size) if meeting else None
    backend = "nccl" if device.type == "cuda" else "gloo"
    patience = timedelta(minutes=5) if meeting else None  # a learner should not wait for PyTorch's half hour
    dist.init_process_group(backend, timeout=patience, store=store, rank=int(os.environ["RANK"]), world_size=size)
    try:
        yield device
    finally:
        dist.destroy_process_group()


def world_size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    """This process's number. Process 0 is the leader: it alone evaluates, reports and touches the run's folder."""
    return dist.get_rank() if world_size() > 1 else 0


def by_leader(work: Callable[[], Result]) -> Result:
    """The leader does the work, and every process gets its result or its error, so that none is left waiting."""
    if world_size() == 1:
        return work()
    outcome: list[Any] = [None]
    if rank() == 0:
        try:
            outcome[0] = work()
        except (CourseError, OSError) as error:
            outcome[0] = error
    dist.broadcast_object_list(outcome)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def total(value: float) -> float:
    """The sum of every process's value."""
    if world_size() == 1:
        return value
    values = torch.tensor(value, dtype=torch.float64, device="cuda" if dist.get_backend() == "nccl" else "cpu")
    dist.all_reduce(values)
    return values.item()


def check_same_run(identity: str) -> None:
    if total(identity != by_leader(lambda: identity)):
        raise CourseError("The processes have different settings or data: give every machine the same of both.")


class SharedStep:
    """A training step that the processes take together.

    `divide(batch, part, parts)` gives one process's rows, and their share of the batch's targets.
    `seed()` gives the run's seed and the number of steps taken.
    """

    def __init__(self, step: Callable, model: nn.Module, divide: Callable, seed: Callable[[], list[int]]) -> None:
        self.step, self.divide, self.seed = step, divide, seed
        self.joined = DistributedDataParallel(model, broadcast_buffers=False)
        self.rehearsed = False

    def __call__(self, model: nn.Module, batch: Any, loss_function: Callable, optimizers: list, clip: float) -> float:
        rows, share = self.divide(batch, rank(), world_size())

        def weighted(model: nn.Module, rows: Any) -> Tensor:
            # DDP takes the plain mean of the gradients, which would favour a process with few targets.
            return loss_function(model, rows) * share * world_size()

        if not self.rehearsed:
            # DDP regroups its sums after one backward pass. A resumed run must round as an unbroken one does.
            before = copy_weights(model)
            weighted(self.joined, rows).backward()
            load_weights(model, before)  # or a BatchNorm would count these rows twice
            self.rehearsed = True
        # Each process draws its own dropout, and has no random state to save.
        torch.manual_seed(int(fingerprint([*self.seed(), rank()])[:8], 16))
        return total(self.step(self.joined, rows, weighted, optimizers, clip)) / world_size()
