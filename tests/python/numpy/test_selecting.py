"""Ordering, selecting, inserting and deleting, against NumPy."""

import numpy as np
import pytest
from support.numpy_mode import assert_same, check

import addback as mx


def drawn(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape)


@pytest.mark.parametrize(
    ("shape", "axis"), [((), None), ((3, 4), None), ((3, 4), 0), ((2, 3, 2), -1), ((2, 0), 1)]
)
def test_sorting(shape, axis):
    check(lambda np, x: np.sort(x, axis), drawn(*shape))
    check(lambda np, x: np.argsort(x, axis), drawn(*shape), dtype="int64")


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize(
    ("mode", "indices"),
    [("raise", [[2, -1], [0, 2]]), ("raise", -3), ("clip", [-9, 1, 99]), ("wrap", [-9, 1, 99])],
)
def test_take(axis, mode, indices):
    def compute(np, x, at, **out):
        return np.take(x, at, axis, mode=mode, **out)

    check(compute, drawn(3, 4), np.array(indices), takes_out=True)


def test_take_converts_numbers_and_lists():
    check(lambda np, x: np.take(x, -1, 1), drawn(3, 4))
    check(lambda np, x: x.take([2, 0]), drawn(3, 4), in_graphs=False)


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("flags", [(False, False, False), (True, True, True), (False, False, True)])
def test_unique(axis, flags):
    def compute(library, x):
        found = library.unique(x, *flags, axis=axis)
        if library is np and flags[1]:  # NumPy 2 gives the inverse the shape of x
            return *found[:2], found[2].ravel(), found[3]
        return found

    check(compute, np.array([[2, 1, 2], [0, 5, 0], [2, 1, 2]], "int32"))
    check(compute, np.array([[np.nan, 1.5]] if axis is None else [[3, 1.5]], "float16"))


@pytest.mark.parametrize("x", [[[0, 2.5], [np.nan, 0]], [0, 0], np.zeros((2, 0)), [True, False]])
def test_nonzero(x):
    x = np.array(x)
    check(lambda np, x: np.nonzero(x), x, dtype="int64", in_graphs=False)
    spaces = {mx.np: mx.npx.nonzero, mx.sym.np: mx.sym.npx.nonzero, np: np.argwhere}
    check(lambda np, x: spaces[np](x), x, dtype="int64")


@pytest.mark.parametrize(
    ("obj", "values", "axis"),
    [
        (1, (), None),
        (-6, (3,), None),
        (3, (2,), 0),
        (2, (3,), 1),
        (-1, (2, 3), 1),
        (slice(0, 1), (3, 2), 1),
        (slice(None, None, -1), (3, 1), 0),
        (slice(2, 2), (1,), 0),
    ],
)
def test_insert_at_fixed_places(obj, values, axis):
    x = drawn(3, 2)
    check(lambda np, x, v: np.insert(x, obj, v, axis), x, drawn(*values))
    check(lambda np, x: np.insert(x, obj, 0.1, axis), x)


@pytest.mark.parametrize(
    ("obj", "values", "axis"),
    [([1], (3, 2), 1), (1, (3,), 1), ([3, -1, 0, 2], (4, 1), 0), ([6, 0, 0], (3,), None)],
)
def test_insert_at_indices(obj, values, axis):
    x, at = drawn(3, 2), np.array(obj)
    check(lambda np, x, at, v: np.insert(x, at, v, axis), x, at, drawn(*values))
    check(lambda np, x, at: np.insert(x, at, 7, axis), x.astype("int8"), at, dtype="int8")


def test_insert_keeps_every_digit():
    wide = mx.np.insert(mx.np.zeros(1, "int64"), 0, 2**60 + 1)
    assert wide.tolist() == [2**60 + 1, 0]
    assert mx.np.insert(mx.np.zeros(1, "float64"), [1], [0.1]).tolist() == [0, 0.1]


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_delete(axis):
    x = drawn(3, 4)
    for obj in (-1, slice(1, None), slice(None, None, -2), slice(0, 0)):
        check(lambda np, x, obj=obj: np.delete(x, obj, axis), x)
    check(lambda np, x, at: np.delete(x, at, axis), x, np.array([2, 0, 2]))
    check(lambda np, x: np.delete(x, [-1, 0], axis), x, in_graphs=False)
    check(lambda np, x, mask: np.delete(x, mask), x, x.ravel() > 0)


def test_an_array_of_indices_deletes_only_what_is_in_range():
    assert_same(mx.np.delete(mx.np.array([5, 6, 7]), mx.np.array([-1, 0, 3])), [6, 7])


@pytest.mark.parametrize("order", "CF")
def test_unravel_index(order):
    flat = np.array([[0, 23], [7, 12]], "uint8")
    check(lambda np, x: np.unravel_index(x, (2, 3, 4), order), flat, dtype="int64", in_graphs=False)
    assert mx.np.unravel_index(7, (2, 4), order) == np.unravel_index(7, (2, 4), order)


def test_diag_indices_from():
    check(lambda np, x: np.diag_indices_from(x), drawn(2, 2, 2), dtype="int64", in_graphs=False)


def test_constraint_check():
    x = mx.np.array([1, 2])
    assert_same(mx.npx.constraint_check(x > 0), True, "bool")
    with pytest.raises(ValueError, match="too small"):
        mx.npx.constraint_check(x > 1, "too small")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: mx.np.take(x, [6]), IndexError, "index 6 is out of range"),
        (lambda x: mx.np.take(x, [-3], 0), IndexError, "index -3 is out of range"),
        (lambda x: mx.np.insert(x, 3, 1, 0), IndexError, "index 3 is out of range"),
        (lambda x: mx.np.insert(x, [0, -4], 1, 1), IndexError, "index -4 is out of range"),
        (lambda x: mx.np.insert(x, [0, 1], [1, 2, 3], 1), ValueError, "do not broadcast"),
        (lambda x: mx.np.insert(x, [[0]], 1), ValueError, "at most one axis"),
        (lambda x: mx.np.delete(x, 2, 0), IndexError, "index 2 is out of range"),
        (lambda x: mx.np.delete(x, [2], 0), IndexError, "index 2 is out of range"),
        (lambda x: mx.np.delete(x, [True], 0), ValueError, "the mask has shape"),
        (lambda x: mx.np.unravel_index(x * 4, (2, 2)), IndexError, "index 4 is out of range"),
        (lambda x: mx.np.diag_indices_from(x), ValueError, "axes of one size"),
        (lambda x: mx.np.sort(x, order="name"), ValueError, "order is not supported"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(mx.np.ones((2, 3)))
