"""Tensors with a JSON header in one safetensors file, versioned and sealed against damage."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.files import write_atomically

FORMAT_VERSION = 1


def fingerprint(value: Any) -> str:
    """A hash of JSON content that ignores how a file spaces it or ends its lines."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def seal(tensors: Mapping[str, Tensor], header: Any) -> str:
    digest = hashlib.sha256(fingerprint(header).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def check_version(version: Any, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise CourseError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}: update it.")


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: Any) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    envelope = {"format_version": FORMAT_VERSION, "header": header, "sha256": seal(stored, header)}
    write_atomically(path, safetensors.torch.save(stored, {"nbutils": json.dumps(envelope)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            envelope = json.loads(file.metadata()["nbutils"])
            # Copies, so that the file is not left mapped: Windows could not replace it.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        check_version(envelope["format_version"], path)
        if envelope["sha256"] == seal(tensors, envelope["header"]):
            return tensors, envelope["header"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
        pass
    raise CourseError(f"{path} is damaged, or was not written by this course.")


def copy_weights(model: nn.Module, dtype: torch.dtype | None = None) -> dict[str, Tensor]:
    """A tied matrix appears once."""
    return {name: parameter.detach().to("cpu", dtype, copy=True) for name, parameter in model.named_parameters()}


@torch.no_grad()
def load_weights(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    parameters = dict(model.named_parameters())
    for name in sorted(parameters.keys() | weights.keys()):
        if name not in parameters or name not in weights or parameters[name].shape != weights[name].shape:
            raise CourseError(f"The stored weights do not fit this model: they differ at {name}.")
    for name, parameter in parameters.items():
        parameter.copy_(weights[name])
