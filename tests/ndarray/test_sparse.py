import copy
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse

import addback as mx
from addback.ndarray.sparse import csr_matrix, row_sparse_array

X = np.array([[0, 1, 0], [0, 0, 0], [2, 0, 3], [0, 0, 0]], np.float32)
STYPES = {"d": "default", "r": "row_sparse", "c": "csr"}
sparse_stypes = pytest.mark.parametrize("stype", ["row_sparse", "csr"])


def stored(stype, values=X):
    return mx.nd.array(values).tostype(stype)


def check(x, stype, values):
    assert x.stype == stype
    np.testing.assert_array_equal(x.asnumpy(), values, strict=True)


@pytest.mark.parametrize(
    "source",
    [
        ([1, 2, 3], [1, 0, 2], [0, 1, 1, 3, 3]),
        ([1, 2, 1, 2], ([2, 2, 0, 2], [2, 0, 1, 2])),
        X,
        X.tolist(),
        scipy.sparse.csc_matrix(X),
    ],
)
def test_every_form_of_a_csr_matrix(source):
    x = csr_matrix(source, shape=X.shape)
    check(x, "csr", X)
    assert x.indptr.asnumpy().tolist() == [0, 1, 1, 3, 3]
    assert x.indices.asnumpy().tolist() == [1, 0, 2]
    np.testing.assert_array_equal(x.asscipy().toarray(), X)


def test_every_form_of_a_row_sparse_array():
    for source in (X[::2], [0, 2]), X, stored("csr"), scipy.sparse.csr_matrix(X):
        check(row_sparse_array(source, shape=X.shape), "row_sparse", X)
    check(row_sparse_array((X[::2], [0, 2])), "row_sparse", X[:3])
    check(row_sparse_array(X.shape), "row_sparse", 0 * X)


@pytest.mark.parametrize(
    ("make", "parts"),
    [
        *((row_sparse_array, (X[:2], rows)) for rows in ([2, 0], [1, 1], [0, 4], [-1, 0], [0])),
        (csr_matrix, ([1], [3], [0, 1, 1, 1, 1])),
        (csr_matrix, ([1], [0], [0, 1, 0, 1, 1])),
        (csr_matrix, ([1], [0], [0, 1])),
        (csr_matrix, ([1], ([4], [0]))),
        (csr_matrix, X.T),
    ],
)
def test_malformed_parts_are_refused(make, parts):
    with pytest.raises(mx.MXNetError, match=make.__name__):
        make(parts, shape=X.shape)


@sparse_stypes
@pytest.mark.parametrize(
    "key",
    [*np.s_[1:3, -2:, :9, ::2, ::-1, 2:2], np.s_[1:, :2], np.s_[:, 1], np.s_[2, 2:], [2, -4, 2]],
    ids=str,
)
def test_indexing_matches_numpy(stype, key):
    np.testing.assert_array_equal(stored(stype)[key].asnumpy(), X[key], strict=True)


@sparse_stypes
def test_assignment_replaces_everything(stype):
    x = stored(stype)
    for value in X[::-1], stored("csr"), 2, stored("row_sparse"), 0, stored("default"):
        x[:] = value
        check(x, stype, 0 * X + (value.asnumpy() if isinstance(value, mx.nd.NDArray) else value))
    with pytest.raises(IndexError, match="whole"):
        x[1] = 0
    with pytest.raises(IndexError):
        x[4]
    x += x
    x -= 1
    check(x, stype, 2 * X - 1)


# MXNet 1.9's storage types, for the pairs dd, dr, dc, rd, rr, rc, cd, cr and cc.
@pytest.mark.parametrize(
    ("name", "results"),
    [("add", "ddddrdddc"), ("sub", "ddddrdddc"), ("mul", "dddrrdcdc"), ("gt", "ddddddddd")],
)
def test_storage_types_of_two_operands(name, results):
    function = getattr(operator, name)
    pairs = [(left, right) for left in STYPES.values() for right in STYPES.values()]
    for (left, right), result in zip(pairs, results):
        found = function(stored(left), stored(right, X[:, ::-1]))
        check(found, STYPES[result], function(X, X[:, ::-1]).astype(X.dtype))


@sparse_stypes
def test_results_stay_sparse_where_zero_stays_zero(stype):
    keeping = lambda x: 2 * x, lambda x: x / 2, lambda x: x + 0, lambda x: x > 0, operator.neg, abs
    for function in keeping:
        check(function(stored(stype)), stype, function(X).astype(X.dtype))
    for function in lambda x: x + 1, lambda x: x == 0, lambda x: 1 - x:
        check(function(stored(stype)), "default", function(X).astype(X.dtype))


@sparse_stypes
def test_copies_are_independent(stype):
    x = stored(stype)
    copies = [x.copy(), copy.deepcopy(x), pickle.loads(pickle.dumps(x)), mx.nd.sparse.array(x)]
    copies += [x.astype("float32"), x.tostype(stype), x.as_in_context(mx.cpu(1))]
    x[:] = 0
    for one in copies:
        check(one, stype, X)
    assert copies[-1].context == copies[-1].data.context == mx.cpu(1)
    assert x.as_in_context(mx.cpu()) is x


@sparse_stypes
@pytest.mark.parametrize("grad_stype", STYPES.values())
def test_attached_gradients_keep_their_storage_type(stype, grad_stype):
    x = stored(stype)
    x.attach_grad("add", stype=grad_stype)
    for _ in range(2):
        with mx.autograd.record():
            y = x * x + 3 * x
        y.backward()
    check(x.grad, grad_stype, 4 * X + 6)


def test_scatter_operators_leave_alone_what_is_not_stored():
    x, internal = mx.nd.array([[0, 2], [0, 0]]), mx.nd._internal
    rows, csr = x.tostype("row_sparse"), x.tostype("csr")
    assert internal._scatter_plus_scalar(rows, 9).asnumpy().tolist() == [[9, 11], [0, 0]]
    assert internal._scatter_minus_scalar(csr, 9).asnumpy().tolist() == [[0, -7], [0, 0]]
    quotient = internal._scatter_elemwise_div(rows, rows + rows.tostype("default")[:, ::-1])
    assert (quotient.stype, quotient.asnumpy().tolist()) == ("row_sparse", [[0, 1], [0, 0]])
