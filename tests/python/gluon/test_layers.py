"""`gluon.nn` and the layers of `gluon.contrib`: their values, names, shapes and refusals."""

import copy
import importlib
import math
import pickle

import numpy as np
import pytest

import addback as mx
from addback.gluon import nn
from addback.gluon.contrib import cnn
from addback.gluon.contrib import nn as more


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def filled(layer, x):
    """Its parameters by their attributes, set to values that no default has."""
    layer.initialize()
    layer(mx.nd.array(x))
    for seed, parameter in enumerate(layer.collect_params().values(), 1):
        parameter.set_data(abs(normal(*parameter.shape, seed=seed)) + 0.5)
    return {key: parameter.data().asnumpy() for key, parameter in layer._reg_params.items()}


def check(layer, x, expected):
    for is_hybridized in (False, True):
        layer.hybridize(is_hybridized)
        found = layer(mx.nd.array(x)).asnumpy()
        assert found.shape == expected.shape
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def standardized(x, axis):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


FORMULAS = [
    (nn.Activation("tanh"), np.tanh),
    (nn.LeakyReLU(0.1), lambda x: np.maximum(x, 0.1 * x)),
    (nn.PReLU(in_channels=4), lambda x, alpha: np.where(x > 0, x, alpha[:, None] * x)),
    (nn.ELU(2), lambda x: elu(x, 2)),
    (nn.SELU(), lambda x: 1.050701 * elu(x, 1.673263)),
    (nn.GELU(), lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2),
    (nn.Swish(2), lambda x: x / (1 + np.exp(-2 * x))),
    (nn.Flatten(), lambda x: x.reshape(2, 24)),
    (nn.Dropout(0.5), lambda x: x),
    (nn.Dropout(0), lambda x: x),
    (more.Identity(), lambda x: x),
    (nn.Lambda("abs"), abs),
    (nn.Lambda(lambda x: x + 1), lambda x: x + 1),
    (nn.HybridLambda("square"), np.square),
    (nn.HybridLambda(lambda F, x: F.exp(x)), np.exp),
    (nn.Dense(3), lambda x, weight, bias: x.reshape(2, 24) @ weight.T + bias),
    (nn.Dense(3, "relu", False, False), lambda x, weight: np.maximum(x @ weight.T, 0)),
    (nn.LayerNorm(), lambda x, gamma, beta: standardized(x, 2) * gamma + beta),
    (nn.InstanceNorm(), lambda x, gamma, beta: standardized(x, 2) * gamma[:, None] + beta[:, None]),
    (nn.InstanceNorm(axis=-1), lambda x, gamma, beta: standardized(x, 1) * gamma + beta),
    (
        nn.GroupNorm(2),
        lambda x, gamma, beta: (
            standardized(x.reshape(2, 2, 12), 2) * gamma[:, None] + beta[:, None]
        ).reshape(x.shape),
    ),
    (
        nn.BatchNormReLU(axis=2, epsilon=0.1, scale=False),
        lambda x, gamma, beta, running_mean, running_var: np.maximum(
            (x - running_mean) / np.sqrt(running_var + 0.1) + beta, 0
        ),
    ),
    (nn.MaxPool1D(4, ceil_mode=True), lambda x: np.dstack([x[..., :4].max(2), x[..., 4:].max(2)])),
    (nn.MaxPool1D(layout="NWC"), lambda x: x.reshape(2, 2, 2, 6).max(2)),
    (
        nn.AvgPool1D(4, padding=1, count_include_pad=False),
        lambda x: x.reshape(2, 4, 2, 3).mean(3),
    ),
]


@pytest.mark.parametrize(("layer", "formula"), FORMULAS, ids=[x.name for x, _ in FORMULAS])
def test_a_layer_computes_its_formula(layer, formula):
    x = normal(2, 4, 6)
    check(layer, x, formula(x, **filled(layer, x)))


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("suffix", ["", "Transpose"])
def test_a_convolution_hands_each_argument_to_its_operator(rank, suffix):
    extra = {"output_padding": 1} if suffix else {}
    sizes = {"strides": 2, "padding": 1, "dilation": 3, **extra}
    layer = getattr(nn, f"Conv{rank}D{suffix}")(6, 2, groups=2, activation="softsign", **sizes)
    x = normal(2, 4, *[5] * rank)
    arrays = map(mx.nd.array, (x, *filled(layer, x).values()))
    attrs = {"kernel": 2, "stride": 2, "pad": 1, "dilate": 3} | ({"adj": 1} if suffix else {})
    attrs = {key: (size,) * rank for key, size in attrs.items()}
    convolve = mx.nd.Deconvolution if suffix else mx.nd.Convolution
    y = convolve(*arrays, num_filter=6, num_group=2, no_bias=False, **attrs)
    assert layer.weight.shape == ((4, 3) if suffix else (6, 2)) + (2,) * rank
    check(layer, x, (y / (1 + abs(y))).asnumpy())


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize(("kind", "reduce"), [("Max", np.max), ("Avg", np.mean)])
def test_pools_reduce_windows_or_whole_channels(rank, kind, reduce):
    x = normal(2, 3, *[4] * rank)
    windows = reduce(x.reshape(2, 3, *[2, 2] * rank), axis=tuple(range(3, 2 + 2 * rank, 2)))
    check(getattr(nn, f"{kind}Pool{rank}D")(), x, windows)
    whole = reduce(x, axis=tuple(range(2, 2 + rank)), keepdims=True)
    check(getattr(nn, f"Global{kind}Pool{rank}D")(), x, whole)


