"""Tensors with a JSON header in one safetensors file, versioned and sealed against damage."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from nbutils.errors import CourseError, log
from nbutils.files import write_atomically
from nbutils.training.formats import FORMAT_VERSION, check_version, fingerprint


def seal(tensors: Mapping[str, Tensor], header: Any) -> str:
    digest = hashlib.sha256(fingerprint(header).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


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


def _lasting_buffers(model: nn.Module) -> dict[str, Tensor]:
    """Such as a BatchNorm's statistics. One that is not persistent is made anew with the model."""
    persistent = model.state_dict()
    return {name: buffer for name, buffer in model.named_buffers() if name in persistent}


def copy_weights(model: nn.Module, dtype: torch.dtype | None = None) -> dict[str, Tensor]:
    """A tied matrix appears once. A buffer keeps its own type, since a count or a variance may overflow float16."""
    weights = {name: parameter.detach().to("cpu", dtype, copy=True) for name, parameter in model.named_parameters()}
    return weights | {name: buffer.detach().to("cpu", copy=True) for name, buffer in _lasting_buffers(model).items()}


@torch.no_grad()
def load_weights(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    buffers = {name: buffer for name, buffer in model.named_buffers() if name in weights}
    places = dict(model.named_parameters()) | buffers
    for name in sorted(places.keys() | weights.keys()):
        if name not in places or name not in weights or places[name].shape != weights[name].shape:
            raise CourseError(f"The stored weights do not fit this model: they differ at {name}.")
    if absent := _lasting_buffers(model).keys() - weights.keys():  # the first release stored none
        log.warning(
            f"The stored weights lack this model's buffers, such as {min(absent)}, which keep their first values."
        )
    for name, place in places.items():
        place.copy_(weights[name])
