import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes
from support.numpy_mode import check

import addback as mx


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "max", "min"])
@settings(max_examples=12)
@given(array_shapes(min_dims=0, max_dims=3, max_side=3), st.booleans(), st.data())
def test_reductions_are_numpys(name, shape, keepdims, data):
    axis = data.draw(st.none() | valid_tuple_axes(len(shape)))
    x = np.asarray(np.random.default_rng(0).uniform(0.5, 2, shape))

    def compute(np, x, **out):
        return getattr(np, name)(x, axis=axis, keepdims=keepdims, **out)

    check(compute, x, dtype="float64", takes_out=True)


@pytest.mark.parametrize("name", ["all", "any", "argmax", "argmin", "cumsum"])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_truth_positions_and_running_sums_are_numpys(name, axis):
    x = np.array([[0, 2.5, 1], [3, 0.5, -1]])
    for values in (x, x > 0, x.astype("int32")):
        check(lambda np, x, **out: getattr(x, name)(axis, **out), values, takes_out=True)


def test_bytes_are_summed_without_overflow():
    check(lambda np, x: x.sum(), np.full(3, 200, "uint8"), dtype="int64")
    check(lambda np, x: x.mean(), np.full(3, 200, "uint8"), dtype="float32")


def test_keepdims_may_stand_where_mxnet_has_it():
    x = mx.np.ones((2, 3))
    found = [mx.np.sum(x, 1, None, True), mx.np.max(x, 1, True), mx.np.all(x, 1, True)]
    assert [y.shape for y in found] == [(2, 1)] * 3
