"""Calls on which one of oneDNN's kernels is wrong, so that another must be chosen."""

import numpy as np
import pytest
from support.native import forced

import addback as mx


@pytest.mark.parametrize("threads", [2, 3])
@pytest.mark.parametrize("shape", [(3, 3, 48), (1, 3, 12, 12), (3, 3, 12, 12)])
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_the_gradients_of_a_strided_1x1_kernel_on_few_channels(name, shape, threads):
    rank, rng = len(shape) - 2, np.random.default_rng(0)
    window = {"kernel": (1,) * rank, "stride": (3,) * rank}
    window |= {"adj": (2,) * rank} if name == "Deconvolution" else {}
    symbol = getattr(mx.sym, name)(mx.sym.var("data"), num_filter=3, no_bias=False, **window)
    arg_shapes, [output], _ = symbol.infer_shape(data=shape)
    head, *args = (mx.nd.array(rng.integers(-3, 4, x)) for x in (output, *arg_shapes))

    def gradients(library):
        with forced(threads), mx.kernels.prefer(library):
            executor = symbol.bind(mx.cpu(), args, [x.zeros_like() for x in args])
        executor.forward(is_train=True)
        executor.backward(head)
        return [grad.asnumpy() for grad in executor.grad_arrays]

    expected = gradients("numpy")
    for _ in range(5):  # the threads race
        np.testing.assert_equal(gradients("onednn"), expected)
