"""Tables in a store, far too large to be dense."""

import pytest

import addback as mx

SHAPE = (2**40, 1)


def table(rows):
    return mx.nd.sparse.row_sparse_array(([[x] for x in rows.values()], list(rows)), SHAPE)


def stored(x):
    return dict(zip(x.indices.asnumpy().tolist(), x.data.asnumpy().ravel().tolist()))


@pytest.fixture
def store():
    store = mx.kv.create()
    store.init("w", table({1: 1, 5: 2}))
    return store


def test_push_sums_and_updates_rows(store):
    store.set_optimizer(mx.optimizer.SGD(learning_rate=1))
    store.push("w", [table({5: 1, 9: 1}), table({9: 2})])
    outs = [table({3: 3}), table({3: 3})]
    store.row_sparse_pull("w", outs, row_ids=[mx.nd.array([[9, 0], [9, 5]]), mx.nd.array([1])])
    assert list(map(stored, outs)) == [{0: 0, 5: 1, 9: -3}, {1: 1}]


def test_pull_fills_a_sparse_array_only_if_asked(store):
    out = table({3: 3}).astype("float64")
    with pytest.warns(UserWarning, match="ignore_sparse"):
        store.pull("w", out)
    assert stored(out) == {3: 3}
    store.pull("w", out, ignore_sparse=False)
    assert stored(out) == {1: 1, 5: 2}


def test_a_refused_pull_changes_nothing(store):
    out, good = table({3: 3}), mx.nd.array([1])
    for cause, other, ids in (
        ("row -1 is out of the range", table({0: 1}), [good, mx.nd.array([-1], dtype="int64")]),
        ("expected row_sparse", mx.nd.zeros(1), good),
        ("row_ids has 3", table({0: 1}), [good] * 3),
        ("row_ids", table({0: 1}), None),
    ):
        with pytest.raises(mx.MXNetError, match=cause):
            store.row_sparse_pull("w", [out, other], row_ids=ids)
    assert stored(out) == {3: 3}