def test_reflection_takes_one_size_or_eight():
    x = normal(1, 2, 4, 4)
    check(nn.ReflectionPad2D(2), x, np.pad(x, [(0, 0), (0, 0), (2, 2), (2, 2)], "reflect"))
    widths = [(0, 0), (0, 0), (1, 0), (2, 3)]
    check(nn.ReflectionPad2D(sum(widths, ())), x, np.pad(x, widths, "reflect"))


@pytest.mark.parametrize("factors", [(3,), (2, 3), (2, 3, 4)])
def test_a_pixel_shuffle_interleaves_channels(factors):
    x = normal(2, 2 * math.prod(factors), *[3, 2, 4][: len(factors)])
    expected = np.empty((2, 2, *np.multiply(x.shape[2:], factors)))
    for channel, (kept, *starts) in enumerate(np.ndindex(2, *factors)):
        places = [slice(start, None, step) for start, step in zip(starts, factors)]
        expected[:, kept, *places] = x[:, channel]
    check(getattr(more, f"PixelShuffle{len(factors)}D")(factors), x, expected)


@pytest.mark.parametrize("kind", [cnn.DeformableConvolution, cnn.ModulatedDeformableConvolution])
def test_a_deformable_convolution_starts_as_a_plain_one_and_follows_its_offsets(kind):
    layer, x = kind(3, 1, num_deformable_group=2, use_bias=False), normal(1, 4, 5, 5)
    layer.initialize(mx.init.Normal(1))
    layer(mx.nd.array(x))
    y = np.einsum("oi,nihw->nohw", layer.deformable_conv_weight.data().asnumpy()[..., 0, 0], x)
    check(layer, x, y)
    layer.offset_bias.data()[0:4:2] = 1
    check(layer, x, np.pad(y[:, :, 1:], [(0, 0), (0, 0), (0, 1), (0, 0)]))


@pytest.mark.parametrize("kind", [nn.BatchNorm, more.SyncBatchNorm])
def test_batch_norm_trains_on_the_batch_and_keeps_running_statistics(kind):
    layer, x = kind(momentum=0.75, center=False), normal(8, 3, 2, 2)
    layer.initialize()
    with mx.autograd.record():
        y = layer(mx.nd.array(x))
    np.testing.assert_allclose(y.asnumpy(), standardized(x, (0, 2, 3)), atol=1e-5)
    np.testing.assert_allclose(layer.running_mean.data().asnumpy(), x.mean((0, 2, 3)) / 4, 1e-4)
    layer.collect_params().setattr("grad_req", "add")
    assert [x.grad_req for x in layer.params.values()] == ["add", "null", "null", "null"]
    layer.cast("float16")
    assert layer(mx.nd.array(x, dtype="float16")).dtype == np.float16
    assert layer.gamma.data().dtype == np.float32


def test_sync_batch_norm_says_that_contexts_keep_their_own_statistics():
    layer = more.SyncBatchNorm(3, num_devices=2)
    layer.initialize(ctx=[mx.cpu(0), mx.cpu(1)])
    with pytest.warns(UserWarning, match="several contexts"):
        layer(mx.nd.ones((2, 3)))


def test_dropout_shares_its_fate_along_axes():
    mx.random.seed(0)
    with mx.autograd.train_mode():
        y = nn.Dropout(0.5, axes=(1,))(mx.nd.ones((40, 3))).asnumpy()
    assert set(map(tuple, y)) == {(0, 0, 0), (2, 2, 2)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "make", [lambda: nn.Embedding(9, 2, sparse_grad=True), lambda: more.SparseEmbedding(9, 2)]
)
def test_an_embedding_has_a_gradient_for_the_rows_that_it_read(make, dtype):
    layer = make()
    layer.initialize(mx.init.One())
    layer.cast(dtype)
    with mx.autograd.record():
        y = layer(mx.nd.array([7, 2, 7]))
    y.backward()
    assert (y.dtype, y.asnumpy().tolist()) == (np.dtype(dtype), [[1, 1]] * 3)
    assert layer.weight.grad().indices.asnumpy().tolist() == [2, 7]
    assert layer.weight.grad().data.asnumpy().tolist() == [[1, 1], [2, 2]]


def small_network():
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Conv2D(4, 3, padding=1, activation="relu", use_bias=False), nn.BatchNorm())
        net.add(nn.MaxPool2D(), nn.HybridLambda("tanh"), nn.Dense(2))
    return net


