"""What the generic properties miss: accuracy, ties, empty arrays, bad input and namespaces."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.ops.definitions.shared.positions import sum_rows
from addback.ops.python_operators import FLUENT_METHODS
from addback.ops.registry import REGISTRY

nd = mx.nd
NAN, INF = math.nan, math.inf


def doubles(values):
    return nd.array(values, dtype="float64")


@pytest.mark.parametrize(
    ("name", "function", "floor"),
    [("erf", math.erf, 0), ("gamma", math.gamma, 0), ("gammaln", math.lgamma, 2e-14)],
)
def test_special_functions_have_float64_accuracy(name, function, floor):
    x = np.concatenate([np.random.default_rng(0).normal(0, s, 300) for s in (1e-6, 2, 40)])
    assert_allclose(getattr(nd, name)(doubles(x)).asnumpy(), list(map(function, x)), 2e-14, floor)


def test_erfinv_is_accurate_in_its_tail():
    tails = 2.0 ** -np.arange(1, 54)
    assert_allclose(list(map(math.erfc, nd.erfinv(doubles(1 - tails)).asnumpy())), tails, 1e-13)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("erf", [0, -1, 1, NAN]),
        ("erfinv", [0, NAN, NAN, NAN]),
        ("gamma", [INF, NAN, INF, NAN]),
        ("gammaln", [INF, INF, INF, NAN]),
        ("rint", [0, -INF, INF, NAN]),
        ("round", [0, -INF, INF, NAN]),
        ("isnan", [0, 0, 0, 1]),
        ("isinf", [0, 1, 1, 0]),
        ("isfinite", [1, 0, 0, 0]),
    ],
)
def test_values_that_are_not_finite(name, expected):
    function = getattr(nd.contrib if name.startswith("is") else nd, name)
    assert_array_equal(function(nd.array([0, -INF, INF, NAN])).asnumpy(), expected)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize("k", [1, 5, 40])
def test_topk_keeps_the_order_of_equal_elements(k, ascending, dtype):
    x = np.random.default_rng(0).integers(0, 12, (6, 40))
    found = nd.topk(nd.array(x, dtype=dtype), k=k, is_ascend=ascending).asnumpy()
    assert_array_equal(found, np.argsort(x if ascending else -x, kind="stable")[:, :k])


def test_nan_is_ordered_as_the_largest_value():
    x = nd.array([1, NAN, INF, 0])
    assert_array_equal(x.argsort(is_ascend=False).asnumpy(), [1, 2, 0, 3])
    assert_array_equal(x.sort(is_ascend=False).asnumpy(), [NAN, INF, 1, 0])
    assert x.topk(is_ascend=True).asscalar() == 3


def test_rows_of_one_index_are_summed():
    rng = np.random.default_rng(0)
    rows, index, expected = rng.normal(size=(99, 2)), rng.integers(0, 5, 99), np.zeros((7, 2))
    np.add.at(expected, index, rows)
    assert_allclose(sum_rows(rows, index, 7), expected)


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        (nd.erf, (0, 3)),
        (nd.gamma, (0, 3)),
        (nd.sort, (0, 3)),
        (lambda x: x.sort(axis=0), (0, 3)),
        (lambda x: x.topk(k=2, ret_typ="value"), (0, 2)),
        (lambda x: x.prod(axis=0), (3,)),
        (lambda x: x.norm(axis=1), (0,)),
        (lambda x: x.tile((2, 2)), (0, 6)),
        (nd.diag, (0,)),
        (lambda x: nd.take(nd.ones((2, 4)) + x.sum(), x), (0, 3, 4)),
        (lambda x: x.pick(nd.zeros((0,))), (0,)),
        (lambda x: nd.stack(x, x), (2, 0, 3)),
        (lambda x: x.repeat(2, 1), (0, 6)),
    ],
)
def test_empty_arrays_pass_both_ways(call, shape):
    with mx.util.np_shape():
        x = nd.zeros((0, 3))
        x.attach_grad()
        with mx.autograd.record():
            y = call(x)
        y.backward()
        assert (y.shape, x.grad.shape) == (shape, (0, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.take(nd.array([-1]), mode="raise"), "index -1 is out of range"),
        (lambda x: x.take(nd.array([NAN])), "index nan"),
        (lambda x: x.take(nd.array([INF]), mode="wrap"), "index inf"),
        (lambda x: nd.gather_nd(x, nd.array([[0], [3]])), "index 3 is out of range"),
        (lambda x: nd.unravel_index(x * 6, shape=(2, 3)), "index 6 is out of range"),
        (lambda x: x.pick(nd.zeros(3)), "index has shape"),
        (lambda x: x.topk(k=4), "k is 4"),
        (lambda x: x.tile(100).argsort(dtype="uint8"), "cannot hold the index 299"),
        (lambda x: x.norm(ord=3), "ord is 3"),
        (lambda x: x.pad("reflect", (2, 0, 0, 0)), "too small"),
        (lambda x: x.slice_like(x.T), "cannot cut"),
        (lambda x: x.reshape_like(x[0]), "numbers of elements differ"),
        (lambda x: x.split_v2(2, axis=1), "no 2 equal parts"),
        (lambda x: x.split_v2((2, 1), axis=1), "do not ascend"),
        (lambda x: nd.where(x[0], x, x), "condition has shape"),
        (lambda x: nd.batch_dot(x[None], x[None]), "summed axis"),
        (lambda x: nd.cast_storage(x, "coo"), "stype is 'coo'"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call(nd.ones((2, 3)))


def test_every_fluent_method_has_its_operator():
    assert set(FLUENT_METHODS) <= set(REGISTRY)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda F, x: F.split_v2(x, (1,), axis=1)[1], [[4]]),
        (lambda F, x: x.split_v2(2, axis=1, squeeze_axis=True)[0], [3]),
        (lambda F, x: F.linalg.gemm2(x, x, transpose_b=True), [[25]]),
        (lambda F, x: F.random.uniform_like(x, 2, 2), [[2, 2]]),
    ],
)
def test_arrays_and_symbols_have_the_same_functions(call, expected):
    x = nd.array([[3, 4]])
    assert_array_equal(call(nd, x).asnumpy(), expected)
    assert_array_equal(call(mx.sym, mx.sym.var("x")).eval(x=x)[0].asnumpy(), expected)


def test_hypot_takes_symbols_and_numbers():
    assert mx.sym.hypot(3, mx.sym.var("x")).eval(x=nd.array([4]))[0].asscalar() == 5
    assert mx.sym.hypot(3, 4) == 5


def test_an_embedding_infers_its_weight():
    net = mx.sym.Embedding(mx.sym.var("x"), input_dim=5, output_dim=2, dtype="float16")
    assert net.infer_shape(x=(3,))[0] == [(3,), (5, 2)]
    assert net.infer_type(x="int32")[0] == [np.int32, np.float16]
