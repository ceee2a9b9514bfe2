"""In NumPy mode, Gluon gives `mx.np` arrays with the numbers that it gives outside that mode."""

import copy
from contextlib import contextmanager

import numpy
import pytest

import addback as mx
from addback import autograd, gluon, np
from addback.gluon import loss, nn, rnn
from addback.gluon.data.vision import transforms


@contextmanager
def numpy_mode():
    with mx.np_shape(), mx.util.np_array():
        yield


def drawn(*shape):
    return numpy.random.default_rng(shape).uniform(0.1, 1, shape).astype("float32")


def flat(result):
    return [x for y in result for x in flat(y)] if isinstance(result, list | tuple) else [result]


def assert_alike(found, expected):
    for x, y in zip(flat(found), flat(expected), strict=True):
        assert type(x) is np.ndarray
        assert (x.shape or (1,)) == y.shape
        numpy.testing.assert_allclose(x.asnumpy(), y.asnumpy(), rtol=1e-4, atol=1e-5)


class Around(gluon.HybridBlock):
    """Its child gets symbols, and no states."""

    def __init__(self, inner, **unrolling):
        super().__init__()
        self.inner, self._unrolling = inner, unrolling

    def hybrid_forward(self, F, x):
        if isinstance(self.inner, rnn.RecurrentCell):
            return self.inner.unroll(3, x, **self._unrolling)
        return self.inner(x)


def stacked_cells():
    stack = rnn.HybridSequentialRNNCell()
    stack.add(rnn.GRUCell(4))
    stack.add(rnn.ResidualCell(rnn.RNNCell(4)))
    stack.add(rnn.DropoutCell(0))
    return stack


IMAGE, SEQUENCE, PAIR = [(2, 4, 5, 5)], [(2, 3, 4)], [(3, 4), (3, 4)]
BLOCKS = {
    "dense": (lambda: nn.Dense(3, "relu"), IMAGE),
    "conv": (lambda: nn.Conv2D(2, 3), IMAGE),
    "deconv": (lambda: nn.Conv2DTranspose(2, 3), IMAGE),
    "embedding": (lambda: nn.Embedding(2, 3), SEQUENCE),
    "shuffle": (lambda: gluon.contrib.nn.PixelShuffle2D(2), IMAGE),
    "deformable": (lambda: gluon.contrib.cnn.ModulatedDeformableConvolution(2, (3, 3)), IMAGE),
    "lstm": (lambda: rnn.LSTM(3, 2, "NTC", bidirectional=True), SEQUENCE),
    "gru inside": (lambda: Around(rnn.GRU(3)), SEQUENCE),
    "cells": (lambda: Around(stacked_cells(), merge_outputs=True), SEQUENCE),
    "both ways": (lambda: Around(rnn.BidirectionalCell(rnn.LSTMCell(2), rnn.GRUCell(2))), SEQUENCE),
    "projected": (lambda: Around(gluon.contrib.rnn.LSTMPCell(4, 2)), SEQUENCE),
    "conv cell": (lambda: Around(gluon.contrib.rnn.Conv1DGRUCell((2, 5), 2, 3, 3)), [(2, 3, 2, 5)]),
    "softmax": (loss.SoftmaxCELoss, [(3, 4), (3,)]),
    "poisson": (lambda: loss.PoissonNLLLoss(compute_full=True), PAIR),
    "cosine": (loss.CosineEmbeddingLoss, [*PAIR, (3,)]),
    "ctc": (loss.CTCLoss, [(2, 5, 3), (2, 2)]),
    "vectors": (loss.L2Loss, [(3,), (3,)]),
}
for name in "BatchNorm LayerNorm InstanceNorm GroupNorm PReLU Swish MaxPool2D Flatten".split():  # noqa: SIM905
    BLOCKS[name] = getattr(nn, name), IMAGE
for name in ("L1", "Huber", "SigmoidBCE", "Logistic", "Hinge", "KLDiv", "SDML"):
    BLOCKS[name] = getattr(loss, f"{name}Loss"), PAIR


def outputs_and_gradients(name, convert, hybrid):
    make, shapes = BLOCKS[name]
    block, inputs = make(), [convert(drawn(i + 1, *shape)[i]) for i, shape in enumerate(shapes)]
    mx.random.seed(0)
    block.initialize()
    block.hybridize(hybrid)
    inputs[0].attach_grad()
    with autograd.record():
        outputs = flat(block(*inputs))
    autograd.backward(outputs)
    trained = [x for x in block.collect_params().values() if x.grad_req != "null"]
    return outputs, inputs[0].grad, [(x.data(), x.grad()) for x in trained]


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("name", BLOCKS)
def test_built_in_blocks(name, hybrid):
    expected = outputs_and_gradients(name, mx.nd.array, hybrid)
    with numpy_mode():
        assert_alike(outputs_and_gradients(name, np.array, hybrid), expected)


