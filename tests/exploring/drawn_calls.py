"""Strategies that draw a call of each family of fast kernels.

Inputs are small multiples of 1/4. Sums of their products are then exact in float32 in any order,
and a tie at ReLU, clip or max is a tie in float64 too.
"""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from addback.ops.registry import find
from addback.testing.comparison import TOLERANCES

from ..ops.cases import Case, Input

EXACT, ROUNDED = 0, TOLERANCES["float32"]
MAX_SIZE = 6000
MAX_LONG_SIZE, MAX_FLOPS = 400_000, 200_000_000  # what float64 NumPy checks in a moment
MAX_PAD = 30
FAMILIES = {}

flags = st.booleans()
# Around the widths of vectors and of blocks, or anything.
widths = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 32, 33, 64]) | st.integers(1, 100)
sizes = st.integers(1, 5)
# Long enough that a kernel splits them into blocks, or over threads.
lengths = st.sampled_from([512, 1023, 1024, 1025, 2048, 4096, 4097]) | st.integers(200, 8000)


class Followers(NamedTuple):
    """What follows a call in a graph, in this order, for the executor to fuse with it."""

    norm: dict | None  # the attributes of a BatchNorm on its moving statistics
    adds_residual: bool
    activation: str | None
    attention: dict | None = None  # the attributes of a softmax, whose result weighs some values


class Drawn(NamedTuple):
    case: Case
    tolerance: float
    terms: int = 1  # how many rounded terms, each of about 1, a gradient's element sums
    followers: Followers | None = None
    stypes: tuple[str, ...] = ()  # of the inputs


def family(function):
    FAMILIES[function.__name__] = st.composite(function)()


def one_of(draw, *options):
    return draw(st.sampled_from(options))


def shape_of(draw, least=1, most=7, limit=MAX_SIZE):
    """Small sizes, but for the channels, the last axis or both. Now and then one axis is long."""
    shape = draw(st.lists(sizes, min_size=(rank := draw(st.integers(least, most))), max_size=rank))
    for axis in one_of(draw, [1], [-1], [1, -1], [0], []):
        shape[axis % rank] = draw(widths)
    while math.prod(shape) > limit:
        axis = one_of(draw, *(i for i, size in enumerate(shape) if size > 1))
        shape[axis] //= 2
    if limit >= MAX_SIZE and draw(st.integers(0, 3)) == 3:
        axis = axis_of(draw, shape) % rank
        shape = shrunk(resized(shape, axis, 1), lambda others: math.prod(others) <= 24)
        shape[axis] = draw(lengths)
    return tuple(shape)


def shrunk(numbers, fits, spared=None):
    """Halve the largest until they fit. The one at `spared` goes last."""
    numbers = list(numbers)
    while not fits(numbers) and max(numbers) > 1:
        larger = (i for i, n in enumerate(numbers) if n > 1)
        numbers[max(larger, key=lambda i: (i != spared, numbers[i]))] //= 2
    return numbers


def axis_of(draw, shape):
    return draw(st.integers(-len(shape), len(shape) - 1))


def resized(shape, axis, size):
    changed = list(shape)
    changed[axis] = size
    return tuple(changed)


def each(draw, rank, least, most):
    return tuple(draw(st.integers(least, most)) for _ in range(rank))


def positive(shape):
    return Input(shape, 1, 2)


def whole(draw, shape, low, high):
    """Indices or lengths."""
    dtype = one_of(draw, "float32", "int32", "int64", "float64")
    return Input(shape, low, high, whole=True, dtype=dtype)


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
def activation(draw):
    data = Input(shape_of(draw), *one_of(draw, (-2, 2), (-100, 100)))
    name = one_of(draw, "sigmoid", "tanh", "softrelu", "leaky", "elu", "gelu")
    if name in ("sigmoid", "tanh", "softrelu"):
        return Drawn(Case("Activation", [data], {"act_type": name}), ROUNDED)
    attrs = {"act_type": name, "slope": one_of(draw, 0.25, 0, 1, 2, -1.5)}
    return Drawn(Case("LeakyReLU", [data], attrs), EXACT if name == "leaky" else ROUNDED)


