"""The functions and methods that wrap an operator by hand."""

import numpy as np
import pytest

import addback as mx

nd = mx.nd


def listed(arrays):
    return [(x.asnumpy().tolist(), x.dtype) for x in arrays]


def test_histogram():
    data, edges, x = nd.array([0, 1, 1, 2, 4]), nd.array([0, 2, 4]), mx.sym.var("x")
    expected = [([3, 2], np.int64), ([0, 2, 4], np.float32)]
    assert listed(nd.histogram(data, 2, (0, 4))) == expected
    assert listed(nd.histogram(data, edges)) == expected
    assert listed(mx.sym.histogram(x, 2, (0, 4)).eval(x=data)) == expected
    assert listed(mx.sym.histogram(x, mx.sym.var("e")).eval(x=data, e=edges)) == expected
    assert listed(nd.histogram(data, 2)) == [([3, 2], np.float32), expected[1]]
    pixels = nd.array([0, 255], dtype="uint8")
    assert listed(nd.histogram(pixels, 1, (0, 256))) == [([2], np.int64), ([0, 256], np.float64)]
    with pytest.raises(ValueError, match="together with a range"):
        mx.sym.histogram(x)


@pytest.mark.parametrize("is_symbolic", [False, True])
def test_rand_zipfian_draws_classes_as_often_as_it_says(is_symbolic):
    mx.random.seed(1)
    classes = nd.arange(5)
    if is_symbolic:
        results = mx.sym.Group(mx.sym.contrib.rand_zipfian(mx.sym.var("x"), 20000, 5)).eval(
            x=classes
        )
    else:
        results = nd.contrib.rand_zipfian(classes, 20000, 5)
    drawn, of_classes, of_drawn = (x.asnumpy() for x in results)
    np.testing.assert_allclose(of_classes, 20000 * np.diff(np.log(np.arange(1, 7))) / np.log(6))
    np.testing.assert_allclose(np.bincount(drawn), of_classes, rtol=0.1)
    np.testing.assert_equal(of_drawn, of_classes[drawn])


def test_unique_zipfian_gives_distinct_classes():
    mx.random.seed(1)
    classes, draws = nd._internal._sample_unique_zipfian(range_max=20, shape=(3, 20))
    assert np.sort(classes.asnumpy()).tolist() == [list(range(20))] * 3
    assert draws.min() > 20


def test_writing_in_place():
    x = nd.ones((2, 3))
    assert nd.onehot_encode(nd.array([2, 0]), x) is x
    assert x.slice_assign(nd.array([[7], [8]]), (0, 1), (2, 2), (1, 1)) is x
    assert x.slice_assign_scalar(5, (1, 2), (2, 3), (1, 1)) is x
    assert x.asnumpy().tolist() == [[0, 7, 1], [1, 8, 5]]
    nd._internal._set_value(3, out=x[0])
    assert x.asnumpy().tolist() == [[3, 3, 3], [1, 8, 5]]


def test_an_array_of_numerals():
    assert nd.array([["1", " 2.5\n"]]).asnumpy().tolist() == [[1, 2.5]]
    assert nd.array([str(2**53 + 1)], dtype="int64").asscalar() == 2**53 + 1
    with pytest.raises(ValueError, match="width"):
        nd.array(["1", "width"])
    with pytest.raises(ValueError, match="uint8 cannot hold"):
        nd.array(["256"], dtype="uint8")


@pytest.mark.parametrize(
    ("call", "cause"),
    [(lambda x: mx.nd.diag(x, k=3), "no such diagonal"), (lambda x: x.tile((0, 1)), "holds 0")],
)
def test_attributes_that_select_nothing_need_numpy_shapes(call, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        call(mx.nd.ones((2, 3)))
    with mx.np_shape():
        assert call(mx.nd.ones((2, 3))).size == 0
