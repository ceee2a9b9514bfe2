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
FAMILIES = {}

flags = st.booleans()
# Around the widths of vectors and of blocks, or anything.
widths = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 32, 33, 64]) | st.integers(1, 100)
sizes = st.integers(1, 5)


class Drawn(NamedTuple):
    case: Case
    tolerance: float
    terms: int = 1  # how many rounded terms, each of about 1, a gradient's element sums


def family(function):
    FAMILIES[function.__name__] = st.composite(function)()


def one_of(draw, *options):
    return draw(st.sampled_from(options))


def shape_of(draw, least=1, most=7, limit=MAX_SIZE):
    """Small sizes, but for the channels, the last axis or both."""
    shape = draw(st.lists(sizes, min_size=(rank := draw(st.integers(least, most))), max_size=rank))
    for axis in one_of(draw, [1], [-1], [1, -1], [0], []):
        shape[axis % rank] = draw(widths)
    while math.prod(shape) > limit:
        axis = one_of(draw, *(i for i, size in enumerate(shape) if size > 1))
        shape[axis] //= 2
    return tuple(shape)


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
    return Drawn(Case(name, [data], {"axis": axis}), ROUNDED)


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
    axis = one_of(draw, 1 % len(shape), -1, axis_of(draw, shape))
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
def resampling(draw):
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 9))
    if draw(st.integers(0, 2)) == 2:
        attrs = {"scale": draw(st.integers(1, 7)), "sample_type": "nearest", "num_args": 1}
        return Drawn(Case("UpSampling", [shape], attrs), EXACT)
    height, width = each(draw, 2, 1, 20)
    attrs = {"height": height, "width": width, "align_corners": draw(flags)}
    terms = math.ceil(height / shape[2]) * math.ceil(width / shape[3])
    return Drawn(Case("_contrib_BilinearResize2D", [shape], attrs), ROUNDED, terms)


def _filtering(draw):
    """The attributes that Convolution and Deconvolution share, and the channels of a group."""
    rank, groups = draw(st.integers(1, 3)), one_of(draw, 1, 1, 2, 3, draw(widths))
    narrow = widths.map(lambda n: (n - 1) % (100 // groups) + 1)
    channels, filters = one_of(draw, (draw(narrow), draw(narrow)), (1, 1), (1, draw(narrow)))
    attrs = {"kernel": each(draw, rank, 1, (7, 4, 3)[rank - 1]), "stride": each(draw, rank, 1, 3)}
    attrs |= {"dilate": each(draw, rank, 1, one_of(draw, 1, 3))}
    attrs |= {"pad": each(draw, rank, 0, one_of(draw, 0, 1, 4)), "no_bias": draw(flags)}
    spans = [(k - 1) * d + 1 for k, d in zip(attrs["kernel"], attrs["dilate"])]
    return attrs | {"num_group": groups, "num_filter": groups * filters}, groups * channels, spans


def _with_parameters(name, data, attrs, bound=2):
    op = find(name).parse(attrs)
    shapes = op.parameter_shapes(data)
    return Case(
        name, [data, *(Input(shapes[x], -bound, bound) for x in op.input_names()[1:])], attrs
    )


@family
def convolution(draw):
    """Exact, so not for Winograd's algorithm."""
    attrs, channels, spans = _filtering(draw)
    room = each(draw, len(spans), 0, (40, 9, 3)[len(spans) - 1])
    spatial = [max(span - 2 * p, 1) + n for span, p, n in zip(spans, attrs["pad"], room)]
    data = (draw(st.integers(1, 3)), channels, *spatial)
    return Drawn(_with_parameters("Convolution", data, attrs), EXACT)


@family
def deconvolution(draw):
    attrs, channels, spans = _filtering(draw)
    room = each(draw, len(spans), 0, (20, 5, 2)[len(spans) - 1])
    axes = zip(spans, attrs["pad"], attrs["stride"], room)
    spatial = [1 + max(math.ceil((2 * p + 1 - span) / s), 0) + n for span, p, s, n in axes]
    attrs["adj"] = tuple(draw(st.integers(0, stride - 1)) for stride in attrs["stride"])
    data = (draw(st.integers(1, 3)), channels, *spatial)
    return Drawn(_with_parameters("Deconvolution", data, attrs), EXACT)


@family
def fully_connected(draw):
    attrs = {"num_hidden": draw(widths), "no_bias": draw(flags), "flatten": draw(flags)}
    return Drawn(_with_parameters("FullyConnected", shape_of(draw, limit=2000), attrs), EXACT)


@family
def products(draw):
    m, k, n = (draw(widths) for _ in range(3))
    flip_a, flip_b = draw(flags), draw(flags)
    batch = each(draw, draw(st.integers(0, 3)), 1, 3)
    inputs = [batch + ((k, m) if flip_a else (m, k)), batch + ((n, k) if flip_b else (k, n))]
    attrs = {"transpose_a": flip_a, "transpose_b": flip_b}
    return Drawn(Case("batch_dot" if batch else "dot", inputs, attrs), EXACT)


@family
def rnn(draw):
    data, hidden = (draw(sizes), draw(sizes | widths), draw(widths)), draw(widths)
    attrs = {"mode": one_of(draw, "lstm", "gru", "rnn_tanh"), "state_size": hidden}
    attrs |= {"num_layers": draw(st.integers(1, 3)), "bidirectional": draw(flags)}
    case = _with_parameters("RNN", data, attrs | {"state_outputs": draw(flags)})
    # Weights this small keep rounding from growing with each step.
    bound = 1 / math.sqrt(max(data[2], 2 * hidden))
    case.inputs[1] = Input(case.inputs[1].shape, -bound, bound)
    return Drawn(case, ROUNDED)


@family
def updates(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    attrs = {"lr": one_of(draw, 0.1, 1), "wd": one_of(draw, 0, 0.05)}
    attrs |= {"rescale_grad": one_of(draw, 1, 0.3), "clip_gradient": one_of(draw, -1, 0, 0.4)}
    momentum = {"momentum": one_of(draw, 0.9, 0)}
    decays = {"beta1": one_of(draw, 0.9, 0), "beta2": one_of(draw, 0.999, 0.5)}
    cases = [
        Case("sgd_update", [shape] * 2, attrs),
        Case("sgd_mom_update", [shape] * 3, attrs | momentum),
        Case("nag_mom_update", [shape] * 3, attrs | momentum),
        Case("adam_update", [*[shape] * 3, positive(shape)], attrs | decays),
    ]
    return Drawn(one_of(draw, *cases), ROUNDED)
