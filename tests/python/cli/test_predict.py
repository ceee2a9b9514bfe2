from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import addback as mx

RANDOM = np.random.default_rng


def predicted(addback, arguments):
    status, _, errors = addback(f"predict net {arguments} --out out.npz")
    assert status == 0, errors
    with np.load("out.npz") as arrays:
        return dict(arrays)


@pytest.mark.parametrize(("option", "epoch"), [("", 10000), ("--epoch 9999", 9999)])
def test_batches_are_joined_and_the_latest_epoch_is_the_default(addback, save, net, option, epoch):
    saved = {n: save(net, n, data=(1, 3, 6, 6)) for n in (9999, 10000)}
    Path("net-v2-20000.params").touch()
    x = RANDOM(0).normal(size=(5, 3, 6, 6))
    np.save("a.npy", x[:2])
    np.save("b.npy", x[2:])
    executor = net.simple_bind(mx.cpu(), "null", data=x.shape)
    executor.copy_params_from(*saved[epoch])
    got = predicted(addback, f"a.npy b.npy {option}")
    assert list(got) == ["softmax_output"]
    expected = executor.forward(data=x)[0].asnumpy()
    assert_allclose(got["softmax_output"], expected, rtol=1e-4)
    assert not np.allclose(expected, np.roll(expected, 2, 0), rtol=1e-2)  # so their order shows


def test_several_inputs_go_by_name(addback, refusal, save):
    save(mx.sym.elemwise_sub(mx.sym.var("a"), mx.sym.var("b"), name="gap"), a=(1,), b=(1,))
    np.save("x.npy", [5, 7])
    np.save("y.npy", [1, 2])
    assert_array_equal(predicted(addback, "b=y.npy a=x.npy")["gap_output"], [4, 5])
    assert "NAME=x.npy" in refusal("predict net x.npy y.npy --out out.npz")
    assert "'b'" in refusal("predict net a=x.npy --out out.npz")
    assert "same number" in refusal("predict net a=x.npy a=x.npy b=y.npy --out out.npz")


def test_an_integer_that_even_float64_rounds_is_refused(refusal, save):
    save(mx.sym.identity(mx.sym.var("data", dtype="float64")), data=(1,))
    np.save("ids.npy", [2**53 + 1])
    assert "cannot hold" in refusal("predict net ids.npy --out out.npz")


def test_a_label_is_needed_only_if_the_output_depends_on_it(addback, refusal, save):
    data, label = mx.sym.var("data"), mx.sym.var("label")
    np.save("x.npy", np.log([[1, 2, 3, 4], [5, 3, 1, 1]]))
    save(mx.sym.SoftmaxOutput(data, label.reshape(-1), name="p"), data=(2, 4), label=(1, 2))
    assert_allclose(
        predicted(addback, "x.npy")["p_output"], [[0.1, 0.2, 0.3, 0.4], [0.5, 0.3, 0.1, 0.1]], 1e-6
    )
    save(mx.sym.SoftmaxOutput(data - label, label), data=(2, 4))
    assert "'label'" in refusal("predict net data=x.npy --out out.npz")


def test_images_are_resized_reordered_and_normalised(addback, refusal, save):
    save(mx.sym.identity(mx.sym.var("data"), name="x"), data=(1,))
    pixels = RANDOM(0).integers(0, 256, (4, 6, 3), dtype="uint8")
    Image.fromarray(pixels).save("a.png")
    Image.new("RGB", (9, 7), (10, 20, 30)).save("b.png")
    got = predicted(addback, "a.png b.png --size 4,6 --channels bgr --mean 1,2,3 --scale 0.5")
    both = np.stack([pixels, np.broadcast_to([10, 20, 30], pixels.shape)])
    assert_array_equal(got["x_output"], ((both[..., ::-1] - [1, 2, 3]) / 2).transpose(0, 3, 1, 2))
    apart = predicted(addback, "a.png b.png --separate --channels gray")
    assert [(name, x.shape) for name, x in apart.items()] == [
        ("0/x_output", (1, 1, 4, 6)),
        ("1/x_output", (1, 1, 7, 9)),
    ]
    assert "--separate" in refusal("predict net a.png b.png --out out.npz")
    assert "2 numbers for 3 channels" in refusal("predict net a.png --mean 1,2 --out out.npz")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("good.npy small.npy", "small.npy"),
        ("absent.npy", "absent.npy"),
        ("pickled.npy", "not a .npy file of numbers"),
        ("cut.npy", "cut.npy"),
        ("ids.npy", "cannot hold"),
        ("text.jpg", "text.jpg"),
        ("good.npy --mean 3", "--mean applies to images"),
        ("good.npy --out good.npy", ".npz"),
        ("good.npy --epoch 1", "'fc_bias'"),
    ],
)
def test_a_failure_leaves_the_old_result(refusal, save, net, arguments, cause):
    args, aux = save(net, 2, data=(1, 3, 6, 6))
    del args["fc_bias"]
    mx.model.save_checkpoint("net", 1, None, args, aux)
    np.save("good.npy", np.zeros((1, 3, 6, 6)))
    np.save("small.npy", np.zeros((1, 3, 4, 4)))
    np.save("pickled.npy", np.array([{}]))
    np.save("ids.npy", np.full((1, 3, 6, 6), 2**24 + 1))
    Path("cut.npy").write_bytes(Path("good.npy").read_bytes()[:200])
    Path("text.jpg").write_text("no image")
    Path("out.npz").write_text("old")
    assert cause in refusal(f"predict net --out out.npz {arguments}")
    assert Path("out.npz").read_text() == "old"
