import hashlib
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from skgrf.datasets._download import fetch_file

CONTENT = b"0123456789" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        bodies = {"/whole": CONTENT, "/cut": CONTENT[:99], "/other": CONTENT[::-1]}
        if self.path not in bodies:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(bodies[self.path])

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        server.remote = lambda name: (
            f"http://127.0.0.1:{server.server_port}/{name}",
            SHA256,
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    folder = tmp_path / "new" / "folder"
    for _ in range(2):
        assert fetch_file(*server.remote("whole"), folder, True).read_bytes() == CONTENT
    assert server.requests == 1
    assert list(folder.iterdir()) == [folder / "whole"]


@pytest.mark.parametrize(
    ("name", "message"), [("cut", "Incomplete"), ("other", "checksum"), ("gone", "404")]
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, message):
    with pytest.raises(OSError, match=message):
        fetch_file(*server.remote(name), tmp_path, True)
    assert not list(tmp_path.iterdir())


def test_being_offline_is_explained(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        remote = (f"http://127.0.0.1:{deaf.getsockname()[1]}/x", SHA256)
        with pytest.raises(OSError, match=r"offline.*save the file by hand"):
            fetch_file(*remote, tmp_path, True)
    assert not list(tmp_path.iterdir())


def test_a_damaged_file_is_reported_and_kept(server, tmp_path):
    (tmp_path / "whole").write_bytes(b"mine")
    with pytest.raises(OSError, match="Remove it"):
        fetch_file(*server.remote("whole"), tmp_path, True)
    assert (tmp_path / "whole").read_bytes() == b"mine"


def test_downloading_can_be_forbidden(server, tmp_path):
    with pytest.raises(FileNotFoundError, match="download_if_missing"):
        fetch_file(*server.remote("whole"), tmp_path, False)
    assert server.requests == 0


def test_a_folder_that_cannot_be_made_is_explained(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="Set SKGRF_DATA"):
        fetch_file(*server.remote("whole"), tmp_path / "file", True)


def test_the_choice_of_folder(monkeypatch, tmp_path):
    def check(data_home, folder):
        with pytest.raises(FileNotFoundError, match=re.escape(str(folder / "absent"))):
            fetch_file("http://127.0.0.1/absent", SHA256, data_home, False)

    monkeypatch.setenv("SKGRF_DATA", str(tmp_path))
    check(None, tmp_path)
    check(tmp_path / "x", tmp_path / "x")
    monkeypatch.delenv("SKGRF_DATA")
    check(None, tmp_path.home() / "skgrf_data")
