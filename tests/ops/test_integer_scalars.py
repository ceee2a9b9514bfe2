"""Numbers that meet integer arrays: none is rounded to a double, or stored out of range."""

import numpy as np
import pytest

import addback as mx

nd, sym = mx.nd, mx.sym
WIDE, TOP = 2**53 + 1, 2**63 - 1


def imperatively(function, x):
    return function(nd, x)


def in_a_saved_graph(function, x):
    net = sym.load_json(function(sym, sym.var("x")).tojson())
    return net.eval(**dict.fromkeys(net.list_arguments(), x))[0]


def masked(F, x, value):
    lengths = F.ones(1)
    return F.SequenceMask(x.reshape((2, 1)), lengths, True, value=value).reshape((2,))


def padded(F, x, value):
    return F.pad(x, mode="constant", pad_width=(0, 1), constant_value=value)


# On [2, WIDE] in int64, for a number n.
EXACT = {
    "x + n": (lambda F, x, n: x + n, lambda n: [2 + n, WIDE + n]),
    "n - x": (lambda F, x, n: n - x, lambda n: [n - 2, n - WIDE]),
    "x % n": (lambda F, x, n: x % n, lambda n: [2, WIDE % n]),
    "x == n": (lambda F, x, n: x == n, lambda n: [0, int(n == WIDE)]),
    "maximum": (lambda F, x, n: F.maximum(x, n), lambda n: [n, max(n, WIDE)]),
    "clip": (lambda F, x, n: F.clip(x, n, n), lambda n: [n, n]),
    "full": (lambda F, x, n: F.full((1,), n, dtype="int64"), lambda n: [n]),
    "arange": (lambda F, x, n: F.arange(n, n + 3, dtype="int64"), lambda n: [n, n + 1, n + 2]),
    "step": (lambda F, x, n: F.arange(0, n + 1, n, dtype="int64"), lambda n: [0, n]),
    "arange_like": (lambda F, x, n: F.contrib.arange_like(x, start=n), lambda n: [n, n + 1]),
    "one_hot": (lambda F, x, n: F.one_hot(x, 3, n, dtype="int64").max(1), lambda n: [n, 0]),
    "pad": (padded, lambda n: [2, WIDE, n]),
    "SequenceMask": (masked, lambda n: [2, n]),
}
HELD = {
    "x + -1": ("uint8", lambda F, x: x + -1, [0, 199]),
    "300 - x": ("uint8", lambda F, x: 300 - (x + 50), [249, 50]),
    "x / 300": ("uint8", lambda F, x: x / 300, [0, 0]),
    "x * 2.0": ("int32", lambda F, x: x * 2.0, [2, 400]),
    "wraps as arrays do": ("uint8", lambda F, x: x + 100, [101, 44]),
    "idle bounds": ("uint8", lambda F, x: F.clip(x, 0.5, np.inf), [1, 200]),
    "all below": ("int32", lambda F, x: F.clip(x, 300, 1e30), [300, 300]),
    "all above": ("int32", lambda F, x: F.clip(x, -0.5, 0), [0, 0]),
    "beyond int64": ("int64", lambda F, x: x * 0 + TOP < TOP + 1, [1, 1]),
}
REFUSED = {
    "below int64": ("int64", lambda F, x: x + (-TOP - 2), "cannot be combined"),
    "full": ("uint8", lambda F, x: F.full((1,), -1, dtype="uint8"), "value is -1"),
    "full of NaN": ("int32", lambda F, x: F.full((1,), np.nan, dtype="int32"), "value is nan"),
    "arange": ("uint8", lambda F, x: F.arange(257, dtype="uint8"), "last value is 256"),
    "arange_like": ("uint8", lambda F, x: F.contrib.arange_like(x, start=255), "value is 256"),
    "linspace": ("int8", lambda F, x: F.linspace(0, 200, 3, dtype="int8"), "last value is 200"),
    "wide linspace": ("int64", lambda F, x: F.linspace(0, WIDE, 2, dtype="int64"), "rounded"),
    "one_hot": ("int32", lambda F, x: F.one_hot(x, 2, 200, dtype="int8"), "on_value is 200"),
    "pad": ("uint8", lambda F, x: padded(F, x, -1), "constant_value is -1"),
    "SequenceMask": ("int32", lambda F, x: masked(F, x, -1e18), "int32 cannot hold"),
}
both_ways = pytest.mark.parametrize("way", [imperatively, in_a_saved_graph])


@both_ways
@pytest.mark.parametrize(("function", "expected"), EXACT.values(), ids=EXACT)
def test_an_integer_that_no_double_holds_is_exact(way, function, expected):
    x = nd.array([2, WIDE], dtype="int64")
    for n in (WIDE - 1, WIDE, np.int64(WIDE), WIDE + 2):  # a cache must tell them apart
        found = way(lambda F, x, n=n: function(F, x, n), x)
        assert found.asnumpy().tolist() == expected(int(n))


@both_ways
@pytest.mark.parametrize(("dtype", "function", "expected"), HELD.values(), ids=HELD)
def test_a_result_that_the_dtype_holds_is_given(way, dtype, function, expected):
    assert way(function, nd.array([1, 200], dtype=dtype)).asnumpy().tolist() == expected


@both_ways
@pytest.mark.parametrize(("dtype", "function", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_number_that_would_be_changed_is_refused(way, dtype, function, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        way(function, nd.ones(2, dtype=dtype))


@pytest.mark.parametrize("key", [..., 0, [0, 1]])
@pytest.mark.parametrize("value", [256, -1, np.nan, 2**60 + 1, np.int64(300), [300]])
def test_a_number_out_of_range_is_not_stored(key, value):
    x = nd.ones(2, dtype="uint8")
    with pytest.raises(mx.MXNetError, match="uint8 cannot hold"):
        x[key] = value
    with pytest.raises(mx.MXNetError, match="uint8 cannot hold"):
        nd.array(value, dtype="uint8")
    assert x.asnumpy().tolist() == [1, 1]


def test_a_float_in_a_list_does_not_round_its_integers():
    assert nd.array([WIDE, TOP, 1.0], dtype="int64").asnumpy().tolist() == [WIDE, TOP, 1]
