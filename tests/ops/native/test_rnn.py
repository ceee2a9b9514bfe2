import numpy as np
import pytest
from support.native import forced
from support.plans import plan_faults

import addback as mx

from ...executor.networks import assert_agree, head_gradients, snapshot


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh"])
@pytest.mark.parametrize("library", ["native", "onednn"])
def test_a_kernel_agrees_with_the_reference_after_each_change(library, mode, bidirectional):
    settings = {"state_size": 19, "num_layers": 3, "state_outputs": True, "name": "rnn"}
    net = mx.sym.RNN(mx.sym.var("data"), mode=mode, bidirectional=bidirectional, **settings)
    with mx.kernels.prefer(library):
        fast = net.simple_bind(mx.cpu(), grad_req="null", data=(5, 3, 11))
    with mx.kernels.prefer("numpy"):
        reference = net.bind(mx.cpu(), fast.arg_dict)
    fast_libraries, libraries = ({s.library for s in e.plan().steps} for e in (fast, reference))
    assert "numpy" in libraries - fast_libraries
    assert library in fast_libraries
    rng = np.random.default_rng(0)
    for _ in range(2):
        for array in fast.arg_arrays:
            array[:] = rng.uniform(-0.4, 0.4, array.shape)
        for got, want in zip(fast.forward(), reference.forward(), strict=True):
            np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), atol=1e-5)


@pytest.mark.parametrize("threads", [1, 3, 32])
@pytest.mark.parametrize("is_train", [True, False])
@pytest.mark.parametrize(
    ("mode", "data", "size"),
    [
        ("lstm", (3, 2, 5), 530),
        ("projected", (3, 5, 6), 37),
        ("gru", (4, 61, 7), 21),
        ("rnn_relu", (1, 3, 9), 8),
        ("rnn_tanh", (9, 1, 4), 35),
    ],
)
def test_native_gradients_agree_with_the_reference(mode, data, size, is_train, threads):
    settings = {"state_size": size, "num_layers": 2, "state_outputs": True, "p": 0.25}
    settings |= {"mode": "lstm", "projection_size": 19} if mode == "projected" else {"mode": mode}
    net = mx.sym.RNN(mx.sym.var("data"), bidirectional=size < 100, **settings)
    found = []
    for library in ("native", "numpy"):
        with forced(threads), mx.kernels.prefer(library):
            executor = net.simple_bind(mx.cpu(), grad_req="add", data=data)
            assert plan_faults(executor.plan(), executor) == []
            assert {
                step.library for step in executor.plan().steps if step.op.startswith("RNN")
            } == {library}
            rng = np.random.default_rng(0)
            for array in (*executor.arg_arrays, *executor.grad_arrays):
                array[:] = rng.standard_normal(array.shape, "float32") / size**0.5
            mx.random.seed(0)
            executor.forward(is_train)
            executor.backward(head_gradients(executor))
        found.append(snapshot(executor))
    assert_agree(*found)
