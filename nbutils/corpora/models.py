"""Released models: where their files come from."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from nbutils.corpora.catalogue import MIRROR_VARIABLE, Unavailable
from nbutils.errors import CourseError
from nbutils.files import write_atomically


class Released(NamedTuple):
    repository: str
    licence: str
    files: tuple[str, ...]


_BERT_FILES = ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")
_GPT2_FILES = ("config.json", "tokenizer.json", "model.safetensors")
MODELS = {
    "bert-base-uncased": Released("google-bert/bert-base-uncased", "Apache 2.0", _BERT_FILES),
    "bert-base-chinese": Released("google-bert/bert-base-chinese", "Apache 2.0", _BERT_FILES),
    "distilgpt2": Released("distilbert/distilgpt2", "Apache 2.0", _GPT2_FILES),
    "gpt2": Released("openai-community/gpt2", "MIT", _GPT2_FILES),
}
PAPER_ONLY = ("gpt2",)  # fetched only when named


def fetch_model(name: str, to: Path | None = None) -> dict[str, Path]:
    """A model's files by name: from the mirror if it has them, else from Hugging Face's cache or its hub.

    With `to`, they are copied there, laid out as a mirror.
    """
    if name not in MODELS:
        raise CourseError(f"Unknown model {name!r}: choose from {', '.join(MODELS)}.")
    mirror = os.environ.get(MIRROR_VARIABLE)
    files = {file: Path(mirror or "", "models", name, file).expanduser() for file in MODELS[name].files}
    if not mirror or not all(path.is_file() for path in files.values()):
        files = {file: _from_hub(name, file) for file in files}
    if to is None:
        return files
    for file, path in files.items():
        write_atomically(to / "models" / name / file, path.read_bytes())
    return {file: to / "models" / name / file for file in files}


def damaged_model(name: str, file: Path) -> CourseError:
    return CourseError(f"The files in {file.parent} are damaged: fetch {name} again.")


def _from_hub(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODELS[name].repository, file), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(MODELS[name].repository, file))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        raise Unavailable(
            f"{name} could not be downloaded ({type(error).__name__}): set HF_ENDPOINT to a mirror of Hugging Face, "
            f"or put {', '.join(MODELS[name].files)} from {MODELS[name].repository} "
            f"in models/{name} under {MIRROR_VARIABLE}."
        ) from error
