"""The fused layers, against stacks of cells with the same parameters."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import addback as mx
from addback.gluon import contrib, nn, rnn


def normal(*shape):
    return mx.nd.array(np.random.default_rng(shape).normal(size=shape))


def initialized(block):
    mx.random.seed(0)
    block.initialize(mx.init.Uniform(0.6))
    return block


def with_gradients(block, x, run):
    x.attach_grad()
    with mx.autograd.record():
        y = run()
    y.backward(normal(*y.shape))
    gradients = [p.grad() for _, p in sorted(block.collect_params().items())]
    return [each.asnumpy() for each in (y, x.grad, *gradients)]


@pytest.mark.parametrize("hybridized", [False, True])
@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(("kind", "layout"), [("RNN", "TNC"), ("GRU", "NTC"), ("LSTM", "NTC")])
def test_a_layer_agrees_with_its_cells(kind, layout, bidirectional, hybridized):
    options = {"layout": layout, "bidirectional": bidirectional, "i2h_bias_initializer": "uniform"}
    layer = initialized(getattr(rnn, kind)(3, 2, use_sequence_length=True, **options))
    layer.hybridize(hybridized)
    x, lengths = normal(3, 3, 2), mx.nd.array([3, 1, 2])
    fused = with_gradients(layer, x, lambda: layer(x, None, lengths))
    cells = layer._unfuse()
    stepped = with_gradients(cells, x, lambda: cells.unroll(3, x, None, layout, True, lengths)[0])
    for found, expected in zip(fused, stepped, strict=True):
        assert_allclose(found, expected, 1e-4, 1e-5)


def test_a_projection_agrees_with_its_cell():
    layer = initialized(rnn.LSTM(4, projection_size=2, prefix="a_"))
    x, cell = normal(3, 2, 5), contrib.rnn.LSTMPCell(4, 2, prefix="a_l0_")
    y, states = layer(x, layer.begin_state(2))
    for name, parameter in cell.params.items():
        parameter.set_data(layer.params[name].data())
    expected, last = cell.unroll(3, x, layout="TNC", merge_outputs=True)
    for found, wanted in zip([y, *(state[0] for state in states)], [expected, *last], strict=True):
        assert_allclose(found.asnumpy(), wanted.asnumpy(), 1e-4, 1e-6)


def test_the_memory_is_clipped():
    layer = initialized(rnn.LSTM(4, state_clip_min=-0.01, state_clip_max=0.02))
    memory = layer(normal(3, 8, 5), layer.begin_state(8))[1][1].asnumpy()
    assert_allclose([memory.min(), memory.max()], [-0.01, 0.02])


def test_an_eager_layer_follows_its_weights_and_its_dropout():
    layer, x = initialized(rnn.RNN(2, 2, input_size=2)), mx.nd.ones((1, 50, 2))
    layer(x)
    for name, parameter in layer.params.items():
        parameter.data()[:] = "i2h_weight" in name
    assert set(layer(x).asnumpy().flat) == {4}
    for rate, values in ((0, {4}), (0.5, {0, 4, 8})):
        layer._dropout = rate
        with mx.autograd.train_mode():
            assert set(layer(x).asnumpy().flat) == values


def test_a_hybridized_layer_is_called_with_and_without_states():
    layer, x = initialized(rnn.GRU(3)), normal(4, 2, 5)
    layer.hybridize()
    alone, (y, (state,)), again = layer(x), layer(x, mx.nd.zeros((1, 2, 3))), layer(x)
    for found, wanted in ((alone, y), (again, y), (state[0], y[-1])):
        assert_allclose(found.asnumpy(), wanted.asnumpy(), 1e-6)


def test_names_are_those_of_published_files():
    layer = rnn.LSTM(3, 11, bidirectional=True, dropout=0.5, prefix="a_")
    paths = {path: x.name for path, x in layer._collect_params_with_prefix("net").items()}
    assert paths["net._unfused.10.r_cell.h2h_bias"] == "a_r10_h2h_bias"
    assert list(rnn.GRU(3)._collect_params_with_prefix()) == [
        f"_unfused.0.{role}" for role in ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias")
    ]
    assert repr(layer) == "LSTM(None -> 3, TNC, num_layers=11, dropout=0.5, bidirectional)"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_network_is_exported_and_copied(tmp_path, dtype):
    net, x = nn.HybridSequential(), normal(4, 2, 5).astype(dtype)
    net.add(rnn.LSTM(3, bidirectional=True), rnn.GRU(2))
    net.cast(dtype)
    expected = initialized(net)(x).asnumpy()
    copies = [copy.deepcopy(net), pickle.loads(pickle.dumps(net))]
    net.hybridize()
    assert {step.op for step in net.plan(x).steps}.isdisjoint({"_rnn_param_concat"})
    net.export(tmp_path / "m")
    files = tmp_path / "m-symbol.json", "data", tmp_path / "m-0000.params"
    for other in (net, *copies, mx.gluon.SymbolBlock.imports(*files)):
        assert_allclose(other(x).asnumpy(), expected, 1e-5, 1e-6)


def test_calls_that_do_not_fit_are_refused():
    layer, x = initialized(rnn.LSTM(3)), normal(4, 2, 5)
    with pytest.raises(ValueError, match=r"expected \[\(1, 2, 3\), \(1, 2, 3\)\]"):
        layer(x, layer.begin_state(4))
    with pytest.raises(ValueError, match="takes the layout TNC"):
        layer(x[0])
    with pytest.raises(ValueError, match="cannot take sequence_length"):
        layer(x, None, mx.nd.ones(2))
    with pytest.raises(ValueError, match="needs sequence_length"):
        rnn.GRU(3, use_sequence_length=True)(x)
