import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback.ops.lowering.cache import CALLS


@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("layout", ["default", "nChw8c", "row_sparse"])
def test_the_gradients_of_runs_meet_in_any_destination(layout, req):
    x, ones = mx.nd.zeros((3, 8, 2, 2)), mx.nd.ones((3, 8, 2, 2))
    grad = ones.tostype(layout) if layout == "row_sparse" else ones.to_layout(layout)
    mx.autograd.mark_variables([x], [grad], req)
    with mx.autograd.record():
        y = (2 * x[1]).sum() + x[1:].sum() + x[2, 3].sum()
    y.backward()
    expected = np.full(x.shape, float(req == "add"))
    expected[1] += 2
    expected[1:] += 1
    expected[2, 3] += 1
    assert_array_equal(grad.asnumpy(), expected)


def test_backward_through_rows_lowers_no_call_for_each():
    x = mx.nd.ones((50, 4))
    x.attach_grad()
    with mx.autograd.record():
        y = sum(row.sum() for row in x)
    CALLS.clear()
    y.backward()
    assert len(CALLS) < 10
    assert_array_equal(x.grad.asnumpy(), 1)
