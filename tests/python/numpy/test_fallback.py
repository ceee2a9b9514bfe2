"""What NumPy computes for `mx.np`, and NumPy's own functions on `mx.np` arrays."""

import numpy as onp
import pytest
from support.numpy_mode import assert_same

import addback as mx
from addback import np

VALUES = onp.random.default_rng(0).uniform(1, 2, (3, 4)).astype("float32")


def tracked():
    x = np.array(VALUES)
    x.attach_grad()
    return x


@pytest.mark.parametrize(
    "compute",
    [
        lambda np, x: np.cov(x),
        lambda np, x: np.nanmax(x),
        lambda np, x: np.modf(x)[0],
        lambda np, x: np.select([x > 1.5], [x], default=x[0, 0]),
        lambda np, x: np.apply_along_axis(lambda row: row * x[0], 1, x),
        lambda _, x: onp.add.reduce(x),
        lambda _, x: onp.sum(x, where=VALUES > 1.5),
        lambda _, x: onp.logaddexp(VALUES, x),
    ],
)
def test_numpy_computes_unless_a_gradient_would_be_lost(compute):
    x = tracked()
    assert_same(compute(np, x), compute(onp, VALUES))
    with mx.autograd.record():
        assert type(compute(np, x.detach())) is np.ndarray
        with pytest.raises(mx.MXNetError, match="has no gradient"):
            compute(np, x)


def test_a_callback_cannot_lose_a_gradient():
    x = tracked()
    with mx.autograd.record(), pytest.raises(mx.MXNetError, match="has no gradient"):
        np.apply_along_axis(lambda row: x[0] * row, 1, np.ones((2, 4)))


def test_positions_and_truths_need_no_gradient():
    x = tracked()
    with mx.autograd.record():
        assert np.allclose(x, x)
        assert_same(np.argwhere(x > 1.5), onp.argwhere(VALUES > 1.5))
        assert_same(np.nanargmax(x), VALUES.argmax())


def test_symbols_and_complex_results_are_refused_by_name():
    with pytest.raises(TypeError, match="cov takes no symbols"):
        mx.sym.np.cov(mx.sym.var("x").as_np_ndarray())
    with pytest.raises(TypeError, match="roots gives complex"):
        np.roots(np.array([1, 0, 1]))


def test_out():
    x, out, host = tracked(), np.zeros(4), onp.ones((3, 4))
    assert np.nanmax(x, axis=0, out=out) is out
    assert_same(out, VALUES.max(0))
    host += x
    with mx.autograd.record(), pytest.raises(mx.MXNetError, match="has no gradient"):
        host += x
    onp.testing.assert_array_equal(host, VALUES.astype(float) + 1)


def test_numpy_cannot_write_behind_autograd():
    x = np.zeros(2)
    with pytest.raises(ValueError, match="read-only"):
        onp.copyto(x, 1)
    with pytest.raises(TypeError, match="cannot change"):
        onp.add.at(x, [0], 1)
    assert x.tolist() == [0, 0]


def test_numpys_functions_keep_gradients_and_dtypes():
    x = tracked()
    with mx.autograd.record():
        y = onp.sum(onp.float64(2) * onp.transpose(VALUES * onp.exp(x)), axis=0)
    y.backward()
    assert (type(y), y.dtype) == (np.ndarray, "float32")
    assert_same(x.grad, 2 * VALUES * onp.exp(VALUES))