@family
def prelu(draw):
    shape = shape_of(draw)
    gamma = one_of(draw, shape[:2][-1:], shape[:2][-1:], (1,))
    return Drawn(Case("LeakyReLU", [shape, gamma], {"act_type": "prelu"}), EXACT)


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
def softmax(draw):
    shape = shape_of(draw)
    axis, name = axis_of(draw, shape), one_of(draw, "softmax", "log_softmax")
    data = Input(shape, *one_of(draw, (-2, 2), (-100, 100), (-1000, -996)))
    attrs = {"axis": axis, "temperature": one_of(draw, None, None, 2, -4)}
    return Drawn(Case(name, [data], attrs), ROUNDED)


@family
def softmax_output(draw):
    shape, kind = shape_of(draw, 2, 4), one_of(draw, "multi_output", "preserve_shape", "")
    rows, classes, positions = (
        find("SoftmaxOutput").parse({kind: True} if kind else {}).blocks(shape)
    )
    label = {"multi_output": (rows, positions), "preserve_shape": shape[:-1], "": (rows,)}[kind]
    assume(label != shape)
    ignores = draw(flags)
    attrs = {"use_ignore": ignores, "normalization": one_of(draw, "null", "batch", "valid")}
    attrs |= {"grad_scale": one_of(draw, 1, -2)} | ({kind: True} if kind else {})
    attrs |= {} if kind == "multi_output" else {"smooth_alpha": one_of(draw, 0, 0.25)}
    return Drawn(
        Case("SoftmaxOutput", [shape, whole(draw, label, -ignores, classes)], attrs), ROUNDED
    )


@family
def masked_softmax(draw):
    shape = shape_of(draw)
    lengths = whole(draw, shape[:-1] or (1,), 0, shape[-1] + 1)
    attrs = {"use_length": True, "temperature": one_of(draw, None, 2, -4)}
    return Drawn(Case("softmax", [shape, lengths], attrs), ROUNDED)


