"""LayerNorm's own kernel, which takes only calls that are too large for a Case."""

import numpy as np
import pytest

import addback as mx

LAYER = mx.sym.LayerNorm(mx.sym.var("data"), name="norm")
pytestmark = pytest.mark.parametrize("shape", [(2, 1031), (259, 11)])


def results_on(library, inputs):
    *arrays, head = map(mx.nd.array, inputs)
    grads = [mx.nd.zeros_like(x) for x in arrays]
    with mx.kernels.prefer(library):
        executor = LAYER.bind(mx.cpu(), arrays, grads)
        (output,) = executor.forward(is_train=True)
        executor.backward(head)
        assert library in {step.library for step in executor.plan().steps if step.kind == "kernel"}
    return [x.asnumpy() for x in (output, *grads)]


def test_it_honours_every_request(shape):
    mx.testing.check_write_requests(LAYER, {"data": shape})


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("operand", range(4))
def test_what_is_not_finite_gives_the_reference_result(operand, value, shape):
    rng = np.random.default_rng(0)
    inputs = [rng.standard_normal(each) for each in (shape, shape[1], shape[1], shape)]
    inputs[operand].flat[-1] = value
    for found, wanted in zip(results_on("native", inputs), results_on("numpy", inputs)):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=2e-5)
