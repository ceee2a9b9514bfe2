"""Which tasks become one beyond convolutions and norms, and that the numbers stay the same."""

import numpy as np
import pytest
from support.plans import plan_faults

import addback as mx

from ..networks import assert_agree, hard_swish, head_gradients, randomize, snapshot

S = mx.sym
X, Y = S.var("data", shape=(6, 2, 24)), S.var("other", shape=(6, 2, 24))
SCORES, VALUES = (f"_contrib_interleaved_matmul_selfatt_{part}" for part in ("qk", "valatt"))


def dense(x):
    return S.FullyConnected(x, num_hidden=24, flatten=False)


def gelu(x):
    return S.LeakyReLU(x, act_type="gelu")


def self_attention(normalize=S.softmax, heads=2):
    scores = S.contrib.interleaved_matmul_selfatt_qk(X, heads=heads)
    return S.contrib.interleaved_matmul_selfatt_valatt(X, normalize(scores), heads=heads)


def plain_attention(normalize):
    return S.batch_dot(normalize(S.batch_dot(X, Y, transpose_b=True)), Y)


def long_chain(x):
    for _ in range(20):
        x = S.tanh(x) + 0.5
    return x


def tapped(value, follower):
    return S.Group([value, follower(value)])


# The symbol, and the operator of each step in inference.
GRAPHS = {
    "dense, residual": (S.Dropout(dense(X)) + Y, ["FullyConnected+add"]),
    "dense, gelu": (gelu(dense(X)), ["FullyConnected+LeakyReLU"]),
    "dense, residual, relu": (S.relu(Y + dense(X)), ["FullyConnected+add+relu"]),
    "dense, relu, residual": (S.relu(dense(X)) + Y, ["FullyConnected+relu", "elemwise_add"]),
    "hard swish": (hard_swish(X), ["hard_swish"]),
    "hard swish, divided last": (S.clip(X + 3, 0, 6) * X / 6, ["hard_swish"]),
    "a gate from another value": (
        Y * (S.clip(X + 3, 0, 6) / 6),
        ["_plus_scalar+clip+_div_scalar+elemwise_mul"],
    ),
    "a gate with other limits": (
        X * (S.clip(X + 3, 0, 5) / 6),
        ["_plus_scalar+clip+_div_scalar+elemwise_mul"],
    ),
    "a value that is read twice within a chain": (
        (lambda y: S.sigmoid(y) * y)(X + Y),
        ["elemwise_add+sigmoid+elemwise_mul"],
    ),
    "a chain that ends in a reduction": (
        S.mean(S.square(X - Y), axis=2),
        ["elemwise_sub+square+mean"],
    ),
    "a reduction ends a chain": (S.exp(S.sum(X * Y, axis=0)), ["elemwise_mul+sum", "exp"]),
    "a value that is broadcast": (
        S.broadcast_mul(S.exp(S.var("row", shape=(24,))), X),
        ["exp", "broadcast_mul"],
    ),
    "an output ends a chain": (tapped(S.exp(X), S.tanh), ["exp", "tanh", "_copy"]),
    "self attention": (self_attention(), [f"{SCORES}+softmax+{VALUES}"]),
    "attention with a scale and a temperature": (
        plain_attention(lambda x: S.softmax(x * -0.3, temperature=0.5)),
        ["batch_dot+softmax+batch_dot"],
    ),
    "a softmax down the columns": (
        plain_attention(lambda x: S.softmax(x, axis=1)),
        ["batch_dot", "softmax", "batch_dot"],
    ),
    "a softmin": (plain_attention(S.softmin), ["batch_dot", "softmin", "batch_dot"]),
}


def bound(symbol, req, *preferred):
    with mx.kernels.prefer(*preferred):
        return randomize(symbol.simple_bind(mx.cpu(), grad_req=req))


def results(executor, is_train):
    mx.random.seed(0)
    executor.forward(is_train)
    if is_train:
        executor.backward(head_gradients(executor))
    return snapshot(executor)


@pytest.mark.parametrize("name", GRAPHS)
def test_what_becomes_one_step(name):
    symbol, expected = GRAPHS[name]
    assert [step.op for step in bound(symbol, "null").plan().steps] == expected
    for req in ("null", "write"):
        fast, reference = bound(symbol, req), bound(symbol, req, "numpy")
        assert plan_faults(fast.plan(), fast) == []
        assert_agree(results(fast, req != "null"), results(reference, req != "null"))


def test_a_long_chain_is_cut_into_pieces():
    fast, reference = bound(long_chain(X), "null"), bound(long_chain(X), "null", "numpy")
    assert len(fast.plan().steps) == 2
    assert_agree(results(fast, False), results(reference, False))


def test_gradients_are_joined_too():
    steps = bound(S.square(X) * 3, "write").plan().steps
    assert [step.op for step in steps] == [
        "square+_mul_scalar",
        "_mul_scalar+elemwise_mul+_mul_scalar",
    ]


def test_preferring_onednn_leaves_it_its_operators():
    steps = bound(S.tanh(S.sigmoid(dense(X))), "null", "onednn").plan().steps
    assert [step.library for step in steps] == ["onednn"] * 3


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint8"])
def test_fused_attention_keeps_to_its_lengths(dtype):
    length = S.var("length", shape=(4, 6), dtype=dtype)
    symbol = self_attention(lambda scores: S.softmax(scores, length, use_length=True))
    fast, reference = bound(symbol, "null"), bound(symbol, "null", "numpy")
    assert "attention" in [step.detail for step in fast.plan().steps]
    for executor in (fast, reference):
        executor.arg_dict["length"][:] = np.arange(24).reshape(4, 6) % 7
    assert_agree(results(fast, False), results(reference, False))
    with pytest.raises(mx.MXNetError, match="length holds 7, expected from 0 to 6"):
        fast.forward(length=mx.nd.full((4, 6), 7, dtype=dtype))
