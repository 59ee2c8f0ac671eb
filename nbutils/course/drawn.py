"""Drawn cases. A trial draws inputs and calls an answer; it is run on the learner's and on the right one, alike."""

import copy
import inspect
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from nbutils.course.guards import Refused, noting_calls
from nbutils.course.outcomes import plain, same, shown
from nbutils.errors import CourseError

SIZES = (0, 0, 0, 0, 0, 0, 1, 1, 1, 2)  # of the cases: small enough to print, middling, and as in real use
Size = int | tuple[int, int]


@dataclass(frozen=True)
class Check:
    right: Any  # the function or class that an answer must agree with
    trial: Callable[["Draw", Any], object]
    # Advice -> the mistake that earns it, as changes to the source of `right`: (old, new, old, new, …).
    slips: Mapping[str, Sequence[str]] = field(default_factory=dict)
    forbidden: Sequence[str] = ()  # names of libraries' functions and classes, which the task rules out

    def with_slip(self, advice: str) -> Any:
        source, changes = inspect.getsource(self.right), self.slips[advice]
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            if old not in source:
                raise LookupError(f"{self.right.__name__} no longer has {old!r}.")
            source = source.replace(old, new)
        exec(source, names := dict(vars(inspect.getmodule(self.right))))
        return names[self.right.__name__]


class _FixedDropout(TorchFunctionMode):
    """Bends each number by its own value, and not at random, so that any layout of a tensor gives one result."""

    def __init__(self, training: bool) -> None:
        super().__init__()
        self.training = training

    def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        if getattr(function, "__name__", "") != "dropout":
            return function(*arguments, **options or {})
        given = dict(zip(("input", "p", "training"), arguments, strict=False)) | (options or {})
        x, active = given["input"], given.get("train", given.get("training"))
        if active and given["p"] and not self.training:
            raise Refused("Dropout is on in eval mode. `nn.Dropout` follows the mode; `F.dropout` must be told it.")
        return x * (1 + given["p"] * (3 * x).cos()) if active else x


def _floats(value: Any) -> list[Tensor]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [part for part in parts if isinstance(part, Tensor) and part.is_floating_point()]


def _described(value: Any, loose: bool) -> str:
    if isinstance(value, nn.Module | Iterator):
        return f"a {type(value).__name__.strip('_')}" if isinstance(value, nn.Module) else "a generator"
    if isinstance(value, torch.device) or (is_dataclass(value) and len(repr(value)) < 100):
        return repr(value)
    if hasattr(value, "but"):  # settings
        changed = [each.name for each in fields(value) if getattr(value, each.name) != each.default]
        return f"{type(value).__name__}({', '.join(f'{name}={getattr(value, name)!r}' for name in changed)})"
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return f"{type(value).__name__}({', '.join(_described(part, loose) for part in value)})"
    return "a function" if callable(value) else shown(plain(value, loose and not _is_large(value)))


def _is_large(value: Any) -> bool:
    return isinstance(value, Tensor) and value.numel() > 36


