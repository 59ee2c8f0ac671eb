import hashlib
import socket
import subprocess
import sys
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from nbutils import CourseError
from nbutils.corpora import catalogue, downloads, fetch, load_corpus
from nbutils.corpora.downloads import Unavailable, Unreachable

CONTENT = "Hello.\t你好。\n".encode()
GOOD = (200, CONTENT, len(CONTENT))


@pytest.fixture
def server(serve, monkeypatch, tmp_path):
    """Stands in for the host of the default corpus."""
    host = serve(GOOD)
    remote = catalogue.RemoteFile("t/pairs.txt", hashlib.sha256(CONTENT).hexdigest(), f"{host.url}/pairs.txt", GOOD[2])
    monkeypatch.setitem(catalogue.CATALOGUE, "tatoeba", catalogue.Entry("", "", "", (remote,)))
    monkeypatch.delenv("NBUTILS_DATA_MIRROR", raising=False)
    monkeypatch.setenv("NBUTILS_CACHE", str(tmp_path / "课程 资料"))
    return host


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


@pytest.mark.parametrize("status", [403, 404, 503])
def test_only_auto_falls_back_and_it_says_why(server, status):
    server.reply, notices = (status, b"", 0), []
    assert load_corpus("auto", notices.append).kind == "starter"
    assert "STARTER DATA" in notices[0] and "pairs.txt" in notices[0] and f"answered {status}" in notices[0]
    with pytest.raises(CourseError):
        load_corpus("real")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, b"", 0), "answered 429"),
        ((200, b"<html>", 6), "wrong hash"),
        ((200, CONTENT[:4], 17), "broke off after 4"),
    ],
)
def test_a_host_that_was_reached_never_leads_to_the_starter_data(server, reply, cause):
    server.reply = reply
    with pytest.raises(Unavailable, match=cause):
        load_corpus("auto")


def test_a_busy_or_broken_answer_is_tried_again_after_the_pause_that_was_asked_for(server, pauses):
    server.first = [(429, b"", 0), (200, CONTENT[:4], len(CONTENT))]
    assert fetch("tatoeba")[0].read_bytes() == CONTENT and pauses == [0, 7, 3]


def test_silence_and_a_trickle_each_meet_a_deadline_under_a_progress_bar(server, monkeypatch, capsys):
    monkeypatch.setattr(downloads, "_SILENCE_SECONDS", 0.05)
    server.before = lambda: threading.Event().wait(0.3)
    with pytest.raises(Unreachable, match="gave no answer: timed out"):
        fetch("tatoeba")
    assert "pairs.txt from 127.0.0.1" in capsys.readouterr().err
    monkeypatch.setattr(downloads, "_SILENCE_SECONDS", 30)
    server.before, server.midway = lambda: None, lambda: threading.Event().wait(1)
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="sent only 4 bytes"):
        patch.setattr(downloads, "_GRACE_SECONDS", -1)
        load_corpus("auto")
    assert fetch("tatoeba")[0].read_bytes() == CONTENT  # slow, and within the deadline


def test_every_file_has_two_hosts_and_its_true_size(need, monkeypatch):
    files = {name: need(name) for name in ("tatoeba", "sighan")}
    monkeypatch.delenv("NBUTILS_DATA_MIRROR", raising=False)
    for name, entry in catalogue.CATALOGUE.items():
        for remote in entry.files:
            user, repository, commit, *path = remote.url.split("/")[3:]
            second = f"https://cdn.jsdelivr.net/gh/{user}/{repository}@{commit}/{'/'.join(path)}"
            assert catalogue.addresses(remote) == [remote.url, second] and remote.size < 20e6  # jsDelivr's limit
        assert name not in files or [path.stat().st_size for path in files[name]] == [each.size for each in entry.files]


def test_a_teachers_server_comes_first_and_a_failed_host_last(server, serve, monkeypatch):
    teacher = serve(GOOD)
    monkeypatch.setenv("NBUTILS_DATA_MIRROR", teacher.url.replace("//", "//class:secret@") + "/corpora/")
    fetch("tatoeba")[0].unlink()
    assert (teacher.paths, server.paths) == (["/corpora/t/pairs.txt"], [])
    teacher.reply = (404, b"", 0)
    fetch("tatoeba")[0].unlink(), fetch("tatoeba")[0].unlink()
    assert (teacher.requests, server.requests) == (2, 2)
    server.reply = teacher.reply
    with pytest.raises(Unreachable, match="404 Not Found; .* 404 Not Found") as refusal:
        fetch("tatoeba")
    assert "secret" not in str(refusal.value)


def test_it_goes_through_a_socks_proxy_and_names_one_that_is_down(server, monkeypatch):
    class Socks(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            ports.append(int.from_bytes(self.rfile.read(10)[-2:]))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(server.server_address) as onward:
                onward.sendall(self.rfile.read1())
                self.wfile.write(onward.makefile("rb").read())

    ports = []
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.delenv("no_proxy")
        fetch("tatoeba")[0].unlink()
    assert ports == [server.server_port]
    with pytest.raises(Unreachable, match="no answer through the proxy: .*refused"):
        fetch("tatoeba")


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


def start_fetching(before=""):
    """In a process of its own, which is told of the stand-in host."""
    script = f"""from nbutils.corpora.catalogue import *
CATALOGUE["tatoeba"] = {catalogue.CATALOGUE["tatoeba"]!r}
{before}
print(fetch("tatoeba")[0].read_bytes() == {CONTENT!r})"""
    return subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )


def test_a_download_killed_half_way_is_not_taken_for_the_file(server, tmp_path):
    run = start_fetching()
    server.midway = lambda: (run.kill(), run.wait())
    assert "True" not in run.communicate(timeout=60)[0] and not list(tmp_path.rglob("pairs.txt"))
    assert fetch("tatoeba")[0].read_bytes() == CONTENT and server.requests == 2


def test_two_runs_download_into_one_cache_at_once(server, tmp_path):
    server.midway = threading.Barrier(2, timeout=60).wait
    assert [run.communicate()[0][-5:] for run in [start_fetching(), start_fetching()]] == ["True\n"] * 2
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["pairs.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit the size of a process's files")
def test_a_download_that_does_not_fit_says_so_and_leaves_nothing(server, tmp_path):
    output = start_fetching("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))").communicate()[0]
    assert "Unavailable: t/pairs.txt cannot be saved" in output and "set NBUTILS_CACHE" in output
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
