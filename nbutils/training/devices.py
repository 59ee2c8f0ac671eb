"""Choosing where to compute."""

import re

import torch

from nbutils.errors import CourseError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, number in present.items() if number))
    if not (parts := re.fullmatch(r"(cpu|cuda|mps)(?::(0|[1-9]\d*))?", name)):
        raise CourseError(f"Unknown device {name!r}: choose auto, cpu, cuda or mps.")
    if int(parts[2] or 0) >= present[parts[1]]:
        raise CourseError(f"The device {name!r} is not available on this machine: use auto or cpu.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated bfloat16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
