"""Pooling and convolutions."""

import math

from hypothesis import assume
from hypothesis import strategies as st

from addback.ops.definitions.nn.channels_last import to_last
from addback.ops.registry import find

from ...ops.cases import Case
from .drawing import (
    EXACT,
    FAMILIES,
    MAX_FLOPS,
    MAX_LONG_SIZE,
    MAX_PAD,
    ROUNDED,
    Drawn,
    Followers,
    each,
    family,
    flags,
    lengths,
    one_of,
    resized,
    shrunk,
    sizes,
    widths,
    with_parameters,
)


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


def _filtering(draw):
    """The attributes that Convolution and Deconvolution share, and the channels of a group."""
    rank, groups = draw(st.integers(1, 3)), one_of(draw, 1, 1, 2, 3, draw(widths))
    narrow = widths.map(lambda n: (n - 1) % (100 // groups) + 1)
    channels, filters = one_of(draw, (draw(narrow), draw(narrow)), (1, 1), (1, draw(narrow)))
    attrs = {"kernel": each(draw, rank, 1, (7, 4, 3)[rank - 1]), "stride": each(draw, rank, 1, 3)}
    attrs |= {"dilate": each(draw, rank, 1, one_of(draw, 1, 3))}
    attrs |= {"pad": each(draw, rank, 0, one_of(draw, 0, 1, 4)), "no_bias": draw(flags)}
    return attrs | {"num_group": groups, "num_filter": groups * filters}, groups * channels


def _filter_call(name, attrs, batch, channels, room):
    """On the smallest image that gives an output, enlarged by `room`."""
    axes = zip(attrs["kernel"], attrs["dilate"], attrs["pad"], attrs["stride"], room)
    spatial = []
    for kernel, dilate, pad, stride, extra in axes:
        overhang = (kernel - 1) * dilate + 1 - 2 * pad
        least = overhang if name == "Convolution" else 1 + math.ceil((1 - overhang) / stride)
        spatial.append(max(least, 1) + extra)
    return with_parameters(name, (batch, channels, *spatial), attrs)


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
def channels_last(draw):
    drawn = draw(FAMILIES[one_of(draw, "convolution", "deconvolution", "pooling")])
    name, data = drawn.case.op, to_last(drawn.case.inputs[0])
    attrs = drawn.case.attrs | {"layout": f"N{'DHW'[2 - len(data) :]}C"}
    return drawn._replace(case=with_parameters(name, data, attrs))
