"""Indices and lengths on the native kernels: refusals, and rows that are read very often."""

import numpy as np
import pytest
from support.native import forced

import addback as mx

S = mx.sym
TABLE = np.arange(12, dtype="float32").reshape(4, 3)
REFUSING = {
    "Embedding": lambda x, i: S.Embedding(i, x, input_dim=4, output_dim=3, name="node"),
    "take": lambda x, i: S.take(x, i, mode="raise", name="node"),
    "pick": lambda x, i: S.pick(x, i, mode="wrap", name="node"),
    "softmax": lambda x, i: S.softmax(x, i, use_length=True, name="node"),
    "SequenceMask": lambda x, i: S.SequenceMask(x, i, True, axis=1, name="node"),
}


@pytest.mark.parametrize(
    ("name", "stray", "dtype"),
    [
        *((name, np.nan, "float32") for name in REFUSING),
        ("take", 4.5, "float64"),
        ("take", -1, "int8"),
        ("take", 2**40, "int64"),
        ("pick", -np.inf, "float16"),
        ("softmax", 4, "int32"),
        ("softmax", -1.3, "float32"),
        ("SequenceMask", -2, "int64"),
    ],
)
def test_a_refusal_has_the_references_text_and_writes_nothing(name, stray, dtype):
    symbol, texts = REFUSING[name](S.var("x"), S.var("i")), []
    arrays = {"x": mx.nd.array(TABLE), "i": mx.nd.array([1, 2, stray, 0], dtype=dtype)}
    for library in ("native", "numpy"):
        with mx.kernels.prefer(library):
            executor = symbol.bind(mx.cpu(), arrays)
            assert executor.plan().steps[-1].library == library
            executor.outputs[0][:] = 7
            with pytest.raises(mx.MXNetError, match=f"^{name} 'node': ") as refusal:
                executor.forward()
        assert (executor.outputs[0].asnumpy() == 7).all()
        texts.append(str(refusal.value))
    assert texts[0] == texts[1]


@pytest.mark.parametrize("stray", [-1, -2, 3.5, np.nan])
def test_a_bad_label_is_refused_in_the_references_words(stray):
    symbol, texts = S.SoftmaxOutput(S.var("x"), S.var("label"), name="node"), []
    for library in ("native", "numpy"):
        with mx.kernels.prefer(library):
            executor = symbol.simple_bind(mx.cpu(), {"x": "write"}, x=TABLE.shape)
        executor.forward(is_train=True, label=np.float32([1, 2, stray, 0]))
        with pytest.raises(mx.MXNetError, match="'node_backward': label holds") as refusal:
            executor.backward()
        assert not executor.grad_dict["x"].asnumpy().any()
        texts.append(str(refusal.value))
    assert texts[0] == texts[1]


def table_gradient(indices, head, rows, req="write", old=0.0):
    table = mx.nd.zeros((rows, head.shape[1]))
    table.attach_grad(req)
    table.grad[:] = old
    with mx.autograd.record():
        found = mx.nd.take(table, mx.nd.array(indices, dtype=indices.dtype))
    found.backward(mx.nd.array(head))
    return table.grad.asnumpy()


def test_the_gradient_of_a_frequent_row_keeps_its_digits_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    indices = np.where(rng.random(400_000) < 0.9, 70_000, rng.integers(0, 100_000, 400_000))
    head = rng.uniform(0.09, 0.11, (len(indices), 3)).astype("float32")
    wanted = np.stack([np.bincount(indices, column, 100_000) for column in head.T], 1)
    found = []
    for threads in (1, 5):
        with forced(threads):
            found.append(table_gradient(indices, head, 100_000))
    np.testing.assert_allclose(found[0], wanted, rtol=1e-6)
    np.testing.assert_array_equal(*found)


def test_adding_touches_only_the_rows_that_were_read():
    """Adding 0 to -0 would clear its sign."""
    found = table_gradient(np.array([2]), np.ones((1, 3)), 4, "add", old=-0.0)
    assert np.signbit(found).all(1).tolist() == [True, True, False, True]


def test_a_gradient_too_large_for_the_cache_is_cleared_throughout():
    rows = 2**23 // 3 + 2
    found = table_gradient(np.array([5]), np.ones((1, 3)), rows, old=np.nan)
    assert np.flatnonzero(found).tolist() == [15, 16, 17]
