import numpy as np
import pytest

import addback as mx
from addback.core import settings

S = mx.sym


def dense(data=None, width=3, name="fc"):
    return S.FullyConnected(S.var("x") if data is None else data, num_hidden=width, name=name)


def test_parameters_and_states_follow_from_the_data():
    net = S.BatchNorm(dense(), name="bn")
    expected = [(2, 5), (3, 5), (3,), (3,), (3,)], [(2, 3)], [(3,), (3,)]
    assert net.infer_shape(x=(2, 5)) == expected
    assert net.infer_shape((2, 5)) == expected


def test_unknown_shapes_warn_or_raise_with_their_names():
    with pytest.warns(UserWarning, match="'x', 'fc_weight'"):
        assert dense().infer_shape() == (None, None, None)
    with pytest.raises(mx.MXNetError, match="'x', 'fc_weight'"):
        dense().simple_bind(mx.cpu())


def test_partial_inference_keeps_the_sizes_that_are_known():
    assert dense().infer_shape_partial() == ([(), (), ()], [()], [])
    assert dense().infer_shape_partial(x=(0, 5)) == ([(0, 5), (3, 5), (3,)], [(0, 3)], [])
    with settings.changed(np_shape=True):
        assert dense().infer_shape_partial(x=(-1, 5))[1] == [(-1, 3)]
        assert dense().infer_shape(x=(0, 5))[1] == [(0, 3)]


def test_declared_shapes_are_completed_checked_and_overridden():
    def net(shape):
        weight = S.var("w", shape=shape)
        return S.FullyConnected(S.var("x", shape=(2, 5)), weight, num_hidden=3, no_bias=True)

    assert net((3, 0)).infer_shape()[0] == [(2, 5), (3, 5)]
    assert net((3, 0)).infer_shape(x=(4, 7))[0] == [(4, 7), (3, 7)]
    with pytest.raises(mx.MXNetError, match=r"FullyConnected '\w+': weight has shape"):
        net((4, 0)).infer_shape()


def test_shapes_flow_backwards_to_variables_and_begin_states():
    assert (S.relu(S.var("a") * 2) + S.var("b")).infer_shape(b=(2, 3))[0] == [(2, 3), (2, 3)]
    state = S.zeros((0, 8))
    step = S.Group([dense() + dense(state, name="h"), state])
    arguments, outputs, _ = step.infer_shape(x=(4, 5))
    assert outputs == [(4, 3), (4, 8)]
    assert arguments[step.list_arguments().index("h_weight")] == (3, 8)


def test_variables_of_one_name_are_one():
    net = S.Group([S.transpose(S.var("fc_weight")), dense()])
    assert net.list_arguments() == ["fc_weight", "x", "fc_bias"]
    assert net.infer_shape(x=(2, 5))[1] == [(5, 3), (2, 3)]


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ({"x": (2, 5), "fc_bias": (4,)}, "FullyConnected 'fc': bias"),
        ({"typo": (2, 5)}, "typo"),
        ({"x": (2, -5)}, "variable 'x'.*negative"),
        ({"x": (2.5, 5)}, "'x'.*tuple of int"),
    ],
)
def test_bad_shapes_are_refused(shapes, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        dense().infer_shape(**shapes)


def test_dtypes_flow_both_ways_but_not_through_a_cast():
    a, b, half, single = S.var("a"), S.var("b"), np.float16, np.float32
    assert S.BatchNorm(a).infer_type(a=half) == ([half, single, single], [half], [single, single])
    assert (S.relu(a) + b).infer_type(b=half)[0] == [half, half]
    assert (a.astype(half) + b).infer_type_partial(b=half)[0] == [None, half]
    assert (a.astype(half) + b).infer_type(a=single)[0] == [single, half]
    assert dense(S.var("x", dtype="float64")).infer_type()[1] == [np.float64]
    with pytest.warns(UserWarning, match="'x'"):
        assert dense().infer_type() == (None, None, None)
    with pytest.raises(mx.MXNetError, match="rhs has dtype float32"):
        (a + b).infer_type(a=half, b=single)


def test_an_unknown_size_follows_through_reshape():
    """As in an exported Gluon RNN whose input size was not given."""
    shapes = {"i2h": (16, 0), "h2h": (16, 4), "i2h_bias": (16,), "h2h_bias": (16,)}
    flat = [S.var(name, shape=shape).reshape((-1,)) for name, shape in shapes.items()]
    weights = S._internal._rnn_param_concat(*flat, dim=0)
    net = S.RNN(S.var("x"), weights, state_size=4, num_layers=1, mode="lstm")
    assert net.infer_shape(x=(5, 2, 3))[0][1] == (16, 3)


def test_a_label_beside_known_data_has_the_default_dtype():
    loss = mx.sym.SoftmaxOutput(mx.sym.cast(mx.sym.var("x"), dtype="float64"))
    assert loss.infer_type_partial() == ([None, np.float32], [np.float64], [])
