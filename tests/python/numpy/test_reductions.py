import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes
from support.numpy_mode import check


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "max", "min"])
@settings(max_examples=12)
@given(array_shapes(min_dims=0, max_dims=3, max_side=3), st.booleans(), st.data())
def test_reductions_are_numpys(name, shape, keepdims, data):
    axis = data.draw(st.none() | valid_tuple_axes(len(shape)))
    x = np.asarray(np.random.default_rng(0).uniform(0.5, 2, shape))

    def compute(np, x, **out):
        return getattr(np, name)(x, axis=axis, keepdims=keepdims, **out)

    check(compute, x, dtype="float64", takes_out=True)
