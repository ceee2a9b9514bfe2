"""Arithmetic, moves, lookups and ordering, on dense and sparse arrays."""

import math

import numpy as np
from hypothesis import strategies as st

from ...ops.cases import Case, Input
from .drawing import (
    EXACT,
    MAX_LONG_SIZE,
    MAX_SIZE,
    ROUNDED,
    Drawn,
    axis_of,
    each,
    family,
    flags,
    lengths,
    one_of,
    positive,
    resized,
    shape_of,
    sizes,
    whole,
    widths,
)


@family
def elementwise(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))  # the larger is split over threads
    scalar = {"scalar": one_of(draw, -2, 0.5, 4)}
    count = draw(st.integers(1, 9))
    exact = [
        *(Case(f"elemwise_{name}", [shape, shape]) for name in ("add", "sub", "mul")),
        *(Case(f"_{x}_scalar", [shape], scalar) for x in ("plus", "minus", "rminus", "mul", "div")),
        *(Case(name, [shape]) for name in ("negative", "relu", "zeros_like", "ones_like")),
        Case("clip", [shape], {"a_min": -0.5, "a_max": one_of(draw, -0.5, 0, 1)}),
        Case("add_n", [shape] * count, {"num_args": count}),
        Case("Reshape", [shape], {"shape": shape[::-1]}),
        Case("_full", [], {"shape": shape, "value": 1.5}),
    ]
    rounded = [
        Case("elemwise_div", [shape, positive(shape)]),
        Case("_rdiv_scalar", [positive(shape)], scalar),
    ]
    return one_of(draw, *(Drawn(c, EXACT) for c in exact), *(Drawn(c, ROUNDED) for c in rounded))