class Scaled(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(2)
        self.scale = self.params.get("scale", shape=(), init=mx.init.Constant(3))

    def hybrid_forward(self, F, x, scale):
        return F.np.sum(self.dense(x) * scale), x > 0.5


def test_scalars_and_booleans_pass_through_a_graph_and_its_files(tmp_path):
    with numpy_mode():
        block, x = Scaled(), np.array(drawn(3, 4))
        assert block.dense.weight.shape == (2, -1)
        block.initialize()
        expected = block(x)
        block.hybridize()
        traced = block(x)
        block.export(tmp_path / "net")
        files = tmp_path / "net-symbol.json", "data", tmp_path / "net-0000.params"
        imported = gluon.SymbolBlock.imports(*files)
        block.save_parameters(tmp_path / "own.params")
        loaded = Scaled()
        loaded.load_parameters(tmp_path / "own.params")
        around = Around(imported)
        around.hybridize()
        for total, mask in (traced, imported(x), around(x), loaded(x), copy.deepcopy(block)(x)):
            assert (type(total), total.shape, mask.dtype) == (np.ndarray, (), bool)
            assert total.item() == pytest.approx(expected[0].item(), rel=1e-5)
            assert mask.tolist() == expected[1].tolist()
        assert type(loaded.scale.data()) is np.ndarray


@pytest.mark.parametrize("product", ["dot", "matmul"])
@pytest.mark.parametrize("unknown", [0, -1])
def test_a_product_decides_the_shapes_of_its_weights(product, unknown):
    @mx.util.use_np
    class Twice(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.a = self.params.get("a", shape=(unknown, 3), allow_deferred_init=True)
            self.b = self.params.get("b", shape=(unknown,), allow_deferred_init=True)

        def hybrid_forward(self, F, x, a, b):
            multiply = getattr(F.np, product)
            return multiply(F.npx.relu(multiply(x, a)), b)

    block = Twice()
    block.initialize()
    assert block(np.ones((2, 4, 5))).shape == (2, 4)
    assert (block.a.shape, block.b.shape) == ((5, 3), (3,))


def test_a_graph_has_numpy_shapes_outside_the_mode_too():
    block = nn.HybridLambda(lambda F, x: F.np.sum(F.sum(x, axis=0)) + F.max(x))
    block.hybridize()
    x = np.array([[1, 2], [3, 4]])
    x.attach_grad()
    with autograd.record():
        y = block(x)
    y.backward()
    assert (y.shape, y.item(), x.grad.tolist()) == ((), 14, [[1, 1], [1, 2]])


def test_parameters_keep_their_kind():
    class Own(mx.init.Initializer):
        def _init_weight(self, name, arr):
            arr[:] = np.ones(arr.shape) * (type(arr) is np.ndarray)

    contexts = [mx.cpu(0), mx.cpu(1)]
    with numpy_mode():
        parameter = gluon.Parameter("weight", shape=(2,))
        parameter.initialize(Own(), contexts)
    parameter.cast("float64")
    parameter.reset_ctx(mx.cpu(2))
    assert type(parameter.data()) is type(parameter.grad()) is np.ndarray
    assert parameter.data().tolist() == [1, 1]
    assert parameter.grad() is parameter.grad()


def trained_weights(optimizer, convert, dtype="float32", contexts=1, sparse=False, **options):
    mx.random.seed(0)
    places, net = [mx.cpu(i) for i in range(contexts)], nn.Sequential()
    net.add(nn.Embedding(2, 3, sparse_grad=sparse), nn.Dense(2))
    net.initialize(ctx=places)
    net.cast(dtype)
    trainer = gluon.Trainer(net.collect_params(), optimizer, options)
    for _ in range(2):
        with autograd.record():
            losses = [net(x) ** 2 for x in gluon.utils.split_and_load(convert(drawn(4, 2)), places)]
        autograd.backward(losses)
        gluon.utils.clip_global_norm([net[1].weight.grad(places[0])], 1e-3)
        trainer.step(1)
    return [net[1].weight.data(places[0]), net(convert(drawn(4, 2)))]


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        *((name, {}) for name in "adam adadelta adamax nadam lamb lars dcasgd ftrl".split()),  # noqa: SIM905
        ("sgd", {"dtype": "float16", "multi_precision": True, "momentum": 0.9}),
        ("sgd", {"contexts": 2}),
        ("sgd", {"sparse": True}),
    ],
)
def test_training(optimizer, options):
    expected = trained_weights(optimizer, mx.nd.array, **options)
    with numpy_mode():
        assert_alike(trained_weights(optimizer, np.array, **options), expected)


