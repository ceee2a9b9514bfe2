"""Indices out of range, in the operators that take indices."""

import numpy as np
import pytest

import addback as mx

nd = mx.nd

# Each reads a 3 by 3 array at three indices, and says what becomes of an index outside it.
INDEXING = {
    "take": ("clip", lambda x, i: nd.take(x, i)),
    "take, wrap": ("wrap", lambda x, i: nd.take(x, i, axis=1, mode="wrap")),
    "take, raise": ("raise", lambda x, i: nd.take(x, i, mode="raise")),
    "pick": ("clip", lambda x, i: nd.pick(x, i)),
    "pick, wrap": ("wrap", lambda x, i: nd.pick(x, i, mode="wrap")),
    "batch_take": ("clip", lambda x, i: nd.batch_take(x, i)),
    "Embedding": ("clip", lambda x, i: nd.Embedding(i, x, input_dim=3, output_dim=3)),
    "gather_nd": ("raise", lambda x, i: nd.gather_nd(x, i.reshape((1, 3)))),
    "scatter_nd": ("raise", lambda x, i: nd.scatter_nd(x, i.reshape((1, 3)), shape=(3, 3))),
    "index_copy": ("raise", lambda x, i: nd.contrib.index_copy(x, i, x)),
    "ravel_multi_index": ("raise", lambda x, i: nd.ravel_multi_index(i[None], shape=(3,))),
    "unravel_index": ("raise", lambda x, i: nd.unravel_index(i, shape=(3,))),
    "softmax_cross_entropy": ("raise", nd.softmax_cross_entropy),
    "SoftmaxOutput": ("raise", nd.SoftmaxOutput),
    "SVMOutput": ("raise", nd.SVMOutput),
    "softmax": ("raise", lambda x, i: nd.softmax(x, i, use_length=True)),
    "x[i]": ("raise", lambda x, i: x[:, i]),
    "x[i] = y": ("raise", lambda x, i: (x * 1).detach().__setitem__(i, x)),
    "_index": ("raise", lambda x, i: nd._internal._index(x, i, key_text="@")),
    "_index_assign": ("raise", lambda x, i: nd._internal._index_assign(x, x, i, key_text="@")),
    "SequenceLast": ("raise", lambda x, i: nd.SequenceLast(x, i, True)),
    "SequenceReverse": ("raise", lambda x, i: nd.SequenceReverse(x, i, True)),
}
OUTSIDE = [
    *((index, "float32") for index in (4, -5, 2.0**31, 2.0**64, -(2.0**64))),
    *((index, "int32") for index in (2**31 - 1, -(2**31))),
    *((index, "int64") for index in (2**32 + 1, 2**63 - 1, -(2**63))),
    (255, "uint8"),
]


def value_and_gradient(operator, index, dtype):
    x = nd.arange(1, 10).reshape((3, 3))
    x.attach_grad()
    with mx.autograd.record():
        y = operator(x, nd.array(np.array([1, index, 2], dtype), dtype=dtype))
    y.backward(y.detach())
    return y.asnumpy().tolist(), x.grad.asnumpy().tolist()


@pytest.mark.parametrize("name", INDEXING)
def test_an_index_out_of_range_is_clipped_wrapped_or_refused(name):
    rule, operator = INDEXING[name]
    for index, dtype in OUTSIDE:
        if rule == "raise":
            with pytest.raises(mx.MXNetError, match=r"out of|expected from"):
                value_and_gradient(operator, index, dtype)
        else:
            inside = int(index) % 3 if rule == "wrap" else min(max(index, 0), 2)
            expected = value_and_gradient(operator, inside, dtype)
            assert value_and_gradient(operator, index, dtype) == expected
            neighbour = value_and_gradient(operator, (inside + 1) % 3, dtype)
            assert neighbour[0] != expected[0] and neighbour[1] != expected[1]
    for index in [np.nan] if rule == "clip" else [np.nan, np.inf, -np.inf]:
        with pytest.raises(mx.MXNetError, match=r"out of|expected from|not finite"):
            value_and_gradient(operator, index, "float32")


def test_one_hot_leaves_the_row_of_an_index_out_of_range_off():
    for index, dtype in [*OUTSIDE, (np.nan, "float32"), (np.inf, "float32")]:
        indices = nd.array(np.array([index, 1], dtype), dtype=dtype)
        assert nd.one_hot(indices, 2).asnumpy().tolist() == [[0, 0], [0, 1]]
