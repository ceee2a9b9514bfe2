"""What MXNet accepts without effect."""

import numpy as np
import pytest

import addback as mx


def test_an_operator_without_attributes_takes_and_keeps_any():
    assert mx.nd.zeros_like(mx.nd.ones(2), dtype="int64").dtype == np.float32
    with mx.AttrScope(group="4"):
        net = mx.sym.LinearRegressionOutput(mx.sym.relu(mx.sym.var("x"), name="r"), name="loss")
    attrs = mx.sym.load_json(net.tojson()).attr_dict()
    assert attrs["r"] == attrs["loss"] == {"group": "4"}


def test_an_input_or_a_misspelt_attribute_is_not_ignored():
    with pytest.raises(mx.MXNetError, match="'rhs'"):
        mx.sym.elemwise_add(lhs=mx.sym.var("x"), rhs=3)
    with pytest.raises(mx.MXNetError, match="'axes'"):
        mx.nd.sum(mx.nd.ones(2), axes=0)


def test_none_is_an_empty_tuple():
    x = mx.nd.ones((2, 3))
    assert mx.nd.tile(x, reps="None").shape == mx.nd.Dropout(x, axes="None").shape == (2, 3)