@family
def dropout(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    axes = one_of(draw, (), (), tuple(i for i in range(len(shape)) if draw(flags)))
    attrs = {"p": one_of(draw, 0.5, 0.75, 1), "axes": axes}
    return Drawn(Case("Dropout", [shape], attrs, training=True), EXACT)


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
def sequence_mask(draw):
    shape, axis = shape_of(draw, 2, limit=one_of(draw, MAX_SIZE, 70_000)), one_of(draw, 0, 1)
    attrs = {"use_sequence_length": True, "axis": axis, "value": one_of(draw, 0, -1.5)}
    steps = whole(draw, (shape[1 - axis],), 0, shape[axis] + 2)
    return Drawn(Case("SequenceMask", [shape, steps], attrs), EXACT)


@family
def layer_norm(draw):
    shape = shape_of(draw)
    axis = one_of(draw, -1, len(shape) - 1, axis_of(draw, shape))
    attrs = {"axis": axis, "eps": _eps(draw, shape[axis])}
    inputs = [shape, (shape[axis],), (shape[axis],)]
    return Drawn(Case("LayerNorm", inputs, attrs), ROUNDED, math.prod(shape) // shape[axis])


@family
def batch_norm(draw):
    shape = shape_of(draw)
    return _batch_norm(draw, shape, one_of(draw, 1 % len(shape), -1, axis_of(draw, shape)))


def _batch_norm(draw, shape, axis):
    channel, terms = (shape[axis],), math.prod(shape) // shape[axis]
    attrs = {"axis": axis, "eps": _eps(draw, terms), "momentum": one_of(draw, 0.9, 0, 0.5)}
    attrs |= {"fix_gamma": draw(flags), "use_global_stats": one_of(draw, False, False, True)}
    inputs = [shape, channel, channel, channel, positive(channel)]
    return Drawn(Case("BatchNorm", inputs, attrs, training=draw(flags)), ROUNDED, terms)


def _eps(draw, count):
    """A few values may be nearly equal, and then only eps keeps the division well conditioned."""
    return one_of(draw, 0.25, 1, *[1e-5] * (count >= 24))


@family
def lrn(draw):
    attrs = {"nsize": one_of(draw, 5, 1, 3, 7, 17), "alpha": one_of(draw, 1e-4, 0.5)}
    attrs |= {"beta": one_of(draw, 0.75, 0.5, 1), "knorm": one_of(draw, 2, 1)}
    return Drawn(Case("LRN", [shape_of(draw, 3, 6)], attrs), ROUNDED)


@family
def pooling(draw):
    rank, kind = draw(st.integers(1, 3)), one_of(draw, "max", "avg")
    kernel = each(draw, rank, 1, 5 if rank < 3 else 3)
    pad = tuple(one_of(draw, 0, *range(k), *range(k + 1)) for k in kernel)
    convention = one_of(draw, "valid", "full", *["same"] * (rank == 1 and not any(pad)))
    room = each(draw, rank, 0, (40, 9, 3)[rank - 1])
    spatial = [max(k - 2 * p, 1) + n for k, p, n in zip(kernel, pad, room)]
    attrs = {"kernel": kernel, "stride": each(draw, rank, 1, 4), "pad": pad, "pool_type": kind}
    attrs |= {"pooling_convention": convention, "count_include_pad": draw(flags)}
    attrs |= {"global_pool": draw(st.integers(0, 7)) == 7}
    shape = (draw(st.integers(1, 3)), draw(widths), *spatial)
    assume(find("Pooling").parse(attrs).every_window_holds_data(shape))
    return Drawn(Case("Pooling", [shape], attrs), EXACT if kind == "max" else ROUNDED)


@family
def large_pooling(draw):
    """Wide windows with their padding, on an axis that may be long."""
    rank, kind = draw(st.integers(1, 3)), one_of(draw, "max", "avg", "avg")
    kernel = tuple(shrunk(each(draw, rank, 1, 2 * MAX_PAD), lambda k: math.prod(k) <= 200))
    pad = tuple(draw(st.integers(0, min(k - 1, MAX_PAD))) for k in kernel)
    least = [max(k - 2 * p, 1) for k, p in zip(kernel, pad)]
    attrs = {"kernel": kernel, "stride": each(draw, rank, 1, one_of(draw, 1, 4, 20)), "pad": pad}
    attrs |= {"pool_type": kind, "pooling_convention": one_of(draw, "valid", "full")}
    attrs |= {"count_include_pad": draw(flags), "global_pool": draw(st.integers(0, 3)) == 3}

    def fits(numbers):
        padded = (n + k + p for n, k, p in zip(numbers[2:], least, pad))
        return math.prod([*numbers[:2], *padded]) * math.prod(kernel) <= MAX_FLOPS // 100

    long = draw(st.integers(0, rank + 1))
    numbers = (draw(sizes), draw(widths), *each(draw, rank, 1, 12))
    batch, channels, *room = shrunk(resized(numbers, long, draw(widths | lengths)), fits, long)
    shape = (batch, channels, *(k + n - 1 for k, n in zip(least, room)))
    assume(find("Pooling").parse(attrs).every_window_holds_data(shape))
    return Drawn(Case("Pooling", [shape], attrs), EXACT if kind == "max" else ROUNDED)


@family
def resampling(draw):
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 9))
    if draw(st.integers(0, 2)) == 2:
        attrs = {"scale": draw(st.integers(1, 7)), "sample_type": "nearest", "num_args": 1}
        return Drawn(Case("UpSampling", [shape], attrs), EXACT)
    height, width = each(draw, 2, 1, 20)
    attrs = {"height": height, "width": width, "align_corners": draw(flags)}
    terms = math.ceil(height / shape[2]) * math.ceil(width / shape[3])
    return Drawn(Case("_contrib_BilinearResize2D", [shape], attrs), ROUNDED, terms)


