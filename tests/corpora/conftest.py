import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from nbutils.corpora import downloads


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.requests += 1
        host.paths.append(self.path)
        status, body, length = host.first.pop(0) if host.first else host.reply
        host.before()
        with suppress(OSError):  # the client has given up
            self.send_response(status)
            for header in {"Content-Length": length, "Retry-After": 7, **host.headers}.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[:4])
                host.midway()
                self.wfile.write(body[4:])

    do_HEAD = do_GET


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that a download would have waited."""
    waited = []
    monkeypatch.setattr(downloads, "time", SimpleNamespace(sleep=waited.append, monotonic=time.monotonic))
    return waited


@pytest.fixture
def serve(monkeypatch, pauses):
    """Start a host. It gives each reply in `first`, and then `reply`: (status, body, promised length).

    `before` is called before it answers, and `midway` when a part of the body has been sent.
    """
    hosts = []

    def start(reply):
        hosts.append(host := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        host.reply, host.first, host.requests, host.paths, host.headers = reply, [], 0, [], {}
        host.before = host.midway = lambda: None
        host.url = f"http://127.0.0.1:{host.server_port}"
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        return host

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "_failed_hosts", set())
    yield start
    for host in hosts:
        host.shutdown()
        host.server_close()
