"""What the families draw their calls from."""

import math
from typing import NamedTuple

from hypothesis import strategies as st

from addback.ops.registry import find
from addback.testing.comparison import TOLERANCES

from ...ops.cases import Case, Input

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


def with_parameters(name, data, attrs, bound=2):
    op = find(name).parse(attrs)
    shapes = op.parameter_shapes(data)
    return Case(
        name, [data, *(Input(shapes[x], -bound, bound) for x in op.input_names()[1:])], attrs
    )
