import numpy as np
import pytest

import addback as mx


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh"])
def test_onednn_agrees_with_the_reference_after_each_change(mode, bidirectional):
    settings = {"state_size": 19, "num_layers": 3, "state_outputs": True, "name": "rnn"}
    net = mx.sym.RNN(mx.sym.var("data"), mode=mode, bidirectional=bidirectional, **settings)
    fast = net.simple_bind(mx.cpu(), grad_req="null", data=(5, 3, 11))
    with mx.kernels.prefer("numpy"):
        reference = net.bind(mx.cpu(), fast.arg_dict)
    fast_libraries, libraries = ({s.library for s in e.plan().steps} for e in (fast, reference))
    assert "numpy" in libraries - fast_libraries
    rng = np.random.default_rng(0)
    for _ in range(2):
        for array in fast.arg_arrays:
            array[:] = rng.uniform(-0.4, 0.4, array.shape)
        for got, want in zip(fast.forward(), reference.forward(), strict=True):
            np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), atol=1e-5)
