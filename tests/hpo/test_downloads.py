import socket
import stat
from dataclasses import replace
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pooch
import pytest

from vmlbench.errors import UsageError
from vmlbench.support import downloads
from vmlbench.support.downloads import Download, cache_folder


@pytest.fixture
def served(tmp_path):
    (tmp_path / "posts").write_bytes(b"posts")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/posts"
        yield Download("posts.bin", url, f"sha256:{sha256(b'posts').hexdigest()}")
        server.shutdown()


def test_a_file_is_downloaded_once_and_the_user_is_told_where(
    served, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    path = served.fetch()
    assert path.read_bytes() == b"posts"
    assert path.stat().st_mode & stat.S_IROTH
    assert str(path) in caplog.text
    (tmp_path / "posts").unlink()
    assert served.fetch() == path


def test_the_users_own_copy_comes_first(served, tmp_path):
    served.fetch()
    (tmp_path / "posts.bin").write_bytes(b"mine")
    assert served.fetch(tmp_path).read_bytes() == b"mine"


def test_a_wrong_checksum_leaves_nothing_behind(served):
    with pytest.raises(UsageError, match=r"checksum.*--data-dir"):
        replace(served, checksum="md5:00").fetch()
    assert not list(cache_folder("data").iterdir())


def test_a_missing_file_is_not_taken_for_a_wrong_checksum(served):
    with pytest.raises(UsageError, match=r"404.*--data-dir"):
        replace(served, url=f"{served.url}-moved").fetch()


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/posts"
        with pytest.raises(UsageError, match=r"posts: timed out\. Try again"):
            Download("posts.bin", url, "md5:00").fetch()