@family
def formulas(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    pairs = "maximum", "minimum", "greater", "lesser_equal", "not_equal", "logical_xor"
    exact = [
        *(Case(name, [shape]) for name in ("abs", "square", "sign", "floor", "ceil", "fix")),
        *(Case(f"_{name}", [shape, shape]) for name in pairs),
        *(Case(f"_{name}_scalar", [shape], {"scalar": 0.5}) for name in pairs),
        Case("where", [shape] * 3),
    ]
    rounded = [
        *(Case(name, [shape]) for name in ("exp", "expm1", "erf", "softsign", "smooth_l1")),
        *(Case(name, [positive(shape)]) for name in ("log", "log1p", "sqrt", "rsqrt")),
        Case("_power", [positive(shape), shape]),
    ]
    return one_of(draw, *(Drawn(c, EXACT) for c in exact), *(Drawn(c, ROUNDED) for c in rounded))


@family
def reductions(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    name = one_of(draw, "sum", "mean", "max", "min", "nansum")
    attrs = {"axis": tuple(i for i in range(len(shape)) if draw(flags)), "keepdims": draw(flags)}
    return Drawn(Case(name, [shape], attrs), ROUNDED if name == "mean" else EXACT)


@family
def broadcast(draw):
    shape, name = shape_of(draw), one_of(draw, "add", "sub", "mul", "div")

    def part():
        kept = tuple(size if draw(flags) else 1 for size in shape)
        return kept[one_of(draw, 0, 0, *range(len(shape))) :]

    lhs, rhs = one_of(draw, (shape, part()), (shape, part()), (part(), shape), (part(), part()))
    if name != "div":
        return Drawn(Case(f"broadcast_{name}", [lhs, rhs]), EXACT)
    terms = math.prod(np.broadcast_shapes(lhs, rhs)) // min(math.prod(lhs), math.prod(rhs))
    return Drawn(Case("broadcast_div", [lhs, positive(rhs)]), ROUNDED, terms)


@family
def slices(draw):
    shape = shape_of(draw)
    axis = axis_of(draw, shape)
    begin = [draw(st.integers(0, size - 1)) for size in shape]
    end = [draw(st.integers(start + 1, size)) for start, size in zip(begin, shape)]
    count = draw(st.integers(1, len(shape)))
    strided = {"begin": begin[:count], "end": end[:count], "step": each(draw, count, 1, 4)}
    parts = one_of(draw, *(n for n in range(1, 9) if shape[axis] % n == 0))
    squeezes = parts == shape[axis] and len(shape) > 1 and draw(flags)
    cases = [
        Case("slice", [shape], strided),
        Case("slice_axis", [shape], {"axis": axis, "begin": begin[axis], "end": end[axis]}),
        Case(
            "SliceChannel", [shape], {"axis": axis, "num_outputs": parts, "squeeze_axis": squeezes}
        ),
    ]
    return Drawn(one_of(draw, *cases), EXACT)


@family
def transpose(draw):
    shape = shape_of(draw)
    cases = [
        Case("transpose", [shape], {"axes": draw(st.permutations(range(len(shape))))}),
        Case("SwapAxis", [shape], {"dim1": axis_of(draw, shape), "dim2": axis_of(draw, shape)}),
    ]
    return Drawn(one_of(draw, *cases), EXACT)


@family
def repetition(draw):
    shape = shape_of(draw, most=5, limit=500)
    axis, count = axis_of(draw, shape), draw(sizes)
    n, c, h, w, b = *each(draw, 4, 1, 5), draw(st.integers(1, 3))
    cases = [
        Case("tile", [shape], {"reps": each(draw, draw(st.integers(1, 4)), 1, 3)}),
        Case("repeat", [shape], {"repeats": count, "axis": one_of(draw, axis, None)}),
        Case(
            "broadcast_axis", [resized(shape, axis, 1)], {"axis": (axis,), "size": (draw(widths),)}
        ),
        Case("reverse", [shape], {"axis": (axis,)}),
        Case("stack", [shape] * count, {"axis": axis, "num_args": count}),
        Case("depth_to_space", [(n, c * b * b, h, w)], {"block_size": b}),
        Case("space_to_depth", [(n, c, h * b, w * b)], {"block_size": b}),
    ]
    return Drawn(one_of(draw, *cases), EXACT)


@family
def concat(draw):
    shape = shape_of(draw, limit=500)
    axis = axis_of(draw, shape)
    parts = [resized(shape, axis, n) for n in draw(st.lists(widths, min_size=1, max_size=4))]
    return Drawn(Case("Concat", parts, {"dim": axis, "num_args": len(parts)}), EXACT)


@family
def lookups(draw):
    shape, mode = shape_of(draw, most=4), one_of(draw, "clip", "wrap")
    axis, table = axis_of(draw, shape) % len(shape), (draw(widths | lengths), draw(widths))
    many = shape_of(draw, most=2, limit=MAX_LONG_SIZE // max(math.prod(shape) // shape[axis], 100))
    others = shape[:axis] + shape[axis + 1 :] or (1,)

    def into(size, shape):
        return whole(draw, shape, -2, size + 2)

    sizes = {"input_dim": table[0], "output_dim": table[1]}
    cases = [
        Case("Embedding", [into(table[0], many), table], sizes),
        Case(
            "_embedding_gradient",
            [(*many, table[1]), into(table[0], many)],
            {"input_dim": table[0]},
        ),
        Case("take", [shape, into(shape[axis], many)], {"axis": axis, "mode": mode}),
        Case("pick", [shape, into(shape[axis], others)], {"axis": axis, "mode": mode}),
        Case("batch_take", [table, into(table[1], table[:1])]),
        Case("one_hot", [into(table[1], many)], {"depth": table[1], "off_value": -0.5}),
    ]
    return Drawn(one_of(draw, *cases), EXACT)


@family
def ordering(draw):
    shape = shape_of(draw)
    axis = one_of(draw, axis_of(draw, shape), shape.index(max(shape)), None)
    size = math.prod(shape) if axis is None else shape[axis]
    data = [Input(shape, *one_of(draw, (-2, 2), (-1000, 1000)))]
    order = {"axis": axis, "is_ascend": draw(flags)}
    indices = order | {"dtype": one_of(draw, "int32", "int64")}
    top = indices | {"k": min(size, one_of(draw, 0, 1, 5, draw(widths)))}
    cases = [
        Case("sort", data, order),
        Case("argsort", data, indices),
        *(Case("topk", data, top | {"ret_typ": x}) for x in ("both", "indices", "mask", "value")),
        *(Case(name, data, {"axis": axis}) for name in ("argmax", "argmin")),
        Case("argmax_channel", [(*shape, 2)]),
    ]
    return Drawn(one_of(draw, *cases), EXACT)


@family
def padding(draw):
    shape, mode = shape_of(draw, 1, 5, limit=2000), one_of(draw, "constant", "edge", "reflect")
    if draw(flags):
        shape = (draw(sizes), draw(widths), *each(draw, 2, 1, 12))
    spared = one_of(draw, 0, 2, 2)
    most = [0 if axis < spared else min(size - 1, 3) for axis, size in enumerate(shape)]
    margins = tuple(draw(st.integers(0, limit)) for limit in most for _ in range(2))
    attrs = {"mode": mode, "pad_width": margins, "constant_value": 1.5}
    return Drawn(Case("Pad", [shape], attrs), EXACT)


@family
def casts(draw):
    name, shape = one_of(draw, "Cast", "amp_cast"), shape_of(draw, limit=70_000)
    dtype = one_of(draw, "float16", "float32", "float64", *["int32", "int8"] * (name == "Cast"))
    return Drawn(Case(name, [shape], {"dtype": dtype}), EXACT)


def _sparse_matrix(draw):
    return one_of(draw, draw(sizes), draw(widths), draw(lengths) // 8), draw(widths)


@family
def sparse(draw):
    shape, width = _sparse_matrix(draw), draw(widths)
    own, other = one_of(draw, "row_sparse", "csr"), one_of(draw, "default", "row_sparse", "csr")
    table = {"input_dim": shape[0], "output_dim": shape[1], "sparse_grad": True}
    calls = [
        (Case("cast_storage", [shape], {"stype": other}), own),
        (Case(one_of(draw, "elemwise_add", "elemwise_sub"), [shape] * 2), own, other),
        (Case("elemwise_mul", [shape] * 2), own, other),
        (Case(one_of(draw, "square", "relu", "zeros_like"), [shape]), own),
        (Case("dot", [shape, (shape[1], width)]), "csr", other),
        (Case("dot", [shape, (shape[0], width)], {"transpose_a": True}), "csr", other),
        (Case("Embedding", [whole(draw, (width,), 0, shape[0]), shape], table), "default", other),
        (Case("_square_sum", [shape], {"axis": 1, "keepdims": True}), own),
    ]
    case, *stypes = one_of(draw, *calls)
    return Drawn(case, EXACT, stypes=tuple(stypes))
