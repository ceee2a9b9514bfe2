import hashlib
import io
import threading
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import addback as mx
from addback.gluon.model_zoo import model_store, vision
from addback.gluon.model_zoo.checksums import PUBLISHED

# For each kind of network, a checksum of MXNet 1.9.1's parameters and graph: see `fingerprint`.
FINGERPRINTS = {
    "alexnet": 3823412140,
    "densenet121": 3777142218,
    "inceptionv3": 352986133,
    "mobilenet0.75": 2336485919,
    "mobilenetv2_0.75": 1101255332,
    "resnet18_v1": 4034841044,
    "resnet18_v2": 38237322,
    "resnet50_v1": 4289448845,
    "resnet50_v2": 1250317617,
    "squeezenet1.0": 364628782,
    "squeezenet1.1": 2625494714,
    "vgg11": 1747286597,
    "vgg16_bn": 1439220851,
}


def fingerprint(net):
    saved = [f"{key} {x.name} {x.shape}" for key, x in net._collect_params_with_prefix().items()]
    symbol = net(mx.sym.var("data"))
    side = 299 if isinstance(net, vision.Inception3) else 224
    shapes = symbol.get_internals().infer_shape(data=(1, 3, side, side))[1]
    return zlib.crc32(repr([saved, symbol.list_arguments(), shapes]).encode())


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_names_and_shapes_are_those_of_the_published_files(name):
    with mx.name.NameManager():
        assert fingerprint(vision.get_model(name.upper())) == FINGERPRINTS[name]


def test_every_model_asks_for_its_own_weights(monkeypatch):
    monkeypatch.setattr(model_store, "get_model_file", lambda name, root: name)
    asked = []
    monkeypatch.setattr(mx.gluon.Block, "load_parameters", lambda _, name, ctx: asked.append(name))
    for name in vision._MODELS:
        vision.get_model(name, pretrained=True)
    assert asked == list(vision._MODELS)
    assert set(asked) == set(PUBLISHED)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vision.get_model("resnet19_v1"), "no model 'resnet19_v1'.*resnet18_v1"),
        (lambda: vision.get_resnet(3, 18), "version is 3"),
        (lambda: vision.get_vgg(12), "num_layers is 12"),
        (lambda: vision.SqueezeNet(1.1), "version is 1.1"),
        (lambda: vision.ResNetV1(vision.BasicBlockV1, [1], [8]), "need 2 channels"),
        (lambda: model_store.short_hash("mobilenet0.3"), "no weights .* 'mobilenet0.3'"),
    ],
)
def test_an_unknown_network_is_refused(call, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        call()


@pytest.fixture
def served(monkeypatch, tmp_path):
    """What a local repository answers, by path. Each answer is given once."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.pop(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("MXNET_GLUON_REPO", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MXNET_HOME", str(tmp_path / "home"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield files
        server.shutdown()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def publish(monkeypatch, name, content):
    sha1 = hashlib.sha1(content).hexdigest()
    monkeypatch.setitem(model_store._model_sha1, name, sha1)
    return f"{name}-{sha1[:8]}"


def test_pretrained_weights_are_fetched_once(served, monkeypatch, tmp_path):
    mx.random.seed(0)
    net, x = vision.mobilenet0_25(classes=3), mx.nd.random.normal(shape=(1, 3, 32, 32))
    net.initialize(mx.init.Xavier(magnitude=6))
    expected = net(x).asnumpy()
    net.save_parameters(tmp_path / "saved")
    content = (tmp_path / "saved").read_bytes()
    stem = publish(monkeypatch, "mobilenet0.25", content)
    served[f"/gluon/models/{stem}.zip"] = zipped({f"{stem}.params": content, "../stray": b""})
    for _ in range(2):
        fetched = vision.mobilenet0_25(pretrained=True, classes=3)
        np.testing.assert_array_equal(fetched(x).asnumpy(), expected)
    assert [path.name for path in (tmp_path / "home").rglob("*")] == ["models", f"{stem}.params"]
    model_store.purge()
    assert not any((tmp_path / "home/models").iterdir())


def test_a_damaged_file_is_fetched_again(served, monkeypatch, tmp_path):
    stem = publish(monkeypatch, "own", b"weights")
    (path := tmp_path / f"{stem}.params").write_bytes(b"weigh")
    served[f"/gluon/models/{stem}.zip"] = zipped({path.name: b"weights"})
    assert model_store.get_model_file("own", tmp_path) == str(path)
    assert path.read_bytes() == b"weights"


@pytest.mark.parametrize("cause", ["404", "not a zip", "lacks", "has the SHA-1"])
def test_a_failed_download_says_which_file_to_put_where(served, monkeypatch, tmp_path, cause):
    stem = publish(monkeypatch, "own", b"weights")
    (path := tmp_path / f"{stem}.params").write_bytes(b"old")
    answers = {
        "not a zip": b"<html>",
        "lacks": zipped({"other": b"weights"}),
        "has the SHA-1": zipped({path.name: b"others"}),
    }
    if cause in answers:
        served[f"/gluon/models/{stem}.zip"] = answers[cause]
    with pytest.raises(mx.MXNetError, match=f"{cause}.*Put {path.name} .* into {tmp_path},"):
        model_store.get_model_file("own", tmp_path)
    assert [x.read_bytes() for x in tmp_path.iterdir()] == [b"old"]
