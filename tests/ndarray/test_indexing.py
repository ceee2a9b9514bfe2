import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import basic_indices
from numpy.testing import assert_array_equal
from support.counting import imperative_steps

import addback as mx
from addback.core.errors import BadIndex
from addback.ndarray import selection

VALUES = np.arange(120, dtype="float32").reshape(2, 3, 4, 5)
LAYOUTS = ["default", "nhwc", "nChw8c"]
KEYS = [
    1, -1, np.int64(1), np.s_[:], np.s_[...], (), np.s_[1, 2, 3, 4], np.s_[1, 1:], np.s_[:, 1],
    np.s_[..., None, ::-2], np.s_[:, 5:], [1, 0], range(2), np.s_[0, :, [1, -1]],
    np.s_[[0, 1], ..., [[1], [2]]], np.s_[:, :, [0, 1], ..., [1, 2]], VALUES % 7 == 0,
    np.s_[:, [True, False, True]], np.s_[..., VALUES[0, 0] > 12], VALUES < 0,
]  # fmt: skip


def selected(key):
    return np.atleast_1d(VALUES[key])


@pytest.fixture(params=[0, 10**9], ids=["element by element", "through a reorder"])
def either_route(request, monkeypatch):
    for name in ("STRIDED_COST", "BLOCKED_COST"):
        monkeypatch.setattr(selection, name, request.param)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("key", KEYS)
def test_reading_and_assigning_match_numpy(key, layout, either_route):
    x, want = mx.nd.array(VALUES).to_layout(layout), VALUES.copy()
    assert_array_equal(x[key].asnumpy(), selected(key), strict=True)
    for value in (7, -VALUES[key], mx.nd.array(2 * VALUES[key], dtype="int32"), mx.nd.array([9])):
        x[key] = value
        want[key] = np.asarray(value).item() if np.size(value) == 1 else np.asarray(value)
        assert_array_equal(x.asnumpy(), want)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(basic_indices(VALUES.shape, allow_newaxis=True))
def test_exactly_the_contiguous_selections_are_views(key):
    x, want = mx.nd.array(VALUES), VALUES.copy()
    part = x[key]
    assert_array_equal(part.asnumpy(), selected(key), strict=True)
    part[:] = -1
    if (np.diff(selected(key).ravel()) == 1).all():
        want[key] = -1
    assert_array_equal(x.asnumpy(), want)


@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize(
    "key", [np.s_[::-3, 1], np.s_[[4, 0], None, ::2], np.s_[..., [[3], [1]]], 2]
)
def test_keys_of_a_view_that_is_no_byte_range_reach_its_base(key, layout, either_route):
    x, want = mx.nd.array(VALUES).to_layout(layout), VALUES.copy()
    view, mirror = x.reshape((20, 6))[3:9], want.reshape((20, 6))[3:9]
    assert_array_equal(view[key].asnumpy(), mirror[key], strict=True)
    view[key] = mirror[key] = -mirror[key]
    assert_array_equal(x.asnumpy(), want)


@pytest.mark.parametrize("is_recording", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize("key", [np.s_[1, 2, 3, 4], np.s_[:, 1, 2], np.s_[[0, 1], :, 0, 0]])
def test_a_small_write_moves_only_what_it_writes(key, layout, is_recording):
    x, want = mx.nd.zeros((2, 16, 9, 9)).to_layout(layout), np.zeros((2, 16, 9, 9))
    want[key] = 3
    with imperative_steps() as steps, (mx.autograd.record if is_recording else mx.autograd.pause)():
        x[key] = 1
        x[key] += 2
    assert_array_equal(x.asnumpy(), want)
    assert max(y.spec.size for step in steps for y in step.reads + step.writes) == want[key].size


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("key", KEYS)
def test_gradients_flow_through_reading_and_assigning(key, layout, either_route):
    x = mx.nd.array(VALUES).to_layout(layout)
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.zeros(x.shape)
        y[key] = x[key]
    y.backward(mx.nd.array(VALUES + 1))
    assert_array_equal(y.asnumpy(), VALUES * np.isin(VALUES, VALUES[key]))
    assert_array_equal(x.grad.asnumpy(), (VALUES + 1) * np.isin(VALUES, VALUES[key]))


def test_an_ndarray_index_may_hold_floats_or_booleans():
    x = mx.nd.array([5, 6, 7])
    assert x[mx.nd.array([2, -3])].asnumpy().tolist() == [7, 5]
    assert x[(x > 5).astype("bool")].asnumpy().tolist() == [6, 7]


def test_an_integer_gives_a_scalar_under_np_shape():
    with mx.np_shape():
        assert mx.nd.ones(3)[1].shape == ()


@pytest.mark.parametrize("target", [np.s_[1:], np.s_[:0:-1], [4, 3, 2, 1]])
def test_assignment_reads_the_old_values(target):
    x, want = mx.nd.arange(5), np.arange(5)
    x[target] = x[:4]
    want[target] = np.arange(4)
    assert_array_equal(x.asnumpy(), want)


@pytest.mark.parametrize(
    "key",
    [2, -3, (0,) * 5, [0, 2], [np.nan], [True], 1.0, "a", (..., ...), np.s_[::0], np.s_[0.5:],
     ([0, 1], [0, 1, 2]), [[0], [0, 1]], 2**70],
)  # fmt: skip
def test_a_bad_index_is_refused_before_any_write(key):
    x = mx.nd.array(VALUES)
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(BadIndex):
        x[key] = 0
    assert_array_equal(x.asnumpy(), VALUES)


@pytest.mark.parametrize("key", [np.s_[:], 1, [0, 1]])
def test_a_bad_value_is_refused_before_any_write(key):
    x = mx.nd.array(VALUES)
    for value in (np.ones(4), mx.nd.ones(4), "1", None, 1j):
        with pytest.raises(mx.MXNetError, match=r"cannot assign|expected real numbers"):
            x[key] = value
    assert_array_equal(x.asnumpy(), VALUES)


def test_large_integers_are_assigned_exactly():
    x = mx.nd.full(2, 2**60 + 1, dtype="int64")
    x[1] = 2**60 + 3
    assert x.asnumpy().tolist() == [2**60 + 1, 2**60 + 3]


def test_iteration_gives_views_of_rows():
    x = mx.nd.zeros((3, 2))
    for i, row in enumerate(x):
        row += i
    assert (len(x), x.asnumpy().tolist()) == (3, [[0, 0], [1, 1], [2, 2]])


@pytest.mark.parametrize("truth", [False, True])
@pytest.mark.parametrize("kind", [bool, np.bool_, np.array, lambda b: mx.nd.array(b, dtype=bool)])
def test_a_single_boolean_is_never_read_as_a_position(kind, truth):
    x, flag = mx.nd.array(VALUES), kind(truth)
    for key in (flag, (flag,), (0, flag), (..., flag), ([0, 1], flag)):
        with pytest.raises(BadIndex, match=f"single boolean {truth}"):
            x[key]
        with pytest.raises(BadIndex, match=f"single boolean {truth}"):
            x[key] = 0
    assert_array_equal(x.asnumpy(), VALUES)


def test_a_small_strided_selection_is_a_copy_on_the_same_context():
    x = mx.nd.arange(6, ctx=mx.cpu(1))
    y = x[::2]
    x[:] = 0
    assert (y.asnumpy().tolist(), y.context) == ([0, 2, 4], mx.cpu(1))