def test_names_are_those_of_saved_files():
    net = small_network()
    statistics = [f"batchnorm0_{x}" for x in ("gamma", "beta", "running_mean", "running_var")]
    names = ["conv0_weight", *statistics, "dense0_weight", "dense0_bias"]
    assert list(net.collect_params()) == [f"net_{x}" for x in names]
    outputs = net(mx.sym.var("data")).get_internals().list_outputs()
    nodes = ["conv0_fwd", "conv0_relu_fwd", "batchnorm0_fwd", "pool0_fwd"]
    nodes += ["hybridlambda0_tanh0", "dense0_fwd"]
    assert [x for x in outputs if x.endswith("output")] == [f"net_{x}_output" for x in nodes]


def test_a_network_prints_its_layers():
    net = small_network()
    assert repr(net[::4]).splitlines() == [
        "HybridSequential(",
        "  (0): Conv2D(None -> 4, kernel_size=(3, 3), stride=(1, 1), padding=(1, 1), bias=False, "
        "Activation(relu))",
        "  (1): Dense(None -> 2, linear)",
        ")",
    ]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_network_computes_the_same(clone):
    net, x = small_network(), normal(2, 3, 4, 4)
    filled(net, x)
    check(clone(net), x, net(mx.nd.array(x)).asnumpy())


@pytest.mark.parametrize("kind", [nn.Sequential, nn.HybridSequential])
def test_a_sequence_is_a_list_whose_slices_share_its_blocks(kind):
    net, layers = kind(), [nn.Dense(n) for n in (1, 2, 3)]
    net.add(*layers)
    assert (len(net), list(net), net[-1]) == (3, layers, layers[2])
    assert (type(net[1:]), net[1:].prefix, list(net[1:])) == (kind, net.prefix, layers[1:])


def test_a_sequential_of_hybrid_blocks_suggests_the_hybrid_one():
    net = nn.Sequential()
    net.add(nn.Flatten())
    with pytest.warns(UserWarning, match="HybridSequential"):
        net.hybridize()
    assert net[0]._active


@pytest.mark.filterwarnings("ignore:the children")
@pytest.mark.parametrize("kind", [more.Concurrent, more.HybridConcurrent])
def test_branches_and_their_slices_join_along_their_axis(kind):
    net, x = kind(axis=0), normal(2, 3)
    net.add(more.Identity(), nn.Activation("tanh"), nn.HybridLambda("abs"))
    check(net, x, np.vstack([x, np.tanh(x), abs(x)]))
    check(net[1:], x, np.vstack([np.tanh(x), abs(x)]))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nn.Conv2D(4, (3, 3, 3)), "kernel_size"),
        (lambda: nn.Conv2D(4, 3, layout="NCW"), "layout"),
        (lambda: nn.Conv2D(4, 3, groups=3), "groups=3"),
        (lambda: nn.Conv1DTranspose(4, 3, output_padding=(1, 1)), "output_padding"),
        (lambda: nn.AvgPool3D((2, 2)), "pool_size"),
        (lambda: nn.ReflectionPad2D((1, 1)), "padding"),
        (lambda: nn.LeakyReLU(-1), "alpha"),
        (lambda: nn.HybridLambda("nothing"), "nothing"),
        (lambda: nn.Lambda(3), "function"),
        (lambda: more.PixelShuffle2D((1, 2, 3)), "factor"),
    ],
)
def test_a_bad_argument_is_refused_by_name(make, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        make()


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("nn.activations", "Activation Swish"),
        ("nn.basic_layers", "Dense HybridSequential LayerNorm _BatchNorm"),
        ("nn.conv_layers", "Conv2D GlobalAvgPool2D MaxPool1D _Conv _Pooling"),
        ("contrib.nn.basic_layers", "HybridConcurrent"),
        ("contrib.cnn.conv_layers", "DeformableConvolution"),
    ],
)
def test_the_files_that_libraries_import_from_hold_their_classes(path, names):
    module = importlib.import_module(f"addback.gluon.{path}")
    assert all(issubclass(getattr(module, name), nn.Block) for name in names.split())


def test_a_window_as_large_as_its_image_avoids_the_sweep_of_every_tap():
    layer, x = nn.Conv2D(2, 16), mx.nd.ones((1, 3, 16, 16))
    weight = filled(layer, x.asnumpy())["weight"]
    layer.hybridize()
    x.attach_grad()
    with mx.autograd.record():
        steps = [row for row in str(layer.plan(x)).splitlines() if "backward_data" in row]
        y = layer(x)
    y.backward()
    assert steps
    assert not any("direct" in step for step in steps)
    np.testing.assert_allclose(x.grad.asnumpy()[0], weight.sum(0), rtol=1e-5)
    transposed, pixel = nn.Conv2DTranspose(3, 16, use_bias=False), np.ones((1, 2, 1, 1))
    check(transposed, pixel, filled(transposed, pixel)["weight"].sum(0, keepdims=True))
