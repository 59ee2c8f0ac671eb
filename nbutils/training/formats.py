"""The stored formats' version, and all that keeps what version 1 wrote readable."""

import hashlib
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

from nbutils.errors import CourseError
from nbutils.settings import Settings

FORMAT_VERSION = 1
# The fields with a default that version 1 hashed, by the folder and class that declare them. Never add to these.
_FIRST_FIELDS = {
    "transformer.TransformerSettings": """width heads feed_forward encoder_layers decoder_layers norm activation
        positions max_length tie_output embedding_dropout dropout inner_dropout""",
    "training.TrainingSettings": """optimizer learning_rate weight_decay warmup cooldown clip evaluations
        mixed_precision""",
    "translation.Recipe": """chinese_tokens english_tokens merges target_min_count batch_size max_epochs smoothing
        token_dropout start""",
    "charlm.Auxiliary": "positions layers targets",
    "charlm.Recipe": "auxiliary max_passes quiet_start",
    "bert.BertSettings": "near_hint shared_hint",
    "bert.Recipe": "max_passes quiet_start",
    "cog.CogSettings": "longest released",
    "cog.Recipe": "max_passes",
    "egcm.EgcmSettings": "bert tune_bert k focus detector_hint likeness_hint",
    "egcm.Recipe": "batch_tokens masks gamma",
    "lab.Trial": "schedule pairs values curves translate",
    "low_resource.Plan": "pairs patience both_ways denoising_steps back_translation_steps",
}
_WORDS = ("positions", "activation", "norm")  # version 1 took any word for these, and a learner's class may act on it
_POSITIONS = dict.fromkeys(("translator", "CoG"), "sinusoidal") | dict.fromkeys(
    ("character", "BERT", "EGCM"), "learned"
)
Kind = TypeVar("Kind", bound=Settings)


def check_version(version: Any, path: Path) -> None:
    if type(version) is not int or version < 1:
        raise CourseError(f"{path} is damaged: its format_version {wrong_field(version, 'a whole number from 1')}.")
    if version != FORMAT_VERSION:
        raise CourseError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}: update it.")


def wrong_field(value: Any, wanted: str) -> str:
    return "is missing" if value is None else f"must be {wanted}, not {json.dumps(value)[:40]}"


def _telling_fields(settings: Any) -> dict[str, Any]:
    """A field that is newer than version 1 counts only when it is not at its default."""
    if not is_dataclass(settings):
        raise CourseError(f"A run can store only JSON and settings, and no {type(settings).__name__}: convert it.")
    classes = [re.sub(r"^nbutils\.(\w+).*", r"\1.", kind.__module__) + kind.__name__ for kind in type(settings).__mro__]
    first = " ".join(_FIRST_FIELDS.get(name, "") for name in classes).split()
    defaults = {f.name: f.default_factory() if callable(f.default_factory) else f.default for f in fields(settings)}
    return {name: value for name in defaults if (value := getattr(settings, name)) != defaults[name] or name in first}


def described(value: Any) -> Any:
    """Settings, or JSON that holds some, as they are hashed and compared."""
    return json.loads(json.dumps(value, default=_telling_fields))


def fingerprint(value: Any) -> str:
    """A hash of what `described` gives, which ignores how a file spaces it or ends its lines."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_telling_fields).encode()).hexdigest()


def restored(kind: type[Kind], stored: dict[str, Any]) -> Kind:
    """A model's settings as they were stored, even with a word that would now be refused."""
    if unknown := stored.keys() - {field.name for field in fields(kind)}:
        raise CourseError(f"This checkpoint's model has a setting {min(unknown)!r}, and {kind.__name__} has none.")
    try:
        return kind(**stored)
    except CourseError:
        wordless = json.loads(
            json.dumps(stored), object_hook=lambda part: {n: part[n] for n in part if n not in _WORDS}
        )
    settings = kind(**wordless)
    for made, part in [
        (settings, stored),
        *((getattr(settings, n), p) for n, p in stored.items() if isinstance(p, dict)),
    ]:
        vars(made).update({name: part[name] for name in _WORDS if name in part})
    return settings


def as_built(model: Any, system: str) -> Any:
    """With the word for `positions` that says what version 1 built: only the translator and CoG had sinusoids."""
    if not isinstance(model, dict):
        return model
    model = {name: as_built(part, system) for name, part in model.items()}
    if model.get("positions", "learned") != "learned":
        model["positions"] = _POSITIONS.get(system, model["positions"])
    return model