class Draw:
    """One case: its random inputs, and the steps at which the two runs are compared."""

    def __init__(self, seed: str, number: int, loose: bool, watched: Check | None = None) -> None:
        self.number, self.size = number, SIZES[number]
        self.random = random.Random(f"{seed}/{number}")
        self.generator = torch.Generator().manual_seed(self.random.getrandbits(48))
        self.steps: list[dict[str, Any]] = []
        self.doing = ""  # the last call, in words
        self.calls_found: list[str] = []
        self.attributes: Sequence[str] = ()  # that what `build` makes must have
        self._loose, self._watched = loose, watched
        self._built: dict[int, str] = {}
        self._own = torch.Generator()  # apart, since the answer decides how much is drawn from it
        self._own_seed = self.random.getrandbits(32)

    def pick(self, small: Size, middling: Size | None = None, real: Size | None = None) -> int:
        """A number for this case's size. A pair is a range, with both its ends."""
        choice = [each for each in (small, middling, real)[: self.size + 1] if each is not None][-1]
        return choice if isinstance(choice, int) else self.random.randint(*choice)

    def randn(self, *shape: int) -> Tensor:
        """In a small case they have one decimal, so some are equal: `distinct` has no ties."""
        values = torch.randn(shape, generator=self.generator)
        return values if self.size else values.round(decimals=1) + 0.05 * (values.abs() < 0.05)

    def distinct(self, *shape: int) -> Tensor:
        """Evenly spaced numbers from about -3 to 3, shuffled."""
        count = torch.Size(shape).numel()
        order = torch.randperm(count, generator=self.generator) + self.random.random()
        return (order * 6 / max(count, 1) - 3).view(shape)

    def integers(self, lowest: int, highest: int, *shape: int) -> Tensor:
        return torch.randint(lowest, highest + 1, shape, generator=self.generator)

    def tokens(self, batch: int, length: int, vocabulary: int) -> Tensor:
        """Ordinary ids, padded with 0 on the right. The last row is full, and any first one before it is not."""
        lengths = self.integers(1, length, batch)
        lengths[0], lengths[-1] = self.random.randint(1, max(1, length - 1)), length
        return self.integers(4, vocabulary - 1, batch, length) * (torch.arange(length) < lengths[:, None])

    def see(self, what: str, value: Any, advice: str = "") -> None:
        """Compare this between the two runs. `what` names it in a message, and `advice` is for when it differs."""
        self.steps.append({"doing": self.doing, "what": what, "value": plain(value, self._loose), "advice": advice})

    def require(self, holds: Any, advice: str) -> None:
        if not holds:
            raise Refused(advice)

    @contextmanager
    def watching(self, doing: str) -> Iterator[None]:
        """Around any use of the answer that does not go through `call` or `build`."""
        self.doing = doing
        check = self._watched if self.size < 2 else None  # watching is slow
        with noting_calls(check.right.__name__, {*check.forbidden}, self.calls_found) if check else nullcontext():
            yield

    def call(self, answer: Callable, *given: Any, see: bool = True, gradients: bool = False, **options: Any) -> Any:
        """Call it on copies of the tensors, lists and dicts given, which a piece must leave as they were."""
        data = (Tensor, list, dict, set)
        copied = [isinstance(each, data) and "'other'" not in str(plain(each, False))[:200] for each in given]
        memo: dict[int, Any] = {}  # so that one tensor, given twice, stays one
        leaves = {id(each): each.detach().requires_grad_() for each in _floats(given) if gradients}
        memo |= {key: leaf.clone() for key, leaf in leaves.items()}
        memo |= {id(each): each.detach().clone() for each in given if isinstance(each, Tensor) and id(each) not in memo}
        arguments = [copy.deepcopy(each, memo) if ours else each for each, ours in zip(given, copied, strict=True)]
        words = [_described(each, self._loose) for each in given]
        words += [f"{name}={_described(each, self._loose)}" for name, each in options.items()]
        owner = getattr(answer, "__self__", answer)
        name = self._built.get(id(owner), "") + "." * (owner is not answer) + getattr(answer, "__name__", "")
        with self.watching(f"{name}({', '.join(words)})"), self._dropout_of(owner):
            result = answer(*arguments, **options)
        if see:
            self.see("the result", result)
        for before, after, ours in zip(given, arguments, copied, strict=True):
            unchanged = self._loose or not ours or same(plain(after, False), plain(before, False))
            self.require(unchanged, "It changed one of its arguments, which its caller still needs. Make a new one.")
        if gradients:
            inputs = {f"argument {n + 1}": leaves[id(each)] for n, each in enumerate(given) if id(each) in leaves}
            self.gradients(result, inputs | (dict(owner.named_parameters()) if isinstance(owner, nn.Module) else {}))
        return result

    def _dropout_of(self, owner: Any) -> AbstractContextManager:
        wanted = isinstance(owner, nn.Module) and (owner.training or not self.size)
        return _FixedDropout(owner.training) if wanted else nullcontext()

    def gradients(self, result: Any, inputs: Mapping[str, Tensor]) -> None:
        """Compare the gradients of a random mixture of the result's numbers."""
        self._own.manual_seed(self._own_seed)
        total = sum((part * torch.randn(part.shape, generator=self._own)).sum() for part in _floats(result))
        cut = "Something cuts the graph, such as .detach(), .item(), .data, no_grad or torch.tensor(…)."
        self.require(isinstance(total, Tensor) and total.requires_grad, f"No gradient can flow back through it. {cut}")
        inputs = {name: inputs[name] for name in sorted(inputs) if inputs[name].requires_grad}
        found = torch.autograd.grad(total, [*inputs.values()], retain_graph=True, materialize_grads=True)  # type: ignore[arg-type]
        for name, gradient in zip(inputs, found, strict=True):
            self.require(gradient.isfinite().all(), f"The gradient of {name} holds NaN or ∞.")
            if not self.size:  # among many numbers, rounding puts some on the other side of a ReLU's corner
                self.see(f"the gradient of {name}", gradient, f"The result is right, and its gradient is not. {cut}")

    def build(self, answer: type, *given: Any, load: bool = True, **options: Any) -> Any:
        """Make one, and check its weights' names and shapes. With `load`, it gets random ones, and is in eval mode."""
        made = self.call(answer, *given, see=False, **options)
        self._built[id(made)] = self.doing
        if isinstance(made, nn.Module):
            trained = {name for name, weight in made.named_parameters(remove_duplicate=False) if weight.requires_grad}
            stored = made.state_dict()
            weights = {
                name: f"{[*stored[name].shape]} and {'trained' if name in trained else 'frozen'}" for name in stored
            }
            self.see("the weights", weights)
            if load:
                self.load(made)
        for name in self.attributes:
            self.require(hasattr(made, name), f"It needs `self.{name}`, which other code reads.")
        return made

    def load(self, model: nn.Module) -> nn.Module:
        """Give a model random weights that depend on their names alone, and put it in eval mode."""
        for name, weight in sorted(model.state_dict().items()):
            if weight.is_floating_point():
                self._own.manual_seed(random.Random(f"{self._own_seed}/{name}").getrandbits(48))
                values = torch.randn(weight.shape, generator=self._own)
                is_gain = weight.ndim == 1 and name.endswith("weight")
                weight.copy_(values / weight.size(-1) ** 0.5 if weight.ndim > 1 else 0.3 * values + is_gain)
        return model.eval()

    def refuses(self, advice: str, answer: Callable, *given: Any) -> None:
        """It must raise CourseError."""
        try:
            self.call(answer, *given, see=False)
        except CourseError:
            return
        except NotImplementedError:
            raise
        except Exception as error:
            raise Refused(advice) from error
        raise Refused(advice)
