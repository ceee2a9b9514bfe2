import bz2
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import addback as mx
from addback._support.download import download

CONTENT = bz2.compress(b"numbers")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", len(CONTENT) + (self.path == "/cut"))
        self.end_headers()
        self.wfile.write(CONTENT)


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_arrives_whole(url, tmp_path):
    download(f"{url}/a", tmp_path / "new/a", hashlib.sha1(CONTENT).hexdigest())
    assert (tmp_path / "new/a").read_bytes() == CONTENT
    mx.test_utils.get_bz2_data(tmp_path, "plain", f"{url}/a", "packed")
    assert (tmp_path / "plain").read_bytes() == b"numbers"


@pytest.mark.parametrize(
    ("name", "sha1", "cause"),
    [("absent", None, "404"), ("cut", None, "bytes"), ("a", "0", "SHA-1")],
)
def test_a_failure_keeps_the_old_file(url, tmp_path, name, sha1, cause):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(mx.MXNetError, match=cause):
        download(f"{url}/{name}", tmp_path / "a", sha1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
