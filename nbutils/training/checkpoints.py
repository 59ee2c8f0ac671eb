"""A checkpoint is a folder: settings.json, vocabulary.json and model.safetensors (float16).

Within a run only the weights change, and they are replaced in one step, so a kill leaves a whole checkpoint.
"""

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.files import cache_folder, course_folder, read_json, write_json
from nbutils.training.formats import FORMAT_VERSION, Kind, check_version, fingerprint, restored, wrong_field
from nbutils.training.tensor_files import copy_weights, load_weights, read_tensors, write_tensors

_FORMAT = "transformer-notebooks checkpoint"
Model = TypeVar("Model", bound=nn.Module)


@dataclass(frozen=True)
class Checkpoint:
    settings: dict[str, Any]
    vocabulary: dict[str, Any]
    weights: dict[str, Tensor]
    builder: dict[str, Any] | None = None  # what is recorded of a model that the stock classes cannot build

    def model_settings(self, kind: type[Kind]) -> Kind:
        return restored(kind, self.settings["model"])

    def load_into(self, model: Model, device: torch.device | str = "cpu") -> Model:
        """The same model, with these weights, on the device and in eval mode."""
        load_weights(model, self.weights)
        return model.to(device).eval()


def save_checkpoint(
    folder: Path,
    system: str,
    model: nn.Module,
    settings: dict[str, Any],
    vocabulary: dict[str, Any],
    builder: dict[str, Any] | None = None,
) -> None:
    """`settings["model"]` and the vocabulary are tied to the weights by a hash; other settings are notes."""
    write_json(
        folder / "settings.json", {"format": _FORMAT, "format_version": FORMAT_VERSION, "system": system} | settings
    )
    write_json(folder / "vocabulary.json", vocabulary, indent=None)
    header = {"belongs_to": fingerprint([settings["model"], vocabulary])} | ({"builder": builder} if builder else {})
    write_tensors(folder / "model.safetensors", copy_weights(model, torch.float16), header)


def read_checkpoint(folder: Path | str, system: str, shipped: Mapping[str, str] | None = None) -> Checkpoint:
    """`shipped` maps a word that may stand for a folder, such as "shipped", to its name in data/checkpoints."""
    folder = shipped_folder(shipped[str(folder)]) if shipped and folder in shipped else Path(folder)
    if not folder.is_dir():
        raise CourseError(f"There is no checkpoint folder at {folder}.")
    for name in ("settings.json", "vocabulary.json", "model.safetensors"):
        if not (folder / name).is_file():
            raise CourseError(f"{folder} is not a whole checkpoint of this course: it has no {name}.")
    settings, vocabulary = read_settings(folder), read_json(folder / "vocabulary.json")
    if settings["system"] != system:
        raise CourseError(f"{folder} holds a {settings['system']} model, not a {system} model.")
    weights, header = read_tensors(folder / "model.safetensors")
    if not isinstance(header, dict) or header.get("belongs_to") != fingerprint([settings["model"], vocabulary]):
        raise CourseError(f"The weights in {folder} were trained with other settings or another vocabulary.")
    return Checkpoint(settings, vocabulary, weights, header.get("builder"))


def read_settings(folder: Path) -> dict[str, Any]:
    settings = read_json(path := folder / "settings.json")
    if settings.get("format") != _FORMAT:
        cause = wrong_field(settings.get("format"), f'"{_FORMAT}"')
        raise CourseError(f"{folder} is not a checkpoint of this course: the format in its settings.json {cause}.")
    check_version(settings.get("format_version"), path)
    if not isinstance(settings.get("system"), str):
        raise CourseError(f"{path} is damaged: its system {wrong_field(settings.get('system'), 'a name')}.")
    if "model" not in settings:
        raise CourseError(f"{path} is damaged: its model is missing.")
    return settings


def shipped_folder(name: str) -> Path:
    return course_folder("data") / "checkpoints" / name


def new_run_folder(label: str) -> Path:
    """An unused folder under `runs`, named by what is trained and when. From a read-only folder, it is in the cache."""
    runs = Path("runs")
    if not os.access(runs if runs.exists() else runs.parent, os.W_OK):
        runs = cache_folder() / runs
    return runs / f"{label}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"  # two may start in one second