@family
def adaptive_pooling(draw):
    shape = (draw(st.integers(1, 3)), draw(widths | st.just(300)), *each(draw, 2, 1, 12))
    attrs = {"output_size": one_of(draw, (1,), each(draw, 2, 1, 14))}
    return Drawn(Case("_contrib_AdaptiveAvgPooling2D", [shape], attrs), ROUNDED)


@family
def roi_align(draw):
    """With these bins and samples, no point is rounded to the other side of the image's edge."""
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 12))
    rng, count = np.random.default_rng(draw(st.integers(0, 99))), draw(widths)
    corners, sides = rng.integers(-6, 24, (count, 2)) / 2, rng.choice([0, 1, 4, 16], (count, 2))
    rois = np.column_stack([rng.integers(-1, shape[0], count), corners, corners + sides])
    attrs = {"pooled_size": (one_of(draw, 1, 2, 4), one_of(draw, 1, 2, 8)), "aligned": draw(flags)}
    attrs |= {"spatial_scale": one_of(draw, 1, 0.5), "sample_ratio": one_of(draw, -1, 1, 2)}
    return Drawn(Case("_contrib_ROIAlign", [shape, Input(rois.shape, values=rois)], attrs), ROUNDED)


@family
def boxes(draw):
    images, count = draw(sizes), draw(widths | st.integers(200, 1500))
    formats = [one_of(draw, "corner", "center") for _ in range(2)]
    data = Input((images, count, draw(st.integers(6, 8))), -1, one_of(draw, 3, 20))
    attrs = {"overlap_thresh": one_of(draw, 0, 0.25, 0.5), "topk": one_of(draw, -1, 1, 50, 400)}
    attrs |= {"id_index": one_of(draw, -1, 0), "background_id": one_of(draw, -1, 0)}
    attrs |= {"force_suppress": draw(flags), "in_format": formats[0], "out_format": formats[1]}
    decoding = {"std0": 0.5, "std3": 0.25, "clip": one_of(draw, -1, 0.5), "format": formats[0]}
    cases = [
        Drawn(Case("_contrib_box_nms", [data], attrs), EXACT),
        Drawn(Case("_contrib_box_decode", [(images, count, 4), (1, count, 4)], decoding), ROUNDED),
    ]
    return one_of(draw, *cases)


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


