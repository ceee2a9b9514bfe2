"""The branches of the matrix product, on whole numbers, whose sums are exact in any order."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.native import forced
from support.plans import plan_faults, poison_memory

import addback as mx

S = mx.sym

SIZES = {
    "several blocks of depth and of columns": (13, 1100, 300),
    "several blocks of rows": (1601, 9, 21),
    "a shallow product with many columns": (7, 2, 2500),
    "one row": (1, 5000, 37),
    "a few columns": (50, 70, 3),
    "a depth that threads share": (5, 20_001, 6),
    "a depth too long for one sum": (4, 300_000, 4),
    "no depth to speak of": (20, 1, 33),
}


@pytest.mark.parametrize("threads", [1, 3, 32])
@pytest.mark.parametrize(
    "flips", [(False, False), (False, True), (True, False), (True, True)], ids=str
)
@pytest.mark.parametrize("sizes", SIZES)
def test_a_product_and_its_gradients(sizes, flips, threads):
    (m, k, n), rng = SIZES[sizes], np.random.default_rng(0)
    a, b, head = (
        rng.integers(-3, 4, shape).astype("float32") for shape in ((m, k), (k, n), (m, n))
    )
    stored = {name: mx.nd.array(x.T if flip else x) for name, x, flip in zip("ab", (a, b), flips)}
    symbol = S.dot(S.var("a"), S.var("b"), transpose_a=flips[0], transpose_b=flips[1])
    grads = {name: mx.nd.ones(x.shape) for name, x in stored.items()}
    with forced(threads):
        executor = symbol.bind(mx.cpu(), stored, grads, {"a": "add", "b": "write"})
        assert plan_faults(executor.plan(), executor) == []
        assert {step.library for step in executor.plan().steps} == {"native"}
        for is_train in (False, True):  # the former packs its right factor once
            poison_memory(executor, executor.plan())
            assert_array_equal(executor.forward(is_train)[0].asnumpy(), a @ b)
        executor.backward(mx.nd.array(head))
    for name, expected, flip in zip("ab", (1 + head @ b.T, a.T @ head), flips):
        assert_array_equal(grads[name].asnumpy(), expected.T if flip else expected)


@pytest.mark.parametrize("rows", [2, 50])
def test_a_nan_reaches_only_its_row_and_its_column(rows):
    a, b = np.ones((rows, 600), "float32"), np.ones((37, 600), "float32")
    a[1, 599], b[35, 0] = np.nan, np.inf
    expected = np.full((rows, 37), 600.0)
    expected[:, 35], expected[1] = np.inf, np.nan
    assert_array_equal(
        mx.nd.dot(mx.nd.array(a), mx.nd.array(b), transpose_b=True).asnumpy(), expected
    )
