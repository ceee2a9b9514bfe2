"""The examples, as far as they run without a download."""

import importlib
import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import addback as mx

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


def test_a_short_demo_learns(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train_digits.py", "--steps", "60"])
    example("train_digits").main()
    output = capsys.readouterr().out
    assert "native:" in output
    assert "digits-0001.params digits-symbol.json" in output
    accuracy = re.fullmatch(r"test accuracy: (\d\.\d{4})", output.splitlines()[-1])
    assert float(accuracy[1]) > 0.8


# The parameter counts are those of the published networks.
@pytest.mark.parametrize(
    ("depth", "count", "name", "shape"),
    [
        (18, 11_689_512, "layer2.0.downsample.0.weight", (128, 64, 1, 1)),
        (34, 21_797_672, "layer3.5.conv2.weight", (256, 256, 3, 3)),
        (50, 25_557_032, "layer4.2.bn3.bias", (2048,)),
    ],
)
def test_resnet_shapes(example, depth, count, name, shape):
    net = example("resnet").resnet(depth)
    args, outputs, _ = net.infer_shape(data=(2, 3, 224, 224))
    shapes = dict(zip(net.list_arguments(), args))
    del shapes["data"]
    assert outputs == [(2, 1000)]
    assert sum(map(math.prod, shapes.values())) == count
    assert shapes[name] == shape
    assert net.list_auxiliary_states()[:2] == ["bn1.running_mean", "bn1.running_var"]
    _, (features,), _ = net.get_internals()["layer4.1.act_output"].infer_shape(
        data=(2, 3, 224, 224)
    )
    assert features[2:] == (7, 7)


def test_an_unknown_depth_is_refused(example):
    with pytest.raises(ValueError, match="depth is 20"):
        example("resnet").resnet(20)


def test_a_photo_is_turned_upright_and_normalised(example, tmp_path):
    classify, photo, exif = example("classify"), Image.new("L", (60, 40)), Image.Exif()
    photo.paste(255, (0, 0, 30, 40))
    exif[ExifTags.Base.Orientation] = 6  # the left edge is the top
    photo.save(tmp_path / "photo.png", exif=exif)
    batch = classify.read_photo(tmp_path / "photo.png")
    assert (batch.shape, batch.dtype) == ((1, 3, 224, 224), np.float32)
    corners = batch[0, :, [0, -1], -1] * classify.STD + classify.MEAN
    np.testing.assert_allclose(corners, [[1, 1, 1], [0, 0, 0]], atol=1e-6)


@pytest.mark.parametrize("name", ["absent.jpg", "text.jpg", "deep.png", "."])
def test_an_unreadable_photo_is_named(example, tmp_path, name):
    (tmp_path / "text.jpg").write_text("no photo")
    Image.new("I;16", (4, 4)).save(tmp_path / "deep.png")
    with pytest.raises(SystemExit, match=re.escape(f"cannot read the photo {tmp_path / name}: ")):
        example("classify").read_photo(tmp_path / name)


def test_a_missing_package_is_named_with_its_extra(example, monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(SystemExit, match=r"missing .*safetensors.*\[examples\]"):
        example("classify").require_packages()


def test_the_factorization_machine_learns_pairs(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train_factorization_machine.py", "--epochs", "3"])
    example("train_factorization_machine").main()
    assert float(capsys.readouterr().out.removeprefix("test accuracy: ")) > 0.85


def test_fine_tuning_starts_from_the_features_of_timms_network(example, tmp_path, capsys):
    fine_tune, rng = example("fine_tune"), np.random.default_rng(0)
    symbol = example("resnet").resnet(18).get_internals()["global_pool_output"]
    exe = symbol.simple_bind(mx.cpu(), grad_req="null", data=(2, 3, 32, 32))
    weights = exe.arg_dict | exe.aux_dict
    for x in weights.values():
        x[:] = rng.normal(0, 0.03, x.shape) if x.ndim > 1 else rng.uniform(0.5, 1, x.shape)
    net = fine_tune.network({name: x.asnumpy() for name, x in weights.items()}, classes=2)
    found = net.features(weights["data"]).asnumpy()
    np.testing.assert_allclose(found, exe.forward()[0].asnumpy(), rtol=1e-4, atol=1e-4)

    for index in range(5):
        (folder := tmp_path / str(index % 2)).mkdir(exist_ok=True)
        Image.new("RGB", (9, 7), (50 * index, 0, 0)).save(folder / f"{index}.png")
    samples, classes = fine_tune.photos(tmp_path)
    assert (len(samples), classes) == (5, 2)
    np.random.seed(0)
    fine_tune.fine_tune(net, samples.transform_first(lambda x: x[:, :32, :32]), epochs=1)
    assert re.fullmatch(r"epoch 1: held-out accuracy [01]\.000\n", capsys.readouterr().out)
    assert (net.features[0].weight.data() != weights["conv1.weight"]).asnumpy().any()
    (empty := tmp_path / "empty").mkdir()
    with pytest.raises(SystemExit, match="needs a subfolder for each class"):
        fine_tune.photos(empty)
