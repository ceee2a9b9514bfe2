import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx


@pytest.mark.parametrize("library", ["native", "onednn", "numpy"])
@pytest.mark.parametrize("trained", [None, "data", "conv_weight", "norm_gamma", "norm_beta"])
def test_statistics_move_only_where_a_gradient_passes(trained, library):
    rng = np.random.default_rng(0)
    conv = mx.sym.Convolution(mx.sym.var("data"), kernel=(1, 1), num_filter=8, name="conv")
    norm = mx.sym.relu(mx.sym.BatchNorm(conv, fix_gamma=False, momentum=0.75, name="norm"))
    net = mx.sym.FullyConnected(norm, num_hidden=2, name="head")
    requests = {name: "write" for name in ("head_weight", trained) if name}
    with mx.kernels.prefer(library):
        exe = net.simple_bind(mx.cpu(), grad_req=requests, data=(4, 3, 5, 5))
    start = {}
    for name, array in {**exe.arg_dict, **exe.aux_dict}.items():
        array[:] = start[name] = rng.uniform(0.5, 2, array.shape).astype(np.float32)
    exe.forward(is_train=True)
    exe.backward(mx.nd.ones((4, 2)))

    x = start["data"].transpose(0, 2, 3, 1) @ start["conv_weight"][..., 0, 0].T + start["conv_bias"]
    mean, var = x.mean((0, 1, 2)), x.var((0, 1, 2))
    for name, batch in [("norm_moving_mean", mean), ("norm_moving_var", var)]:
        if trained:
            assert_allclose(exe.aux_dict[name].asnumpy(), 0.75 * start[name] + batch / 4, rtol=1e-5)
        else:
            assert_array_equal(exe.aux_dict[name].asnumpy(), start[name])
    # Frozen or not, training normalizes by the batch.
    y = (x - mean) / np.sqrt(var + 1e-3) * start["norm_gamma"] + start["norm_beta"]
    features = np.maximum(y, 0).transpose(0, 3, 1, 2).reshape(4, -1)
    assert_allclose(exe.grad_dict["head_weight"].asnumpy()[0], features.sum(0), atol=1e-4)