@pytest.mark.parametrize("name", ["acc", "f1", "mse", "ce", "loss", "pcc"])
def test_metrics(name):
    found = []
    for convert in (mx.nd.array, np.array):
        metric = mx.metric.create(name)
        metric.update([convert([0, 1, 1, 0])], [convert(drawn(4, 1 if name == "mse" else 2))])
        found.append(metric.get())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "options", [{}, {"num_workers": 1}, {"num_workers": 1, "thread_pool": True}]
)
def test_a_loader_follows_the_mode_of_each_loop(options):
    samples = gluon.data.ArrayDataset(mx.nd.ones((2, 3)), [4, 5])
    loader = gluon.data.DataLoader(
        samples.transform(lambda *x: (*x, mx.is_np_array())), 2, **options
    )
    for is_on in (False, True, False):
        with mx.np_shape(is_on), mx.util.np_array(is_on):
            [batch] = loader
        assert [type(x) is np.ndarray for x in batch] == [is_on] * 3
        assert [x.asnumpy().tolist() for x in batch[1:]] == [[4, 5], [is_on] * 2]


def test_images():
    pixels = (drawn(8, 9, 3) * 255).astype("uint8")
    encoded = mx.recordio.unpack(mx.recordio.pack_img((0, 0, 0, 0), pixels, 1, ".png"))[1]
    geometry = transforms.Resize(7), transforms.CenterCrop(5)
    steps = [*geometry, transforms.ToTensor(), transforms.Normalize(0.5, 2), transforms.Rotate(30)]

    def results():
        image = mx.image.imdecode(encoded)
        normalized = mx.image.color_normalize(image, mx.nd.array([1, 2, 3]), 2)
        return image, normalized, transforms.Compose(steps)(image)

    expected = results()
    with numpy_mode():
        assert_alike(results(), expected)


def test_own_gradients_get_and_give_numpy_arrays():
    seen = []

    class Doubling(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            seen.extend(in_data + out_data)
            self.assign(out_data[0], req[0], np.add(in_data[0], in_data[0]))

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            seen.extend(out_grad + in_grad)
            self.assign(in_grad[0], req[0], out_grad[0] * 2)

    @mx.operator.register("doubling_in_numpy_mode")
    class Description(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Doubling()

    class Tripling(autograd.Function):
        def forward(self, x):
            return x * 3

        def backward(self, head):
            seen.append(head)
            return head * 3

    with numpy_mode():
        x = np.array([1, 2])
        x.attach_grad()
        with autograd.record():
            y = Tripling()(mx.nd.Custom(x, op_type="doubling_in_numpy_mode"))
        [gradient] = autograd.grad(y, [x])
    assert [type(each) for each in (*seen, y, gradient)] == [np.ndarray] * 7
    assert (y.tolist(), gradient.tolist()) == ([6, 12], [6, 6])


@pytest.mark.parametrize("hybrid", [False, True])
def test_loops_and_branches(hybrid):
    def computed(F, x):
        sums, total = F.contrib.foreach(lambda row, s: (F.np.sum(row), s + row.sum()), x, x.min())
        _, [power] = F.contrib.while_loop(
            lambda n: n < total, lambda n: ([], [n * 2]), [x.min()], 9
        )
        return sums.sum(), F.contrib.cond(power > 10, lambda: power, lambda: -power).sum()

    with numpy_mode():
        block = nn.HybridLambda(computed)
        block.hybridize(hybrid)
        results = block(np.array([[1, 2], [3, 4]]))
    assert [(type(y), y.tolist()) for y in results] == [(np.ndarray, 10), (np.ndarray, 16)]


@pytest.mark.parametrize("hybridized", [False, True])
def test_outputs_of_both_kinds_are_refused(hybridized):
    @mx.util.use_np
    class Mixed(mx.gluon.HybridBlock):
        def hybrid_forward(self, F, x):
            return x + x, x.as_nd_ndarray() * 2

    block = Mixed()
    block.hybridize(hybridized)
    with pytest.raises(TypeError, match=r"both mx\.np and classic"):
        block(mx.np.ones(2))
