import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from support.numpy_mode import check

import addback as mx
from addback.base import MXNetError

ANY_SHAPE = array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
MATRICES = array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=3)
STEPS = st.integers(-4, 4)


def sample(shape, seed=0):
    return np.asarray(np.random.default_rng(seed).uniform(-2, 2, shape))


def check_call(name, shape, *args):
    def compute(np, x, **out):
        return getattr(np, name)(x, *args, **out)

    check(compute, sample(shape), dtype="float64", takes_out=True)


def axes_of(shape, count):
    """Different axes, each counted from either end."""
    order = st.permutations(range(len(shape)))
    return st.builds(
        lambda axes, ends: tuple(a - end * len(shape) for a, end in zip(axes[:count], ends)),
        order,
        st.lists(st.booleans(), min_size=count, max_size=count),
    )


@pytest.mark.parametrize(
    "call",
    [
        ("ravel",),
        ("squeeze",),
        ("expand_dims", -1),
        ("tile", (2, 1)),
        ("repeat", 2),
        ("resize", (2, 4)),
        ("flip",),
        ("roll", -2),
        ("diagflat", -1),
    ],
    ids=str,
)
@pytest.mark.parametrize("shape", [(), (2, 0), (2, 1, 3)])
def test_functions_of_any_shape(call, shape):
    check_call(call[0], shape, *call[1:])


@settings(max_examples=10)
@given(MATRICES, STEPS, st.data())
def test_functions_of_two_axes(shape, k, data):
    axes = data.draw(axes_of(shape, 2))
    check_call("swapaxes", shape, *axes)
    check_call("moveaxis", shape, axes, data.draw(axes_of(shape, 2)))
    check_call("flip", shape, axes)
    check_call("rot90", shape, k, axes)
    check_call("roll", shape, (k, 1), axes)
    check_call("diagonal", shape, k, *axes)
    check_call("trace", shape, k, *axes)
    check_call("tril", shape, k)


@pytest.mark.parametrize(
    "call",
    [
        *[("rot90", (2, 3), k) for k in range(4)],
        ("fliplr", (2, 3)),
        ("flipud", (2, 3)),
        ("roll", (2, 3), 1, (0, 1)),
        ("roll", (2, 3), (1, 4), 1),
        ("diag", (3,), 1),
        ("diag", (3, 2), -1),
        ("tril", (3,)),
        ("repeat", (2, 3), 2, 1),
        ("resize", (2, 3), 4),
        ("squeeze", (1, 2, 1), -1),
        ("broadcast_to", (), (2,)),
        ("broadcast_to", (2, 1), (2, 2, 3)),
        ("broadcast_to", (1,), (2, 0)),
        ("pad", (2, 2), 1),
    ],
    ids=str,
)
def test_single_calls(call):
    check_call(*call)


@pytest.mark.parametrize(
    "mode", ["constant", "edge", "reflect", "symmetric", "wrap", "maximum", "minimum"]
)
@pytest.mark.parametrize("widths", [(1, 0), ((0, 3), (4, 1))])
def test_pad(mode, widths):
    check_call("pad", (2, 3), widths, mode)


def test_pad_with_a_value():
    check(lambda np, x: np.pad(x, 1, constant_values=2.5), sample(2))


def test_tril_drops_what_is_not_finite():
    assert mx.np.tril(mx.np.array([[1, np.nan], [2, 3]])).tolist() == [[1, 0], [2, 3]]


@settings(max_examples=6)
@given(ANY_SHAPE, ANY_SHAPE)
def test_functions_with_an_output_for_each_input(first, second):
    for name in ("atleast_1d", "atleast_2d", "atleast_3d"):
        check(lambda np, *xs, name=name: getattr(np, name)(*xs), sample(first), sample(second, 1))


@pytest.mark.parametrize("options", [{}, {"indexing": "ij"}, {"sparse": True}])
def test_meshgrid(options):
    check(lambda np, *xs: np.meshgrid(*xs, **options), sample(2), sample(3), sample(()))


def test_broadcast_arrays_keep_their_dtypes():
    made = mx.np.broadcast_arrays(mx.np.ones((2, 1)), mx.np.ones(3, "int32"))
    assert [(x.shape, x.dtype) for x in made] == [((2, 3), "float32"), ((2, 3), "int32")]


