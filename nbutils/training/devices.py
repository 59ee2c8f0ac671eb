"""Choosing where to compute."""

import re
import warnings

import torch

from nbutils.errors import CourseError, log


def choose_device(name: str = "auto", *, profile: str = "laptop") -> torch.device:
    """`auto` takes CUDA if it works, and otherwise the CPU. Only for the `paper` profile does it take Apple's MPS.

    MPS compiles a graph for each shape and keeps it, and one beam search of a small model has hundreds of shapes.
    """
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        for kind in ("cuda", "mps") if profile == "paper" else ("cuda",):
            if present[kind] and not (fault := _fault(kind)):
                return torch.device(kind)
            if present[kind]:
                log.warning(f"Using the CPU. {fault}")
        return torch.device("cpu")
    if not (parts := re.fullmatch(r"(cpu|cuda|mps)(?::(0|[1-9]\d*))?", name)):
        raise CourseError(f"Unknown device {name!r}: choose auto, cpu, cuda or mps.")
    if int(parts[2] or 0) >= present[parts[1]]:
        raise CourseError(f"The device {name!r} is not available on this machine: use auto or cpu.")
    if parts[1] != "cpu" and (fault := _fault(name)):
        raise CourseError(fault)
    return torch.device(name)


def _fault(name: str) -> str | None:
    """A card is counted even if its driver is too old, or this build has no kernels for it. Only a trial tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            square = torch.ones(2, 2, device=name)
            (square @ square).sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        advice = ": `python start.py lab --gpu` installs the build that suits the card" * name.startswith("cuda")
        return f"The device {name!r} cannot run this build of PyTorch ({cause}){advice}."
    return None


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    can_say = hasattr(torch.cpu, "get_capabilities")  # an older torch cannot, and so stays in float32
    return device.type == "cpu" and can_say and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
