"""Results that a kernel can get far less exactly than float32 allows."""

import numpy as np
import pytest

import addback as mx

nd = mx.nd
pytestmark = pytest.mark.parametrize("library", ["native", "onednn"])


def test_softrelu_keeps_its_small_results(library):
    values = np.arange(-80, 0, 0.25)
    with mx.kernels.prefer(library):
        found = nd.Activation(nd.array(values), act_type="softrelu").asnumpy()
    np.testing.assert_allclose(found, np.log1p(np.exp(values)), rtol=1e-5)


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_batch_norm_sums_many_values_well(axis, library):
    values = np.random.default_rng(0).integers(-8, 9, (4000, 3, 4, 4)) / 4
    size, others = values.shape[axis], tuple({0, 1, 2, 3} - {axis})
    data, beta = nd.array(values), nd.zeros(size)
    beta.attach_grad()
    with mx.kernels.prefer(library):
        with mx.autograd.record():
            operands = data, nd.ones(size), beta, nd.zeros(size), nd.ones(size)
            found = nd.BatchNorm(*operands, axis=axis, eps=0)
        found.backward(nd.full(values.shape, 0.1))
    expected = (values - values.mean(others, keepdims=True)) / values.std(others, keepdims=True)
    np.testing.assert_allclose(found.asnumpy(), expected, atol=1e-5)
    np.testing.assert_allclose(beta.grad.asnumpy(), 0.1 * values.size / size, rtol=1e-5)
