import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nbutils import CourseError
from nbutils.corpora import catalogue, fetch, load_corpus

CONTENT = "Hello.\t你好。\n".encode()


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for the host of the default corpus. Set `reply` to (status, body, promised length)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests += 1
            status, body, length = host.reply
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    host = HTTPServer(("127.0.0.1", 0), Handler)
    host.reply, host.requests = (200, CONTENT, len(CONTENT)), 0
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{host.server_port}/pairs.txt"
    remote = catalogue.RemoteFile("t/pairs.txt", hashlib.sha256(CONTENT).hexdigest(), url)
    monkeypatch.setitem(catalogue.CATALOGUE, "tatoeba", catalogue.Entry("", "", "", (remote,)))
    monkeypatch.delenv("NBUTILS_DATA_MIRROR", raising=False)
    monkeypatch.setenv("NBUTILS_CACHE", str(tmp_path / "课程 资料"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield host
    host.shutdown()
    host.server_close()


def test_downloads_once_and_replaces_a_damaged_copy(server):
    (path,) = fetch("tatoeba")
    assert fetch("tatoeba") == [path] and server.requests == 1
    path.write_bytes(CONTENT[:4])
    assert fetch("tatoeba")[0].read_bytes() == CONTENT


@pytest.mark.parametrize("reply", [(404, b"gone", 4), (200, b"<html>", 6), (200, CONTENT[:4], len(CONTENT))])
def test_a_bad_download_is_never_kept(server, tmp_path, reply):
    server.reply = reply
    with pytest.raises(CourseError, match="t/pairs.txt .* put a copy of http.* at .*课程 资料"):
        fetch("tatoeba")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_only_auto_falls_back_and_it_says_so(server):
    server.reply, notices = (404, b"", 0), []
    assert load_corpus("auto", notices.append).kind == "starter"
    assert "STARTER DATA" in notices[0] and "pairs.txt" in notices[0]
    with pytest.raises(CourseError):
        load_corpus("real")


def test_a_mirror_is_checked_and_never_downloads(server, tmp_path, monkeypatch):
    (copy,) = fetch("tatoeba", to=tmp_path / "mirror")
    monkeypatch.setenv("NBUTILS_DATA_MIRROR", str(tmp_path / "mirror"))
    assert fetch("tatoeba") == [copy]
    copy.write_bytes(b"changed")
    with pytest.raises(CourseError, match="wrong hash"):
        fetch("tatoeba")
    copy.unlink()
    with pytest.raises(CourseError, match="is missing"):
        fetch("tatoeba")
    assert server.requests == 1
