"""A pretend accelerator. Its tensors are the CPU's, with a mark on their storage, so they hold real values.

It refuses what CUDA or MPS would: tensors of two devices in one operation, NumPy, float64, and the CPU's generator.
It does not see inside a backward pass, and knows nothing of which kernels a real device has.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

DEVICE = torch.device("mps", 0)
_FOR_TORCH = torch.device("cpu", 1)  # what PyTorch's own code is told, or it would look for the device's kernels
_TORCH = str(Path(torch.__file__).parent)
_MAY_MIX = {
    "copy_",
    "view_as",
    "expand_as",
    "reshape_as",
    "is_same_size",
    "__set__",
    "_has_compatible_shallow_copy_type",
}


class WrongDevice(RuntimeError):
    pass


def is_there(tensor):
    return torch._C._has_storage(tensor) and getattr(tensor.untyped_storage(), "pretend", False)


def _put(tensor, there):
    if there and tensor.dtype == torch.float64:
        raise WrongDevice("MPS has no float64")
    tensor.untyped_storage().pretend = there
    return tensor


def _tensors(value):
    """This runs twice for every operation, where PyTorch's `tree_leaves` would take longer than the operation."""
    if isinstance(value, Tensor):
        return [value]
    found = []
    for part in value if isinstance(value, (tuple, list)) else value.values() if isinstance(value, dict) else ():
        if isinstance(part, Tensor):
            found.append(part)
        elif isinstance(part, (tuple, list, dict)):
            found += _tensors(part)
    return found


def _names_it(value):
    return isinstance(value, str | torch.device) and (str(value).startswith(DEVICE.type) or value == _FOR_TORCH)


def _called_by_torch():
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ or frame.f_code.co_name == "__torch_function__":
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(_TORCH)


def _moved(move, tensor, *arguments, **options):
    there = is_there(tensor) and move.__name__ != "cpu"
    for target in (*arguments, options.get("device")):
        if isinstance(target, Tensor | str | torch.device):
            there = is_there(target) if isinstance(target, Tensor) else _names_it(target)
    options = {name: "cpu" if _names_it(value) else value for name, value in options.items()}
    moved = move(tensor, *("cpu" if _names_it(each) else each for each in arguments), **options)
    return _put(moved.clone() if moved is tensor and there != is_there(tensor) else moved, there)


def _mixes(name, arguments, given):
    """A single number may stay on the CPU, and so may the indices into a tensor on the device."""
    if name in ("__getitem__", "__setitem__"):
        indices, values = [each for each in _tensors(arguments[1]) if each.dim()], _tensors(arguments[2:])
        if is_there(arguments[0]):
            return bool(indices) and any(value.dim() and not is_there(value) for value in values)
        return bool(indices) and any(map(is_there, indices + values))
    if name.startswith(("_fused", "_foreach")):  # an optimizer counts its steps on the CPU
        return False
    changed = given[:1] * (name.endswith("_") and not name.endswith("__"))
    return not all(map(is_there, changed + [tensor for tensor in given if tensor.dim()]))


class _Pretence(TorchFunctionMode):
    operations = 0

    def __torch_function__(self, function, _, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name == "__get__":
            value, attribute = function(*arguments), getattr(function.__self__, "__name__", "")
            if attribute == "grad" and value is not None:
                _put(value, is_there(arguments[0]))
            if attribute == "device" and is_there(arguments[0]):
                return _FOR_TORCH if _called_by_torch() else DEVICE
            return value
        if name in ("to", "cpu", "type_as"):
            return _moved(function, *arguments, **options)
        if name == "__deepcopy__":
            return _put(function(*arguments), is_there(arguments[0]))
        if name in _MAY_MIX or name == "_parse_to":
            return function(*arguments, **options)
        given = _tensors((*arguments, *options.values()))
        there = any(places := [is_there(tensor) for tensor in given])
        if name in ("tensor", "as_tensor"):
            there = isinstance(arguments[0], Tensor) and there
        elif there and (name in ("numpy", "__array__") or (not all(places) and _mixes(name, arguments, given))):
            raise WrongDevice(f"{name} needs all its tensors on one device")
        if name == "__getitem__":
            there = is_there(arguments[0])
        if (device := options.get("device")) is not None:
            there = _names_it(device)
            options["device"] = "cpu" if _names_it(device) else device
        if there and options.get("generator") is not None:
            raise WrongDevice(f"{name} was given the CPU's generator")
        result = function(*arguments, **options)
        for tensor in _tensors(result) if there else []:
            _put(tensor, True)
        self.operations += there
        return result


@contextmanager
def pretending():
    """Its `operations` counts those that ran on the device."""
    with (
        patch("torch.backends.mps.is_available", lambda: True),
        patch("torch.mps.get_rng_state", lambda *_: torch.get_rng_state()),
        patch("torch.mps.set_rng_state", lambda *_: None),
        _Pretence() as pretence,
    ):
        yield pretence
