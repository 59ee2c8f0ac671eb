import hashlib

import pytest
from huggingface_hub import constants

from nbutils.corpora import models
from nbutils.corpora.downloads import Unavailable

WEIGHTS = b"the right weights"
GOOD, WRONG = (200, WEIGHTS, len(WEIGHTS)), (200, WEIGHTS.upper(), len(WEIGHTS))


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    """A stand-in for Hugging Face with one tiny model, and empty caches."""
    files = {"config.json": {"sha256": hashlib.sha256(WEIGHTS).hexdigest(), "size": len(WEIGHTS)}}
    monkeypatch.setitem(models.MODELS, "tiny", models.Released("maker/tiny", "a" * 40, "MIT", files))
    host = serve(GOOD)
    host.headers = {"ETag": "1", "X-Repo-Commit": "a" * 40}
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, host.url)
    for name, value in {"ENDPOINT": host.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("NBUTILS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NBUTILS_DATA_MIRROR", str(tmp_path / "room"))
    return host


def fetched(**options):
    return models.fetch_model("tiny", **options)["config.json"]


def test_a_model_that_cannot_be_had_gets_one_sentence(nbutils, serve, tmp_path):
    empty = dict.fromkeys(("HF_HUB_CACHE", "NBUTILS_CACHE", "NBUTILS_DATA_MIRROR"), tmp_path)
    done = nbutils("data", "fetch", "bert-base-chinese", HF_ENDPOINT=serve((404, b"", 0)).url, **empty)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "404" in done.stderr
    assert "from google-bert/bert-base-chinese in models/bert-base-chinese under NBUTILS_DATA_MIRROR" in done.stderr


def test_the_hub_is_asked_for_one_revision_and_a_wrong_file_is_refused_and_fetched_again(hub):
    hub.reply = WRONG
    with pytest.raises(Unavailable, match="wrong hash"):
        fetched()
    hub.reply = GOOD
    assert fetched().read_bytes() == WEIGHTS and hub.paths[-1] == f"/maker/tiny/resolve/{'a' * 40}/config.json"
    hub.paths.clear()
    assert fetched().read_bytes() == WEIGHTS and not hub.paths


def test_fetch_makes_a_mirror_whose_files_are_checked(hub, tmp_path):
    assert fetched(to=tmp_path / "room") == fetched() == tmp_path / "room/models/tiny/config.json"
    fetched().write_bytes(b"another model")
    with pytest.raises(Unavailable, match="wrong hash in NBUTILS_DATA_MIRROR"):
        fetched()


@pytest.mark.parametrize("reply", [GOOD, WRONG, (404, b"", 0)])
def test_a_teachers_server_comes_before_the_hub(hub, serve, monkeypatch, reply):
    monkeypatch.setenv("NBUTILS_DATA_MIRROR", (teacher := serve(reply)).url)
    assert fetched().read_bytes() == fetched().read_bytes() == WEIGHTS
    assert teacher.paths == ["/models/tiny/config.json"] and bool(hub.paths) == (reply != GOOD)
