import numpy as np
import pytest

import addback as mx


def drawn(net, **shapes):
    rng = np.random.default_rng(0)
    named = zip(net.list_arguments(), net.infer_shape(**shapes)[0])
    return {name: mx.nd.array(rng.uniform(-1, 1, shape)) for name, shape in named}


def run(net, args):
    return net.eval(**args)[0].asnumpy()


def unrolled(cell, length=3, **kwargs):
    return cell.unroll(length, mx.sym.var("data"), merge_outputs=True, **kwargs)[0]


@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh", "rnn_relu"])
@pytest.mark.parametrize("bidirectional, layout", [(False, "NTC"), (True, "NTC"), (True, "TNC")])
def test_single_cells_compute_what_the_operator_does(mode, bidirectional, layout, tmp_path):
    fused = mx.rnn.FusedRNNCell(4, 2, mode, bidirectional, dropout=0.5)
    stack = fused.unfuse()
    whole, stepped = (unrolled(cell, layout=layout) for cell in (fused, stack))
    args = drawn(whole, data=(2, 3, 5) if layout == "NTC" else (3, 2, 5))
    mx.rnn.do_rnn_checkpoint(fused, tmp_path / "net")(0, whole, args, {})
    converted = mx.rnn.load_rnn_checkpoint([stack], tmp_path / "net", 1)[1]
    np.testing.assert_allclose(run(stepped, converted), run(whole, args), rtol=1e-5, atol=1e-5)
    back = fused.pack_weights(stack.unpack_weights(converted))
    assert {n: x.asnumpy().tolist() for n, x in back.items()} == {
        n: x.asnumpy().tolist() for n, x in args.items()
    }


@pytest.mark.parametrize("kind", ["RNN", "LSTM", "GRU"])
def test_a_convolution_of_one_pixel_is_a_dense_cell(kind):
    point = {"h2h_kernel": (1, 1), "i2h_kernel": (1, 1), "i2h_pad": (0, 0), "activation": "tanh"}
    cell = getattr(mx.rnn, f"Conv{kind}Cell")((2, 5, 1, 1), 4, prefix="c_", **point)
    conv = unrolled(cell)
    dense = unrolled(getattr(mx.rnn, f"{kind}Cell")(4, prefix="c_"))
    args = drawn(conv, data=(2, 3, 5, 1, 1))
    flat = {n: x.reshape(x.shape[:-2]) if x.ndim > 1 else x for n, x in args.items()}
    np.testing.assert_allclose(run(conv, args)[..., 0, 0], run(dense, flat), atol=1e-6)


def test_names():
    outputs, states = mx.rnn.LSTMCell(4).unroll(2, mx.sym.var("data"))
    assert [x.name for x in outputs + states] == [
        "lstm_t0_out",
        "lstm_t1_out",
        "lstm_t1_out",
        "lstm_t1_state",
    ]
    states = mx.rnn.GRUCell(4).begin_state(mx.sym.Variable)
    assert states[0].list_arguments() == ["gru_begin_state_0"]


def test_residual_adds_the_input():
    plain, residual = unrolled(mx.rnn.GRUCell(5)), unrolled(mx.rnn.ResidualCell(mx.rnn.GRUCell(5)))
    args = drawn(plain, data=(2, 3, 5))
    expected = run(plain, args) + args["data"].asnumpy()
    np.testing.assert_allclose(run(residual, args), expected, atol=1e-6)


def test_zoneout_keeps_outputs_only_in_training():
    mx.random.seed(0)
    plain = unrolled(mx.rnn.RNNCell(50))
    args = drawn(plain, data=(4, 3, 5))
    net = unrolled(mx.rnn.ZoneoutCell(mx.rnn.RNNCell(50), zoneout_outputs=0.25))
    np.testing.assert_allclose(run(net, args), run(plain, args), atol=1e-6)
    outputs = net.bind(mx.cpu(), args).forward(is_train=True)[0].asnumpy()
    assert 0.15 < (outputs[:, 0] == 0).mean() < 0.35


def test_refusals():
    with pytest.raises(mx.MXNetError, match="1 steps, but length is 2"):
        mx.rnn.RNNCell(2).unroll(2, [mx.sym.var("x")])
    with pytest.raises(KeyError, match="lack 'gru_i2h_weight'"):
        mx.rnn.GRUCell(2).unpack_weights({})
    with pytest.raises(AssertionError, match="single steps"):
        mx.rnn.ZoneoutCell(mx.rnn.FusedRNNCell(2))
