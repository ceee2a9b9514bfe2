"""Cells and their modifiers. The plain cells' numbers are checked beside the fused layers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.gluon import contrib, nn, rnn


def normal(*shape):
    return mx.nd.array(np.random.default_rng(shape).normal(size=shape))


def initialized(block):
    mx.random.seed(0)
    block.initialize(mx.init.Uniform(0.6))
    return block


def stack(*cells):
    result = rnn.HybridSequentialRNNCell()
    for cell in cells:
        result.add(cell)
    return result


class Unrolled(nn.HybridBlock):
    def __init__(self, cell, run):
        super().__init__()
        self.cell, self.run = cell, run

    def hybrid_forward(self, F, *inputs):
        return self.run(self.cell, *inputs)


CELLS = {
    "plain": lambda: rnn.RNNCell(2, nn.LeakyReLU(0.1)),
    "stack": lambda: stack(rnn.LSTMCell(2), rnn.DropoutCell(0.5), rnn.GRUCell(3)),
    "residual": lambda: rnn.ResidualCell(rnn.BidirectionalCell(rnn.GRUCell(1), rnn.LSTMCell(1))),
    "zoneout": lambda: rnn.ZoneoutCell(stack(rnn.GRUCell(2)), 0.5, 0.5),
    "variational": lambda: contrib.rnn.VariationalDropoutCell(rnn.GRUCell(2), 0.5, 0, 0.5),
    "dropout": lambda: rnn.DropoutCell(0.5),
}


@pytest.mark.parametrize("kind", CELLS)
def test_a_padded_batch_gives_what_each_sample_does_alone(kind):
    net = Unrolled(CELLS[kind](), lambda cell, x, n: cell.unroll(3, x, valid_length=n))
    initialized(net).hybridize()
    x, lengths = normal(2, 3, 2), [1, 3]
    outputs, states = net(x, mx.nd.array(lengths))
    for i, length in enumerate(lengths):
        alone, last = net.cell.unroll(length, x[i : i + 1, :length], merge_outputs=True)
        padded = np.pad(alone[0].asnumpy(), [(0, 3 - length), (0, 0)])
        assert_allclose(outputs[i].asnumpy(), padded, 1e-5, 1e-6)
        for found, wanted in zip(states, last, strict=True):
            assert_allclose(found[i].asnumpy(), wanted[0].asnumpy(), 1e-5, 1e-6)


@pytest.mark.parametrize("hybridized", [False, True])
def test_start_states_have_the_dtype_of_the_cell(hybridized):
    net = Unrolled(rnn.LSTMCell(2), lambda cell, x: cell.unroll(2, x, merge_outputs=True)[0])
    net.cast("float64")
    initialized(net).hybridize(hybridized)
    assert net(normal(1, 2, 3).astype("float64")).dtype == np.float64


def test_nodes_are_named_by_their_step():
    outputs, states = rnn.LSTMCell(2, prefix="a_").unroll(2, mx.sym.var("x"))
    assert [x.name for x in (*outputs, states[1])] == ["a_t0_out", "a_t1_out", "a_t1_state"]
    inner = outputs[0].get_internals().list_outputs()
    assert {"a_begin_state_1_output", "a_t0_plus0_output", "a_t0_f_output"} <= set(inner)


@pytest.mark.parametrize("hybridized", [False, True])
def test_zoneout_keeps_the_previous_output(hybridized):
    base = initialized(rnn.RNNCell(40, input_size=1))
    cell = rnn.ZoneoutCell(base, zoneout_outputs=0.5)
    cell.hybridize(hybridized)
    x = normal(1, 2, 1)
    new = cell.unroll(2, x)[0][1].asnumpy()
    with mx.autograd.train_mode():
        first, second = (y.asnumpy() for y in cell.unroll(2, x)[0])
    kept = ~np.isclose(second, new)
    assert_array_equal(second[kept], first[kept])
    assert second[kept].any()


@pytest.mark.parametrize("drop_states", [0, 0.5])
def test_variational_dropout_has_one_mask_for_a_sequence(drop_states):
    cell = contrib.rnn.VariationalDropoutCell(rnn.GRUCell(40), 0.5, drop_states, 0.5)
    initialized(cell).hybridize()
    with mx.autograd.train_mode():
        one, two = (cell.unroll(3, normal(1, 3, 20), merge_outputs=True)[0][0] for _ in range(2))
    dropped = one.asnumpy() == 0
    assert dropped.any() and (dropped == dropped[0]).all()
    assert not np.array_equal(dropped, two.asnumpy() == 0)


@pytest.mark.parametrize("hybridized", [False, True])
@pytest.mark.parametrize("lengths", [[4, 4], [1, 3]])
def test_a_loop_agrees_with_unrolling(hybridized, lengths):
    def looped(cell, x, states, n):
        return contrib.rnn.dynamic_unroll(cell, x, states, layout="NTC", valid_length=n)

    net, x = initialized(Unrolled(rnn.LSTMCell(3), looped)), normal(2, 4, 5)
    net.hybridize(hybridized)
    first, n = [normal(2, 3), normal(2, 3) / 2], mx.nd.array(lengths)
    results = []
    for run in (
        lambda: net(x, first, n if min(lengths) < 4 else None),
        lambda: net.cell.unroll(4, x, first, "NTC", True, n),
    ):
        with mx.autograd.record():
            outputs, states = run()
        mx.autograd.backward([outputs, *states])
        results.append([y.asnumpy() for y in (outputs, *states, net.cell.h2h_weight.grad())])
    for found, wanted in zip(*results, strict=True):
        assert_allclose(found, wanted, 1e-4, 1e-6)


@pytest.mark.parametrize("kind", ["RNN", "LSTM", "GRU"])
@pytest.mark.parametrize(("axes", "layout"), [(1, "NWC"), (2, "NCHW"), (3, "NCDHW")])
def test_a_convolution_of_one_position_is_a_product(kind, axes, layout):
    shape = (*[1] * axes, 2) if layout[-1] == "C" else (2, *[1] * axes)
    make = getattr(contrib.rnn, f"Conv{axes}D{kind}Cell")
    cell = initialized(make(shape, 3, 1, 1, conv_layout=layout))
    dense, x = getattr(rnn, f"{kind}Cell")(3), normal(2, 3, 2)
    for source, target in zip(cell.params.values(), dense.params.values(), strict=True):
        target.set_data(source.data().asnumpy().squeeze())
    found = cell.unroll(3, x.reshape(2, 3, *shape), merge_outputs=True)[0].reshape(2, 3, 3)
    assert_allclose(found.asnumpy(), dense.unroll(3, x, None, "NTC", True)[0].asnumpy(), 1e-4, 1e-6)


def test_a_convolutional_state_has_the_size_of_the_convolved_input():
    cell = contrib.rnn.Conv2DLSTMCell((0, 7, 9), 4, (3, 2), 3, (1, 0), 2, h2h_dilate=(1, 2))
    outputs, states = initialized(cell).unroll(2, normal(1, 2, 3, 7, 9))
    assert {x.shape for x in (*outputs, *states)} == {(1, 4, 5, 7)}
    assert cell.state_info(1)[0]["shape"] == (1, 4, 5, 7)
    assert repr(cell) == "Conv2DLSTMCell(3 -> 16, tanh, NCHW)"


def test_misuse_is_refused():
    base, both = rnn.GRUCell(2), rnn.BidirectionalCell(rnn.GRUCell(1), rnn.GRUCell(1))
    rnn.ResidualCell(base)
    refusals = {
        "wrapped in a modifier": base.begin_state,
        "needs single steps": lambda: rnn.ZoneoutCell(stack(both)),
        "has 3 steps in layout 'NTC', but length is 2": lambda: both.unroll(2, normal(2, 3, 1)),
        "has 2 states, got 1": lambda: both.unroll(3, normal(2, 3, 1), [normal(2, 1)]),
        "only odd sizes": lambda: contrib.rnn.Conv1DGRUCell((1, 5), 2, 3, 2),
    }
    for message, use in refusals.items():
        with pytest.raises(AssertionError, match=message):
            use()
