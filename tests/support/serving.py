"""A small network whose inference packs and folds weights, for tests that share them."""

import numpy as np
from numpy.testing import assert_allclose

import addback as mx

SHAPE = (2, 16, 12, 12)


class Model:
    def __init__(self):
        net = mx.sym.Convolution(mx.sym.var("data"), num_filter=16, kernel=(3, 3), pad=(1, 1))
        net = mx.sym.relu(mx.sym.BatchNorm(net, fix_gamma=False))
        self.symbol = mx.sym.FullyConnected(net, num_hidden=8)
        args, _, states = self.symbol.infer_shape(data=SHAPE)
        names = self.symbol.list_arguments() + self.symbol.list_auxiliary_states()
        rng = np.random.default_rng(0)
        self.weights = {
            name: mx.nd.array(rng.uniform(0.5 if name.endswith("var") else -0.3, 0.7, shape))
            for name, shape in zip(names, args + states)
            if name != "data"
        }

    def bind(self):
        arrays = {"data": mx.nd.zeros(SHAPE), **self.weights}
        return self.symbol.bind(mx.cpu(), arrays, grad_req="null", aux_states=arrays)

    def request(self, seed):
        """An input, and its output on the NumPy reference."""
        data = np.random.default_rng(seed).uniform(-1, 1, SHAPE).astype("float32")
        with mx.kernels.prefer("numpy"):
            return data, self.bind().forward(data=data)[0].asnumpy()


def serve(executor, request):
    data, expected = request
    found = executor.forward(data=data)[0].asnumpy()
    assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())
