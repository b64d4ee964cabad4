import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from cosmotension import InputError
from cosmotension.cosmology import downloads
from cosmotension.cosmology.registry import DATASET_NAMES, find_entry

NAME, CONTENT = "survey/release/data.txt", b"0.5 13.6\n" * 20_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        self.server.requests.append(self.path)
        status = 404 if fault == "missing" else 200
        self.send_response(self.server.refusals.pop() if self.server.refusals else status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"short": CONTENT[:999], "altered": CONTENT[::-1]}.get(fault, CONTENT))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("COSMOTENSION_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.requests, server.host = None, [], f"http://127.0.0.1:{server.server_port}"
        server.refusals = []
        source = downloads.Source(
            f"{server.host}/owner/repo/commit/data.txt", hashlib.sha256(CONTENT).hexdigest()
        )
        monkeypatch.setattr(downloads, "sources", lambda: {NAME: source})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path, capsys):
    assert not downloads.is_cached(NAME)
    for _ in range(2):
        assert downloads.fetch(NAME) == tmp_path / NAME
    assert (tmp_path / NAME).read_bytes() == CONTENT
    assert server.requests == ["/owner/repo/commit/data.txt"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("fault", ["missing", "short", "altered"])
def test_a_bad_download_leaves_nothing_and_says_where_the_file_goes(server, tmp_path, fault):
    server.fault = fault
    with pytest.raises(InputError, match="by hand") as caught:
        downloads.fetch(NAME)
    assert str(tmp_path / NAME) in str(caught.value) and server.host in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_asked_again(server):
    server.refusals = [429, 503]
    assert downloads.fetch(NAME).read_bytes() == CONTENT
    assert len(server.requests) == 3


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_a_cached_file_follows_the_umask(server, umask):
    before = os.umask(umask)
    try:
        assert downloads.fetch(NAME).stat().st_mode & 0o777 == 0o666 & ~umask
    finally:
        os.umask(before)


def test_an_altered_copy_is_never_used(server, tmp_path):
    downloads.fetch(NAME).write_text("edited")
    server.fault = "missing"
    with pytest.raises(InputError, match="has been altered"):
        downloads.fetch(NAME)
    server.fault = None
    assert downloads.fetch(NAME).read_bytes() == CONTENT


def test_every_pin_belongs_to_a_dataset_and_matches_the_real_file(shared):
    assert {name for each in DATASET_NAMES for name in find_entry(each).files} == set(downloads.sources())
    assert all(map(downloads.is_cached, downloads.sources()))
