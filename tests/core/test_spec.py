import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import addback as mx
from addback.core.spec import Excerpt, Spec

SHAPE = (4, 10, 2, 3)
ROW = 60


def test_a_view_of_plain_memory_is_a_byte_range():
    spec, offset = Spec(SHAPE, np.dtype("float64")).view((5, 7), 3)
    assert (spec.shape, spec.layout, offset) == ((5, 7), "default", 24)


@pytest.mark.parametrize(("tag", "row_bytes"), [("nhwc", 4 * ROW), ("nChw8c", 4 * 16 * 6)])
def test_whole_rows_keep_their_layout(tag, row_bytes):
    spec, offset = Spec(SHAPE, layout=tag).view((2, *SHAPE[1:]), ROW)
    assert (spec.layout, spec.nbytes, offset) == (tag, 2 * row_bytes, row_bytes)


@pytest.mark.parametrize(
    ("tag", "shape", "start"),
    [("nhwc", (4, ROW), 0), ("nhwc", (1, *SHAPE[1:]), 1), ("chwn", (1, *SHAPE[1:]), ROW)],
)
def test_any_other_view_is_an_excerpt_of_the_first_base(tag, shape, start):
    base = Spec(SHAPE, layout=tag)
    spec, offset = base.view(shape, start)
    assert (spec.layout, spec.nbytes, offset) == (Excerpt(base, start), base.nbytes, 0)
    assert spec.view((3,), 5)[0].layout == Excerpt(base, start + 5)


@pytest.mark.parametrize(("shape", "start"), [((241,), 0), ((2,), 239), ((1,), -1)])
def test_a_view_stays_inside_its_base(shape, start):
    with pytest.raises(IndexError, match="does not fit"):
        Spec(SHAPE).view(shape, start)


def test_same_bytes_looks_past_the_name_of_a_layout():
    assert Spec((2, 5, 1, 1), layout="nhwc").same_bytes(Spec((2, 5, 1, 1)))
    assert not Spec(SHAPE, layout="nhwc").same_bytes(Spec(SHAPE))
    assert not Spec(SHAPE, np.dtype("int32")).same_bytes(Spec(SHAPE))


@given(
    tag=st.sampled_from(["default", "nhwc", "chwn", "nChw8c"]),
    shape=st.sampled_from([(1, 10, 2, 3), (2, 10, 2, 3), (10, 2, 3), (7,), (3, 20)]),
    start=st.sampled_from([0, ROW, 2 * ROW]) | st.integers(0, 2 * ROW),
)
def test_a_view_reads_and_writes_its_own_elements(tag, shape, start):
    expected = np.arange(4 * ROW, dtype="float32")
    base = mx.nd.array(expected.reshape(SHAPE)).to_layout(tag)
    view, part = base._view(shape, start), expected[start : start + np.prod(shape)]
    np.testing.assert_array_equal(view.asnumpy().ravel(), part)
    view += 1000
    part += 1000
    np.testing.assert_array_equal(base.asnumpy().ravel(), expected)


def test_a_spec_is_a_value():
    def specs():
        blocked = Spec((2, 3, 4, 5), layout="nChw8c")
        excerpts = [blocked.view((7,), start)[0] for start in (0, 1)]
        others = [Spec((2, 3), np.dtype(name)) for name in ("float32", "float64", "int32", "bool")]
        return [blocked, blocked.laid_out("nhwc"), Spec((3, 2)), *excerpts, *others]

    assert specs() == specs()
    assert len({*specs(), *specs()}) == len(specs())
    assert Spec((np.int64(2),), np.dtype(np.longlong)) == Spec((2,), np.dtype("int64"))
