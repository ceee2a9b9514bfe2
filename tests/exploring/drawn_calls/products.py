"""Matrix products, and the layers that are made of them."""

import math

from hypothesis import strategies as st

from addback.ops.registry import find

from ...ops.cases import Case
from .drawing import (
    EXACT,
    MAX_FLOPS,
    MAX_LONG_SIZE,
    ROUNDED,
    Drawn,
    Followers,
    each,
    family,
    flags,
    lengths,
    one_of,
    shape_of,
    shrunk,
    sizes,
    widths,
    with_parameters,
)


@family
def fully_connected(draw):
    attrs = {"num_hidden": draw(widths), "no_bias": draw(flags), "flatten": draw(flags)}
    return Drawn(with_parameters("FullyConnected", shape_of(draw, limit=2000), attrs), EXACT)


@family
def fused_dense(draw):
    rows, features, hidden = (
        _long_product_sizes(draw) if draw(flags) else (draw(widths) for _ in range(3))
    )
    case = with_parameters(
        "FullyConnected", (rows, features), {"num_hidden": hidden, "no_bias": draw(flags)}
    )
    activation = one_of(draw, "relu", "clip", "gelu", None)
    followers = Followers(None, draw(flags) or not activation, activation)
    return Drawn(case, ROUNDED if activation == "gelu" else EXACT, followers=followers)


def _long_product_sizes(draw, count=1):
    """m, k and n of `count` products. One is long, most often the inner one, and two may be."""
    long = one_of(draw, 1, 1, 0, 2)
    numbers = [draw(lengths if i == long else sizes | widths | lengths) for i in range(3)]

    def fits(numbers):
        is_small = count * math.prod(numbers) // min(numbers) <= 2 * MAX_LONG_SIZE
        return is_small and 2 * count * math.prod(numbers) <= MAX_FLOPS

    return shrunk(numbers, fits, long)


@family
def long_fully_connected(draw):
    rows, features, hidden = _long_product_sizes(draw)
    attrs = {"num_hidden": hidden, "no_bias": draw(flags)}
    return Drawn(with_parameters("FullyConnected", (rows, features), attrs), EXACT)


def _product(draw, batch, m, k, n):
    flip_a, flip_b = draw(flags), draw(flags)
    inputs = [batch + ((k, m) if flip_a else (m, k)), batch + ((n, k) if flip_b else (k, n))]
    attrs = {"transpose_a": flip_a, "transpose_b": flip_b}
    return Drawn(Case("batch_dot" if batch else "dot", inputs, attrs), EXACT)


@family
def products(draw):
    batch = each(draw, draw(st.integers(0, 3)), 1, 3)
    return _product(draw, batch, *(draw(widths) for _ in range(3)))


@family
def long_products(draw):
    batch = one_of(draw, (), (draw(sizes),), (draw(st.integers(1, 40)),), each(draw, 2, 1, 3))
    return _product(draw, batch, *_long_product_sizes(draw, math.prod(batch)))


@family
def scaled_products(draw):
    case = _product(
        draw, each(draw, draw(st.integers(0, 2)), 1, 3), *(draw(widths) for _ in range(3))
    ).case
    attrs = case.attrs | {"alpha": one_of(draw, 1, -0.5)}
    if draw(flags):
        return Drawn(Case("_linalg_gemm2", case.inputs, attrs), EXACT)
    result = find("_linalg_gemm2").parse(attrs).infer_shape(*case.inputs)
    return Drawn(
        Case("_linalg_gemm", [*case.inputs, result], attrs | {"beta": one_of(draw, 1, 0, 2)}), EXACT
    )


@family
def interleaved_products(draw):
    (queries, keys), batch, heads = (draw(widths) for _ in range(2)), draw(sizes), draw(sizes)
    width = heads * one_of(draw, 1, 4, 16, 64)  # whose roots round nothing
    inputs = {
        "selfatt_qk": [(keys, batch, 3 * width)],
        "selfatt_valatt": [(keys, batch, 3 * width), (batch * heads, keys, keys)],
        "encdec_qk": [(queries, batch, width), (keys, batch, 2 * width)],
        "encdec_valatt": [(keys, batch, 2 * width), (batch * heads, queries, keys)],
    }
    name = one_of(draw, *inputs)
    return Drawn(Case(f"_contrib_interleaved_matmul_{name}", inputs[name], {"heads": heads}), EXACT)


@family
def fused_attention(draw):
    batch = each(draw, draw(st.integers(1, 2)), 1, 3)
    case = _product(
        draw, batch, draw(widths), draw(widths), draw(widths | st.integers(200, 700))
    ).case
    return Drawn(
        case,
        ROUNDED,
        followers=Followers(None, False, None, {"temperature": one_of(draw, None, 2)}),
    )
