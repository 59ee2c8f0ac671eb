import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

FILES = ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")


@pytest.fixture
def no_hub(tmp_path):
    """The environment of a machine with an empty cache, whose hub (a local stand-in) has nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    host = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    endpoint = f"http://127.0.0.1:{host.server_port}"
    yield {
        "HF_ENDPOINT": endpoint,
        "HF_HUB_CACHE": tmp_path / "hub",
        "no_proxy": "127.0.0.1",
        "NBUTILS_DATA_MIRROR": tmp_path,
    }
    host.shutdown()
    host.server_close()


def test_a_model_that_cannot_be_had_gets_one_sentence(nbutils, no_hub):
    done = nbutils("data", "fetch", "bert-base-chinese", **no_hub)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "from google-bert/bert-base-chinese in models/bert-base-chinese under NBUTILS_DATA_MIRROR" in done.stderr


def test_a_mirror_serves_a_model_and_fetch_makes_another(nbutils, no_hub, tmp_path):
    (folder := tmp_path / "models" / "bert-base-chinese").mkdir(parents=True)
    for file in FILES:
        (folder / file).write_text(file)
    assert nbutils("data", "fetch", "bert-base-chinese", "--to", tmp_path / "room", **no_hub).returncode == 0
    assert tuple((tmp_path / "room/models/bert-base-chinese" / file).read_text() for file in FILES) == FILES
