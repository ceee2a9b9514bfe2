"""The gradients that are not derivatives, which finite differences cannot check."""

import pytest

import addback as mx

nd = mx.nd


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (nd.contrib.round_ste, [[1, 2]]),
        (nd.contrib.sign_ste, [[1, 2]]),
        (lambda x: nd.contrib.gradientmultiplier(x, scalar=-0.5), [[-0.5, -1]]),
        # The averages become 1/4 and 1/2, and the first is on target.
        (lambda x: nd.IdentityAttachKLSparseReg(x, nd.array([0, 0.25]), 0.25, 2, 0.5), [[1, 4]]),
    ],
)
def test_gradient(function, expected):
    x = nd.array([[0.5, 0.75]])
    x.attach_grad()
    with mx.autograd.record():
        y = function(x)
    y.backward(nd.array([[1, 2]]))
    assert x.grad.asnumpy().tolist() == expected