@pytest.mark.parametrize("name", ["stack", "vstack", "hstack", "dstack", "column_stack"])
@pytest.mark.parametrize("shape", [(), (2,), (2, 0), (2, 1, 2)])
def test_stacks(name, shape):
    def compute(np, *xs, **out):
        return getattr(np, name)(xs, **out)

    check(compute, sample(shape), sample(shape, 1), takes_out=True)


@pytest.mark.parametrize("axis", [None, -1])
def test_concatenate(axis):
    def compute(np, *xs, **out):
        return np.concatenate(xs, axis, **out)

    check(compute, sample((2, 1)), sample((2, 0)), sample((2, 3)), takes_out=True)
    check(compute, sample(2), np.arange(3, dtype="int32"), dtype="float64")


def test_append_takes_numbers_and_lists_unrounded():
    x = mx.np.ones(1, "float64")
    assert mx.np.append(mx.np.append(x, 0.1), [0.2, 3]).tolist() == [1, 0.1, 0.2, 3]


@pytest.mark.parametrize("name", ["split", "array_split", "vsplit", "hsplit", "dsplit"])
@pytest.mark.parametrize("cuts", [1, 2, [1, 1, 5], [-1]], ids=str)
def test_splits(name, cuts):
    check(lambda np, x: getattr(np, name)(x, cuts), sample((2, 2, 2)))
    assert type(getattr(mx.np, name)(mx.np.ones((2, 2, 2)), cuts)) is list


def test_uneven_splits():
    check(lambda np, x: np.array_split(x, 3), sample(5))
    check(lambda np, x: np.hsplit(x, [2]), sample(5))


@pytest.mark.parametrize(
    ("codes", "reverse", "expected"),
    [
        ((-2, -3, -1), False, (6, 20)),
        ((-5, -4), False, (6, 4, 5)),
        ((-6, -1, 2, -4), False, (3, 2, 1, 4, 5)),
        ((-4, -5), True, (6, 1, 20)),
        ((-1, 1, 5, -6), True, (24, 1, 5)),
    ],
)
def test_reshape_codes(codes, reverse, expected):
    y = mx.npx.reshape(mx.np.arange(120).reshape(6, 1, 4, 5), codes, reverse)
    assert y.tolist() == np.arange(120).reshape(expected).tolist()


def test_sizes_of_arrays_and_lists():
    for x in (mx.np.ones((1, 3)), [[1, 2, 3]]):
        assert (mx.np.shape(x), mx.np.ndim(x), mx.np.size(x), mx.np.size(x, 0)) == ((1, 3), 2, 3, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: mx.np.split(x, 2, 1), "into 2 equal parts"),
        (lambda x: mx.np.hsplit(x, 2), "into 2 equal parts"),
        (lambda x: mx.np.split(x, 0), "into 0 parts"),
        (lambda x: mx.np.split(x, [2, 1]), "do not ascend"),
        (lambda x: mx.np.concatenate([]), "no array"),
        (lambda x: mx.np.vstack([x, x.T]), "cannot join"),
        (lambda x: mx.np.broadcast_to(x, 3), "cannot broadcast"),
        (lambda x: mx.np.broadcast_arrays(x, x.T), "do not broadcast"),
        (lambda x: mx.np.pad(x, -1), "pad_width"),
        (lambda x: mx.np.pad(x, (1, 2, 3, 4)), "pad_width"),
        (lambda x: mx.np.pad(x, 1, "reflect", reflect_type="odd"), "reflect_type"),
        (lambda x: mx.np.pad(x, 1, "maximum", stat_length=1), "stat_length"),
        (lambda x: mx.np.pad(x, 1, constant_values=(1, 2)), "constant_values"),
        (lambda x: mx.np.roll(x, (1, 2, 3), (0, 1)), "differ in length"),
        (lambda x: mx.np.trace(x.ravel()), "two axes"),
        (lambda x: mx.npx.reshape(x, (-3, -1)), "size 2"),
        (lambda x: mx.npx.reshape(x, (-5, -2)), "do not fit"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(MXNetError, match=message):
        call(mx.np.ones((2, 3)))


def test_graphs_nest_the_widths_of_pad_as_mxnet_does():
    padded = mx.sym.np.pad(mx.sym.var("x").as_np_ndarray(), [(1, 2), (3, 4)])
    assert padded.list_attr()["pad_width"] == "((1, 2), (3, 4))"
