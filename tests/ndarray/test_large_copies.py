"""Large arrays go to and from NumPy by kernels, and large head gradients are not copied."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx

VALUES = np.arange(2 * 3 * 256 * 257, dtype="float32").reshape(2, 3, 256, 257)


@pytest.mark.parametrize("layout", ["default", "nhwc", "nChw8c"])
@pytest.mark.parametrize("dtype", ["float32", "float64", ">f4", "uint32"])
def test_there_and_back(layout, dtype):
    source, x = VALUES.astype(dtype), mx.nd.empty(VALUES.shape).to_layout(layout)
    source.flags.writeable = False
    x[:] = source
    found = x.asnumpy()
    x[:] = source[::-1]
    assert found.flags.c_contiguous and found.flags.writeable
    assert_array_equal(found, VALUES, strict=True)
    assert_array_equal(x.asnumpy(), VALUES[::-1])


def test_a_source_that_overlaps_its_target():
    x = mx.nd.array(VALUES.ravel())
    target = x[1:]
    target[:] = np.from_dlpack(x)[:-1]
    assert_array_equal(target.asnumpy(), VALUES.ravel()[:-1])


def test_a_head_gradient_may_be_an_array_that_backward_writes():
    a, b = mx.sym.var("a"), mx.sym.var("b")
    executor = (a * 2 + b * 3).simple_bind(mx.cpu(), a=VALUES.shape, b=VALUES.shape)
    for head in (mx.nd.empty(VALUES.shape), *executor.grad_arrays):
        head[:] = VALUES
        executor.forward(is_train=True)
        executor.backward(head)
        assert_array_equal([x.asnumpy() for x in executor.grad_arrays], [VALUES * 2, VALUES * 3])
