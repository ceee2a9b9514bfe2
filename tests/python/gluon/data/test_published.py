"""Downloads, and the standard datasets, from a server that each test starts."""

import gzip
import hashlib
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

import addback as mx
from addback.gluon.contrib.data.text import WikiText2
from addback.gluon.data.published import File
from addback.gluon.data.vision import CIFAR10, CIFAR100, FashionMNIST
from addback.gluon.utils import _get_repo_file_url, check_sha1, download


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    (folder := tmp_path / "served").mkdir()
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("MXNET_HOME", str(tmp_path / "home"))
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        monkeypatch.setenv("MXNET_GLUON_REPO", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return File(path.name, hashlib.sha1(content).hexdigest())


def archived(folder, served, name, stem, kind):
    shutil.make_archive(served / "gluon/dataset" / name / stem, kind, folder)
    [path] = (served / "gluon/dataset" / name).iterdir()
    return written(path, path.read_bytes())


def test_download_keeps_a_good_file_and_replaces_a_bad_one(served, tmp_path):
    _, sha1 = written(served / "a/b.bin", b"new")
    url, path = _get_repo_file_url("a", "b.bin"), tmp_path / "b.bin"
    path.write_bytes(b"old")
    assert download(url, tmp_path) == str(path)
    assert not check_sha1(path, sha1)
    download(url, path, sha1_hash=sha1)
    assert check_sha1(path, sha1)
    written(served / "a/b.bin", b"newer")
    with pytest.warns(UserWarning, match="Unverified HTTPS"):
        download(url, path, overwrite=True, verify_ssl=False)
    assert path.read_bytes() == b"newer"


def test_only_a_terminal_shows_progress(served, tmp_path, capsys, monkeypatch):
    written(served / "a/b.bin", bytes(600_000))
    download(_get_repo_file_url("a", "b.bin"), tmp_path)
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    download(_get_repo_file_url("a", "b.bin"), tmp_path, overwrite=True)
    assert capsys.readouterr().err.endswith("#] 0.6/0.6 MB\n")


def test_a_failure_says_which_file_to_put_where(tmp_path):
    with pytest.raises(mx.MXNetError, match="404") as caught:
        CIFAR10()
    assert f"save it as {tmp_path}/home/datasets/cifar10/cifar-10-binary.tar.gz" in str(
        caught.value
    )


def test_mnist_is_fetched_once(served, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 28, 28, 1), np.uint8)
    contents = {"images-idx3": bytes(16) + pixels.tobytes(), "labels-idx1": bytes(8) + b"\7\0\2"}
    for kind, content in contents.items():
        path = served / f"gluon/dataset/fashion-mnist/t10k-{kind}-ubyte.gz"
        sha1 = written(path, gzip.compress(content)).sha1
        monkeypatch.setitem(FashionMNIST._sha1s, f"t10k-{kind}", sha1)
    FashionMNIST(train=False)
    shutil.rmtree(served / "gluon")
    [(images, labels)] = mx.gluon.data.DataLoader(FashionMNIST(train=False), 3)
    np.testing.assert_array_equal(images.asnumpy(), pixels, strict=True)
    np.testing.assert_array_equal(labels.asnumpy(), np.int32([7, 0, 2]), strict=True)


def test_cifar_is_unpacked_again_if_damaged(served, tmp_path, monkeypatch):
    rows = np.random.default_rng(0).integers(0, 100, (2, 3074), np.uint8)
    member = written(tmp_path / "source/inner/train.bin", rows.tobytes())
    archive = archived(tmp_path / "source", served, "cifar100", "all", "gztar")
    monkeypatch.setattr(CIFAR100, "_train_files", [member])
    monkeypatch.setattr(CIFAR100, "_archive", archive)
    assert CIFAR100(tmp_path / "root")[1][1] == rows[1, 0]
    (tmp_path / "root/train.bin").write_bytes(b"cut")
    image, label = CIFAR100(tmp_path / "root", fine_label=True)[1]
    assert label == rows[1, 1]
    np.testing.assert_array_equal(image.asnumpy()[0, 1], rows[1, 3::1024])
    with pytest.raises(mx.MXNetError, match=r"does not hold the expected test\.bin"):
        CIFAR100(tmp_path / "root", train=False)


def test_wikitext_labels_are_the_next_words(served, tmp_path, monkeypatch):
    member = written(tmp_path / "source/inner/wiki.train.tokens", " a b é \n \n b c a \n".encode())
    archive = archived(tmp_path / "source", served, "wikitext-2", "all", "zip")
    monkeypatch.setitem(WikiText2._segments, "train", member)
    monkeypatch.setattr(WikiText2, "_archive", archive)
    text = WikiText2(seq_len=3)
    words = [" ".join(text.vocabulary.to_tokens(x.asnumpy().tolist())) for y in text for x in y]
    assert words == ["a b é", "b é <eos>", "<eos> b c", "b c a"]
    assert text.frequencies == {"a": 2, "b": 2, "c": 1, "é": 1}
