"""What an answer gave, in a form that survives JSON, and how that differs from what it should have given."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, is_dataclass
from itertools import islice
from typing import Any

import torch

LONGEST = 1000  # characters of a message
_MOST_ITEMS = 5000  # of a list, or of the sample that stands for a large tensor
_PRINTED = 36  # numbers of a tensor
_DEEPEST = 8
_ERRORS = {
    "'Tensor' object is not callable": "A tensor stands where a function is wanted: pass the function, not its result.",
    "'tuple' object|not tuple|'tuple' and|and 'tuple'": "Something returned a pair, and you use it as one tensor.",
    "Expected target size|Expected input batch_size": "The loss wants [tokens, vocabulary] and [tokens].",
    "must match the size|cannot be multiplied|Expected size for": (
        "Two shapes do not fit: print them just before that line. Is an axis dropped, or are the wrong ones swapped?"
    ),
    "^CourseError": "It refused an input that is allowed: look at the edge of your test, such as > against >=.",
    "before Module.__init__": "Begin `__init__` with `super().__init__()`.",
    "^NameError": "If that name is a library's, import it in this cell.",
}


def plain(value: Any, loose: bool = True, depth: int = 0) -> Any:
    """A tuple or a generator is as good as a list. If `loose`, so is a tensor; if not, its type and shape count."""
    if isinstance(value, torch.Tensor) and not (loose and value.numel() < 10**6):
        flat = value.new_empty(0, device="cpu") if value.is_meta else value.detach().flatten()
        sample = flat if len(flat) <= _MOST_ITEMS else flat[torch.arange(_MOST_ITEMS) * 7919 % len(flat)]
        kind = str(value.dtype).removeprefix("torch.") + " on meta" * value.is_meta
        return {"tensor": kind, "shape": [*value.shape], "nan": bool(flat.isnan().any()), "values": sample.tolist()}
    if hasattr(value, "tolist") and (loose or not value.ndim) and math.prod(value.shape) < 10**6:
        value = value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        value = astuple(value)
    if depth < _DEEPEST and isinstance(value, Mapping | set | frozenset):
        items = islice(value.items() if isinstance(value, Mapping) else value, _MOST_ITEMS)
        in_order = sorted(items, key=lambda item: repr(item[0] if isinstance(value, Mapping) else item))
        return {"dict" if isinstance(value, Mapping) else "set": plain(in_order, loose, depth + 1)}
    if depth < _DEEPEST and isinstance(value, list | tuple | range | Iterator):
        return [plain(item, loose, depth + 1) for item in islice(value, _MOST_ITEMS)]
    if isinstance(value, int) and abs(value) > 10**30:
        return math.inf
    return value if isinstance(value, int | float | str | None) else {"other": type(value).__name__}


def same(got: Any, wanted: Any, tolerance: float = 1e-3) -> bool:
    if _is_tensor(wanted):
        if not _is_tensor(got) or any(got[key] != wanted[key] for key in ("tensor", "shape", "nan")):
            return False
        ours, theirs = (torch.tensor(each["values"], dtype=torch.float64) for each in (got, wanted))
        if "float" not in wanted["tensor"] or not len(theirs):
            return torch.equal(ours, theirs)
        # Sums taken in another order differ by a share of their largest terms.
        ordinary = theirs.abs().masked_fill(~(theirs.abs() < 1e6), 0)
        slack = (0.02 if "16" in wanted["tensor"] else 1e-4) * max(1.0, float(ordinary.max()))
        return torch.allclose(ours, theirs, rtol=1e-3, atol=slack, equal_nan=True)
    if isinstance(wanted, dict):
        return isinstance(got, dict) and got.keys() == wanted.keys() and same([*got.values()], [*wanted.values()])
    if isinstance(wanted, list | tuple):
        fits = isinstance(got, list) and len(got) == len(wanted)
        return fits and all(same(one, other, tolerance) for one, other in zip(got, wanted, strict=True))
    if isinstance(wanted, bool):
        return got is wanted
    if isinstance(wanted, int):
        return isinstance(got, int | float) and math.isclose(got, wanted, rel_tol=1e-12, abs_tol=tolerance)
    if isinstance(wanted, float):
        return isinstance(got, int | float) and math.isclose(got, wanted, rel_tol=1e-4, abs_tol=tolerance)
    return bool(got == wanted)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, dict) and "tensor" in value


def shown(value: Any, most: int = 300) -> str:
    """A plain value, much as Python would print it."""
    if _is_tensor(value):
        small = 0 < math.prod(value["shape"]) == len(value["values"]) <= _PRINTED
        text = f"a tensor of {value['tensor']} with shape {value['shape']}"
        text = f"tensor({shown(_nested(value), LONGEST)})" if small else text
    elif isinstance(value, dict) and "other" in value:
        text = f"an object of type {value['other']}"
    elif isinstance(value, dict):
        entries = [": ".join(map(shown, pair)) for pair in value.get("dict", [])[:most]]
        text = "{" + ", ".join(entries or map(shown, value.get("set", [])[:most])) + "}"
    elif isinstance(value, list):
        text = "[" + ", ".join(shown(item, most) for item in value[:most]) + "]"
    else:
        text = repr(float(f"{value:.4g}") if isinstance(value, float) else value)
    return text if len(text) <= most else text[:most] + " …"


def _nested(tensor: dict[str, Any]) -> Any:
    kind = torch.float64 if "float" in tensor["tensor"] else None
    return torch.tensor(tensor["values"], dtype=kind).view(tensor["shape"]).tolist()


def _as_tensor(value: Any) -> torch.Tensor | None:
    try:
        return torch.tensor(_nested(value) if _is_tensor(value) else value)
    except (TypeError, ValueError, RuntimeError, KeyError):
        return None  # not numbers, ragged, or only a sample


def general_advice(got: Any, wanted: Any) -> str:
    """What can be said of any wrong result: about its type, its shape, or a simple relation to the right one."""
    if got is None:
        return "Did you forget to return the result?"
    if _is_tensor(wanted) and not _is_tensor(got):
        return "It must be a tensor."
    if isinstance(wanted, int | float) and _is_tensor(got):
        return "It must be a plain Python number, not a tensor."
    if isinstance(wanted, list) and any(map(_is_tensor, wanted)):
        if not isinstance(got, list) or len(got) != len(wanted):
            return f"It must have {len(wanted)} parts."
        return next(general_advice(*pair) for pair in zip(got, wanted, strict=True) if not same(*pair))
    if _is_tensor(wanted) and got["nan"] and not wanted["nan"]:
        return "It holds NaN: look for 0 / 0, ∞ − ∞, the root or logarithm of a negative number, or a row of −∞."
    ours, theirs = _as_tensor(got), _as_tensor(wanted)
    if ours is not None and theirs is not None and ours.numel():
        if theirs.dtype == torch.bool != ours.dtype:
            return "It must hold True and False (torch.bool), not numbers: `~` and `&` mean something else on those."
        if theirs.dtype == torch.bool and torch.equal(~ours, theirs):
            return "It is inverted: True stands where False should."
        if theirs.ndim > 1 < ours.ndim and same(ours.mT.tolist(), theirs.tolist()):
            return "Its last two axes are swapped."
        if ours.shape != theirs.shape and (_is_tensor(wanted) or theirs.ndim > 1):
            return f"Its shape is {[*ours.shape]}, and should be {[*theirs.shape]}."
        if theirs.is_floating_point() and same((-ours.double()).tolist(), theirs.tolist()):
            return "Its sign is wrong."
    if _is_tensor(wanted) and got["tensor"] != wanted["tensor"]:
        return f"It holds {got['tensor']}, and should hold {wanted['tensor']}."
    return ""


def error_advice(raised: str) -> str:
    """For the errors whose own words seldom help a beginner."""
    return next((advice for pattern, advice in _ERRORS.items() if re.search(pattern, raised)), "")
