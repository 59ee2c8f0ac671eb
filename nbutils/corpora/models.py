"""Pre-trained models: where their files come from. Each is checked, since our weights fit one BERT and no other."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nbutils.corpora.catalogue import MIRROR_VARIABLE, copied, from_folder, mirror
from nbutils.corpora.downloads import RemoteFile, Unavailable, Unreachable, download, first_cause
from nbutils.errors import CourseError
from nbutils.files import cache_folder


class Released(NamedTuple):
    repository: str
    revision: str
    licence: str
    files: dict[str, dict]  # each one's sha256 and size


MODELS = {
    name: Released(**entry) for name, entry in json.loads(Path(__file__).with_name("models.json").read_bytes()).items()
}
PAPER_ONLY = ("gpt2",)  # fetched only when named


def fetch_model(name: str, to: Path | None = None) -> dict[str, Path]:
    """A model's hash-checked files by name: from the mirror if it has them, else from Hugging Face's cache or its hub.

    With `to`, they are copied there, laid out as a mirror.
    """
    if name not in MODELS:
        raise CourseError(f"Unknown model {name!r}: choose from {', '.join(MODELS)}.")
    model, paths = MODELS[name], {}
    for file, facts in model.files.items():
        url = f"https://huggingface.co/{model.repository}/resolve/{model.revision}/{file}"
        remote = RemoteFile(f"models/{name}/{file}", url=url, **facts)
        paths[file] = copied(remote, _find(name, file, remote), to)
    return paths


def damaged_model(name: str, file: Path) -> CourseError:
    return CourseError(f"The files in {file.parent} are damaged: fetch {name} again.")


def _find(name: str, file: str, remote: RemoteFile) -> Path:
    if isinstance(source := mirror(), Path):
        with suppress(Unreachable):
            return from_folder(remote, source)
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODELS[name].repository, file, revision=MODELS[name].revision)
    for path in (ours := cache_folder() / remote.file, cached):
        if isinstance(path, str | Path) and remote.is_at(Path(path)):
            return Path(path)
    if isinstance(source, str):
        with suppress(Unavailable):
            return download(remote, [f"{source}/{remote.file}"], ours)
    if not remote.is_at(path := _from_hub(name, file, again=isinstance(cached, str))):
        raise Unavailable(
            f"{file} of {name} arrived with the wrong hash: set HF_ENDPOINT to another mirror, or unset it."
        )
    return path


def _from_hub(name: str, file: str, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    model = MODELS[name]
    try:
        return Path(hf_hub_download(model.repository, file, revision=model.revision, force_download=again))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        raise Unavailable(
            f"{name} {'is damaged, and ' * again}could not be downloaded ({first_cause(error)}): set HF_ENDPOINT to a "
            f"mirror of Hugging Face, or put {', '.join(model.files)} from {model.repository} "
            f"in models/{name} under {MIRROR_VARIABLE}."
        ) from error
