"""A NaN, an infinity or a huge value changes only the results that read it."""

import numpy as np
import pytest
from support.native import forced, kernels_of

import addback as mx

S, nd = mx.sym, mx.nd
SHAPE = 2, 19, 13, 14
OUTLIERS = [np.nan, np.inf, 1e9, -9999, -1e38]


def results(symbol, values, head, dtype):
    arrays = {name: nd.array(x.astype("float32"), dtype=dtype) for name, x in values.items()}
    args = {name: arrays[name] for name in symbol.list_arguments()}
    states = {name: arrays[name] for name in symbol.list_auxiliary_states()}
    grads = {} if head is None else {name: x.zeros_like() for name, x in args.items()}
    executor = symbol.bind(mx.cpu(), args, grads or None, aux_states=states)
    found = {"output": executor.forward(is_train=bool(grads))[0].asnumpy()}
    if grads:
        executor.backward(nd.array(head.astype("float32"), dtype=dtype))
    return found | {name: x.asnumpy() for name, x in grads.items()}, executor


def drawn(symbol, shape):
    shapes, [output], states = symbol.infer_shape(data=shape)
    rng = np.random.default_rng(0)
    values = {n: rng.uniform(-1, 1, s) for n, s in zip(symbol.list_arguments(), shapes)}
    values |= {n: rng.uniform(1, 2, s) for n, s in zip(symbol.list_auxiliary_states(), states)}
    values |= {name: x / 8 for name, x in values.items() if name.endswith("weight")}
    return values, rng.uniform(-1, 1, output)


def assert_each_is_close(found, wanted):
    """Each element against its own size, which an outlier elsewhere must not enlarge."""
    for name, exact in wanted.items():
        np.testing.assert_allclose(found[name], exact, rtol=1e-4, atol=2e-4, err_msg=name)


def same_3x3():
    return S.Convolution(S.var("data"), kernel=(3, 3), pad=(1, 1), num_filter=21, name="conv")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("tile", [2, 4])
@pytest.mark.parametrize("outlier", OUTLIERS)
@pytest.mark.parametrize("where", ["data", "head"])
def test_winograd_and_its_gradients(where, outlier, tile, threads):
    symbol = same_3x3()
    values, head = drawn(symbol, SHAPE)
    values["data"] += np.sign(values["data"]) / 4  # so that a product with the outlier is huge too
    # A gradient at the border meets the padding, and 0 times NaN may be NaN.
    row, column = (0, 13) if where == "data" or np.isfinite(outlier) else (1, 12)
    (values["data"] if where == "data" else head)[[0, 1], [3, 18], [row, 6], [column, 5]] = outlier
    with mx.kernels.prefer("numpy"):
        wanted, _ = results(symbol, values, head, "float64")
    with forced(threads, tile):
        found, executor = results(symbol, values, head, "float32")
    assert kernels_of(executor) == {("native", f"winograd {tile}x{tile}")}
    assert_each_is_close(found, wanted)


@pytest.mark.parametrize("threads", [1, 7])
@pytest.mark.parametrize("outlier", OUTLIERS[:4])
@pytest.mark.parametrize(
    ("shape", "attributes", "kernel"),
    [
        ((1, 70, 13, 14), {"stride": (2, 2)}, "winograd 4x4"),
        ((1, 70, 13, 14), {"dilate": (2, 3), "pad": (2, 3)}, "winograd 4x4"),
        ((1, 48, 3, 7, 9), {"kernel": (3, 3, 3), "pad": (1, 1, 1)}, "winograd 4x4"),
        ((1, 6, 33, 30), {"kernel": (7, 7), "stride": (2, 2), "pad": (3, 3)}, "winograd rows"),
        ((1, 24, 7, 9), {"num_group": 6, "num_filter": 24}, "depthwise"),
        ((1, 18, 7, 9), {"num_group": 6, "num_filter": 24}, "direct"),
    ],
    ids=["strided", "dilated", "3-D", "first layer", "narrow groups", "other groups"],
)
def test_other_convolutions_and_their_gradients(shape, attributes, kernel, outlier, threads):
    defaults = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 48}
    symbol = S.Convolution(S.var("data"), name="conv", **defaults | attributes)
    values, head = drawn(symbol, shape)
    head += np.sign(head) / 4  # so that a product with the outlier is huge too
    values["conv_weight"] += np.sign(values["conv_weight"]) / 16
    for channel, row, column in [(-1, 4, 4), (2, 1, -2), (0, -1, 0)]:  # no sum gets two
        values["data"][0, channel, ..., row, column].flat[0] = outlier
    with mx.kernels.prefer("numpy"):
        wanted, _ = results(symbol, values, head, "float64")
    with forced(threads, 4):
        found, executor = results(symbol, values, head, "float32")
    assert ("native", kernel) in kernels_of(executor)
    assert_each_is_close(found, wanted)


@pytest.mark.parametrize("tile", [2, 4])
@pytest.mark.parametrize("outlier", OUTLIERS[:4])
def test_winograd_with_batch_norm_a_residual_and_an_activation(outlier, tile):
    symbol = S.relu(S.BatchNorm(same_3x3(), fix_gamma=False) + S.var("residual"))
    values, _ = drawn(symbol, SHAPE)
    values["data"][1, 7, 4:9, 3] = outlier if np.isfinite(outlier) else 0
    values["data"][0, 7, 5, 3] = outlier
    with mx.kernels.prefer("numpy"):
        wanted, _ = results(symbol, values, None, "float64")
    with forced(2, tile):
        assert_each_is_close(results(symbol, values, None, "float32")[0], wanted)


@pytest.mark.parametrize("library", ["native", "onednn"])
@pytest.mark.parametrize("activation", [S.relu, lambda x: S.clip(x, 0, 6)], ids=["relu", "clip"])
@pytest.mark.parametrize(("rank", "groups"), [(1, 1), (2, 1), (2, 2), (2, 16), (3, 1)])
def test_a_fused_activation_keeps_nan(rank, groups, activation, library):
    window = {"kernel": (3,) * rank, "num_filter": 16, "num_group": groups}
    symbol = activation(S.Convolution(S.var("data"), **window))
    values, _ = drawn(symbol, (1, 16, *(6,) * rank))
    values["data"].flat[0] = np.nan
    with mx.kernels.prefer("numpy"):
        wanted, _ = results(symbol, values, None, "float64")
    with mx.kernels.prefer(library):
        assert_each_is_close(results(symbol, values, None, "float32")[0], wanted)
    assert np.isnan(wanted["output"]).any()