def _filtering(draw):
    """The attributes that Convolution and Deconvolution share, and the channels of a group."""
    rank, groups = draw(st.integers(1, 3)), one_of(draw, 1, 1, 2, 3, draw(widths))
    narrow = widths.map(lambda n: (n - 1) % (100 // groups) + 1)
    channels, filters = one_of(draw, (draw(narrow), draw(narrow)), (1, 1), (1, draw(narrow)))
    attrs = {"kernel": each(draw, rank, 1, (7, 4, 3)[rank - 1]), "stride": each(draw, rank, 1, 3)}
    attrs |= {"dilate": each(draw, rank, 1, one_of(draw, 1, 3))}
    attrs |= {"pad": each(draw, rank, 0, one_of(draw, 0, 1, 4)), "no_bias": draw(flags)}
    return attrs | {"num_group": groups, "num_filter": groups * filters}, groups * channels


def _with_parameters(name, data, attrs, bound=2):
    op = find(name).parse(attrs)
    shapes = op.parameter_shapes(data)
    return Case(
        name, [data, *(Input(shapes[x], -bound, bound) for x in op.input_names()[1:])], attrs
    )


def _filter_call(name, attrs, batch, channels, room):
    """On the smallest image that gives an output, enlarged by `room`."""
    axes = zip(attrs["kernel"], attrs["dilate"], attrs["pad"], attrs["stride"], room)
    spatial = []
    for kernel, dilate, pad, stride, extra in axes:
        overhang = (kernel - 1) * dilate + 1 - 2 * pad
        least = overhang if name == "Convolution" else 1 + math.ceil((1 - overhang) / stride)
        spatial.append(max(least, 1) + extra)
    return _with_parameters(name, (batch, channels, *spatial), attrs)


def _adjustment(draw, attrs):
    return {"adj": tuple(draw(st.integers(0, stride - 1)) for stride in attrs["stride"])}


def _small_filter(draw, name, rooms):
    attrs, channels = _filtering(draw)
    attrs |= _adjustment(draw, attrs) if name == "Deconvolution" else {}
    rank = len(attrs["kernel"])
    room = each(draw, rank, 0, rooms[rank - 1])
    return _filter_call(name, attrs, draw(st.integers(1, 3)), channels, room)


def _large_filter(draw, name):
    """Much padding, or one long size: the batch, the groups, their channels or filters, an axis."""
    rank = one_of(draw, 2, 1, 2, 3)
    side = one_of(draw, 1, 3, None, None)
    kernel = (side,) * rank if side else each(draw, rank, 1, (15, 7, 3)[rank - 1])
    attrs = {"kernel": kernel, "stride": each(draw, rank, 1, one_of(draw, 1, 2, 4))}
    attrs |= {"dilate": each(draw, rank, 1, one_of(draw, 1, 1, 3, 12 // rank))}
    if rank > 1 and draw(st.integers(0, 4)) == 4:  # the strided windows of Winograd's algorithm
        last = {"kernel": one_of(draw, (3, 3), (7, 7), (7, 2)), "stride": (2, 2), "dilate": (1, 1)}
        attrs = {key: (*sizes[:-2], *last[key]) for key, sizes in attrs.items()}
    pads = each(draw, rank, 1, one_of(draw, 1, 2, MAX_PAD, MAX_PAD) + 1)
    pads = shrunk(pads, lambda numbers: math.prod(numbers) <= 2 * MAX_PAD**2)
    attrs |= {"pad": tuple(n - 1 for n in pads), "no_bias": draw(flags)}
    attrs |= _adjustment(draw, attrs) if name == "Deconvolution" else {}

    groups, is_depthwise = one_of(draw, (1, False), (1, False), (2, False), (3, False), (19, True))
    numbers = [draw(sizes), groups, *((1, 1) if is_depthwise else (draw(widths), draw(widths)))]
    numbers += each(draw, rank, 1, (60, 20, 6)[rank - 1])
    long = one_of(draw, None, *range(len(numbers)))
    if long is not None:
        numbers[long] = draw(lengths)

    def call(numbers):
        batch, groups, channels, filters, *room = numbers
        counts = {"num_group": groups, "num_filter": groups * filters}
        return _filter_call(name, attrs | counts, batch, groups * channels, [n - 1 for n in room])

    def fits(numbers):
        case = call(numbers)
        data, weight = case.inputs[0], case.inputs[1].shape
        output = find(name).parse(case.attrs).infer_shape(data)
        pixels = data[0] * max(math.prod(data[2:]), math.prod(output[2:]))
        is_small = max(map(math.prod, (data, weight, output))) <= MAX_LONG_SIZE
        return is_small and 2 * pixels * math.prod(weight) <= MAX_FLOPS

    return call(shrunk(numbers, fits, long))


@family
def convolution(draw):
    return Drawn(_small_filter(draw, "Convolution", (40, 9, 3)), EXACT)


@family
def deconvolution(draw):
    return Drawn(_small_filter(draw, "Deconvolution", (20, 5, 2)), EXACT)


@family
def large_convolution(draw):
    return Drawn(_large_filter(draw, "Convolution"), EXACT)


@family
def large_deconvolution(draw):
    return Drawn(_large_filter(draw, "Deconvolution"), EXACT)


@family
def fused_convolution(draw):
    """Each variance plus this eps is a power of 4, so that folding the norm rounds nothing."""
    name = "Convolution"
    case = _large_filter(draw, name) if draw(flags) else _small_filter(draw, name, (40, 9, 3))
    norm = one_of(draw, None, *({"eps": 0.25, "fix_gamma": fix} for fix in (False, True)))
    activation = one_of(draw, "relu", "clip", "leaky", "prelu", "hard swish", None)
    return Drawn(
        case,
        ROUNDED if activation == "hard swish" else EXACT,
        followers=Followers(norm, draw(flags), activation),
    )


@family
def fused_norm(draw):
    drawn = _batch_norm(draw, shape_of(draw, 2, 5), 1)
    activation = one_of(draw, "relu", "clip", "hard swish", None)
    return drawn._replace(followers=Followers(None, draw(flags) or not activation, activation))


@family
def fully_connected(draw):
    attrs = {"num_hidden": draw(widths), "no_bias": draw(flags), "flatten": draw(flags)}
    return Drawn(_with_parameters("FullyConnected", shape_of(draw, limit=2000), attrs), EXACT)


@family
def fused_dense(draw):
    rows, features, hidden = (
        _long_product_sizes(draw) if draw(flags) else (draw(widths) for _ in range(3))
    )
    case = _with_parameters(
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
    return Drawn(_with_parameters("FullyConnected", (rows, features), attrs), EXACT)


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


@family
def rnn(draw):
    data, hidden = (draw(sizes), draw(sizes | widths), draw(widths)), draw(widths)
    if draw(st.integers(0, 3)) == 3:
        data, hidden = resized((2, 3, 5), one_of(draw, 1, 2), draw(lengths)), hidden % 20 + 1
    attrs = {"mode": one_of(draw, "lstm", "gru", "rnn_tanh"), "state_size": hidden}
    attrs |= {"num_layers": draw(st.integers(1, 3)), "bidirectional": draw(flags)}
    attrs |= {"projection_size": draw(widths)} if attrs["mode"] == "lstm" and draw(flags) else {}
    case = _with_parameters("RNN", data, attrs | {"state_outputs": draw(flags)})
    # Weights this small keep rounding from growing with each step.
    bound = 1 / math.sqrt(max(data[2], 2 * hidden, 2 * attrs.get("projection_size", 0)))
    case.inputs[1] = Input(case.inputs[1].shape, -bound, bound)
    case.training = draw(flags)
    return Drawn(case, ROUNDED, data[0] * data[1])


@family
def updates(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    attrs = {"lr": one_of(draw, 0.1, 1), "wd": one_of(draw, 0, 0.05)}
    attrs |= {"rescale_grad": one_of(draw, 1, 0.3), "clip_gradient": one_of(draw, -1, 0, 0.4)}
    momentum = {"momentum": one_of(draw, 0.9, 0)}
    decays = {"beta1": one_of(draw, 0.9, 0), "beta2": one_of(draw, 0.999, 0.5)}
    bound = {"clip_weights": one_of(draw, -1, 1.5)}
    cases = [
        Case("sgd_update", [shape] * 2, attrs),
        Case("sgd_mom_update", [shape] * 3, attrs | momentum),
        Case("nag_mom_update", [shape] * 3, attrs | momentum),
        Case("adam_update", [*[shape] * 3, positive(shape)], attrs | decays),
        Case("rmsprop_update", [shape, shape, positive(shape)], attrs | bound),
        Case("rmspropalex_update", [shape, shape, Input(shape, 5, 6), shape, shape], attrs | bound),
        Case("ftrl_update", [*[shape] * 3, positive(shape)], attrs),
        Case("_adagrad_update", [shape, shape, positive(shape)], attrs),
        Case("_adadelta_update", [shape, shape, positive(shape), positive(shape)], attrs),
    ]
    return Drawn(one_of(draw, *cases), ROUNDED)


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


@family
def lazy_updates(draw):
    case, own = draw(FAMILIES["updates"]).case, one_of(draw, "default", "row_sparse")
    return Drawn(case, ROUNDED, stypes=(own, "row_sparse", *[own] * (len(case.inputs) - 2)))
