"""What makes a repeated call quick never takes it for another call."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback import nd
from addback.ndarray import invoke
from addback.ops.lowering import cache


def test_operators_follow_shapes_dtypes_and_layouts():
    """More operands than a shortcut has room for, twice."""
    rng = np.random.default_rng(0)
    operands = [
        (rng.integers(1, 9, (2, size, 1, 3)).astype(dtype), layout)
        for size in range(1, 26)
        for dtype, layout in [("float32", "default"), ("float32", "nhwc"), ("int32", "default")]
    ]
    for values, layout in operands * 2:
        x = nd.array(values, dtype=values.dtype).to_layout(layout)
        y = (3 - nd.relu(x) * x[:1]) * 2
        y += x
        assert_array_equal(y.asnumpy(), (3 - values * values[:1]) * 2 + values, strict=True)


def test_a_repeated_operator_follows_the_settings_and_the_cache():
    x, threads = nd.ones(3), mx.get_num_threads()
    cache.CALLS.clear()
    x + x, x + x
    with mx.kernels.prefer("numpy"):
        x + x
    x + x
    try:
        mx.set_num_threads(threads + 1)
        x + x
    finally:
        mx.set_num_threads(threads)
    assert len(cache.CALLS) == 3
    x + x
    cache.CALLS.clear()
    x + x
    assert len(cache.CALLS) == 1


def test_an_operand_that_overlaps_its_target_is_read_first():
    memory = nd.arange(100)
    target = memory[1:41]
    for source in (nd.zeros(40), memory[:40]):
        target += source
    assert_array_equal(target.asnumpy(), np.arange(1, 41) + np.arange(40))


def test_attributes_that_compare_equal_are_told_apart():
    x = nd.ones((1, 1))
    for _ in range(2):
        found = [nd._internal._mul_scalar(x, scalar=zero).asscalar() for zero in (0.0, -0.0)]
        assert np.signbit(found).tolist() == [False, True]
        assert nd.sum(x, axis=(1,), keepdims=1).shape == (1, 1)
        with pytest.raises(mx.MXNetError, match="keepdims"):
            nd.sum(x, axis=(1,), keepdims=1.0)


def test_named_inputs_keep_their_places():
    one, three = nd.ones(1), nd.full(1, 3)
    for lhs, rhs in (one, one), (one, three), (three, one):
        assert nd.elemwise_sub(rhs=rhs, lhs=lhs).asscalar() == lhs.asscalar() - rhs.asscalar()


def test_few_spellings_are_kept(monkeypatch):
    monkeypatch.setattr(invoke._PARSED, "_capacity", 4)
    for value in range(9):
        assert nd.clip(nd.ones(1), value + 0.25, 99).asscalar() == max(1, value + 0.25)
    assert 0 < len(invoke._PARSED) <= 4
