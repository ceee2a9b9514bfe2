"""The operators on int8 codes. They have no public names, so these calls carry their operands."""

import numpy as np
from hypothesis import strategies as st
from support.codes import ACTIVATIONS, CodeCall, codes, convolution, dense, layer_call

from addback.ops.definitions.quantized.codes import JoinCodes, LargestCodes, Rescale
from addback.ops.definitions.quantized.integer import is_depthwise
from addback.ops.registry import find

from . import windows  # noqa: F401
from .drawing import FAMILIES, axis_of, each, flags, lengths, one_of, resized, shape_of, widths

BYTES = ("uint8", "int8")
DTYPES = (*BYTES, "int32", "float32")
CODE_FAMILIES = {}


def family(function):
    CODE_FAMILIES[function.__name__] = st.composite(function)()


def _layer(draw):
    """It and the shape of its data."""
    kind = one_of(draw, "3x3", "convolution", "large_convolution", "depthwise", "dense")
    if kind == "dense":
        shape = shape_of(draw, 2, 4) if draw(flags) else (draw(widths), draw(widths | lengths))
        return dense(draw(widths), draw(flags)), shape
    if kind in FAMILIES:
        case = draw(FAMILIES[kind]).case
        return find("Convolution").parse(case.attrs | {"no_bias": True}), case.inputs[0]
    channels, dilate, pad = draw(widths), each(draw, 2, 1, one_of(draw, 1, 3)), each(draw, 2, 0, 4)
    side = 3 if kind == "3x3" else one_of(draw, 3, 5, 7)
    image = [
        max((side - 1) * d + 1 - 2 * p, 1) + draw(st.integers(0, 16)) for d, p in zip(dilate, pad)
    ]
    shape = (draw(st.integers(1, 3)), channels, *image)
    if kind == "depthwise":
        window = {"stride": draw(st.integers(1, 3)), "dilate": dilate, "pad": pad}
        return convolution(channels, side, side, groups=channels, **window), shape
    if draw(st.integers(0, 3)) == 3:  # on each plane of a volume
        layer = convolution(draw(widths), 1, 3, 3, dilate=(1, *dilate), pad=(0, *pad))
        return layer, (*shape[:2], 2, *image)
    return convolution(draw(widths), 3, 3, dilate=dilate, pad=pad), shape


def _layer_call(draw, weights, dtypes):
    (layer, shape), dtype = _layer(draw), one_of(draw, *dtypes)
    inner = one_of(draw, *ACTIVATIONS)
    residual, outer = one_of(draw, None, *BYTES), one_of(draw, None, "relu", "clip")
    if dtype == "int32":  # no rounding then stands between the sums and the result
        inner, outer = inner and "relu", outer and "relu"
    elif is_depthwise(layer, shape) and draw(flags):
        weights = "float32"
    return layer_call(layer, shape, one_of(draw, *BYTES), dtype, weights, inner, residual, outer)


@family
def integer_layers(draw):
    return _layer_call(draw, one_of(draw, "any", "gentle"), DTYPES)


@family
def gentle_layers(draw):
    """For oneDNN."""
    return _layer_call(draw, "gentle", (*BYTES, "float32"))


@family
def unforced_layers(draw):
    """For whichever kernel this CPU gets."""
    return _layer_call(draw, "any", (*BYTES, "float32"))


def _values(draw, shape, dtype):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    if dtype == "float32":
        return np.float32(rng.integers(-1200, 1200, shape) / 4)
    return codes(rng, shape, dtype) >> (one_of(draw, 0, 23) if dtype == "int32" else 0)


def _factor(draw):
    return np.float32([one_of(draw, 0.5, 1, 0, 0.37, 2.9, 1e7)])


@family
def rescaling(draw):
    op = Rescale(dtype=np.dtype(one_of(draw, *DTYPES)), rectifies=draw(flags))
    return CodeCall(op, [_values(draw, shape_of(draw), one_of(draw, *DTYPES)), _factor(draw)])


@family
def joining(draw):
    shape, count = shape_of(draw, 1, 6, 2000), draw(st.integers(1, 3))
    axis = 1 if len(shape) > 1 and draw(flags) else axis_of(draw, shape)
    shapes = [resized(shape, axis, draw(widths)) for _ in range(count)]
    concat = find("Concat").parse({"dim": axis, "num_args": count})
    parts = [_values(draw, each, one_of(draw, *BYTES)) for each in shapes]
    op = JoinCodes(concat=concat, dtype=np.dtype(one_of(draw, *BYTES)))
    return CodeCall(op, [*parts, *(_factor(draw) for _ in parts)])


@family
def largest_codes(draw):
    case = draw(FAMILIES["pooling"]).case
    pooling = find("Pooling").parse(case.attrs | {"pool_type": "max"})
    return CodeCall(
        LargestCodes(pooling=pooling), [_values(draw, case.inputs[0], one_of(draw, *BYTES))]
    )
