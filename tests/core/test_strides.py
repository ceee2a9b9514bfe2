"""Regions select the elements that NumPy's views do."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from addback.core.spec import Spec, Strided
from addback.core.strides import Region
from addback.core.types import FLOAT32


def positions(region):
    steps = zip(np.indices(region.shape), region.strides)
    return region.start + sum(index * stride for index, stride in steps)


@st.composite
def views(draw):
    """A region, and the same view of an array that holds its own positions."""
    shape = tuple(draw(st.lists(st.sampled_from([1, 2, 4, 6]), min_size=1, max_size=4)))
    region, array = Region.row_major(shape), np.arange(math.prod(shape)).reshape(shape)
    cuts = [slice(None), slice(None), slice(None, None, -1), slice(None, None, 2), slice(-1, None)]
    key = tuple(draw(st.sampled_from(cuts)) for _ in shape)
    region, array = region.sliced([range(n)[part] for n, part in zip(shape, key)]), array[key]
    order = draw(st.permutations(range(len(shape))))
    region, array = region.transposed(order), array.transpose(order)
    wider = tuple(draw(st.sampled_from([1, 3])) if n == 1 else n for n in array.shape)
    return region.broadcast(wider), np.broadcast_to(array, wider)


@given(views())
def test_a_region_has_the_elements_of_its_view(view):
    region, array = view
    assert_array_equal(positions(region), array)
    assert region.bounds() == range(array.min(), array.max() + 1)
    spec = Spec.of_region(region, FLOAT32)
    assert spec.nbytes == 4 * len(region.bounds())
    assert_array_equal(positions(spec.region()), array - array.min())


@given(views(), st.data())
def test_a_reshape_succeeds_where_numpy_needs_no_copy(view, data):
    region, array = view
    shape, left = [], array.size
    while left > 1 and len(shape) < 5:
        shape.append(data.draw(st.sampled_from([n for n in range(1, left + 1) if left % n == 0])))
        left //= shape[-1]
    expected, found = array.reshape(*shape, left), region.reshaped((*shape, left))
    assert (found is not None) == np.shares_memory(expected, array)
    if found is not None:
        assert_array_equal(positions(found), expected)


def test_a_region_has_a_tag_where_one_fits():
    images = Region.row_major((2, 4, 5, 3)).transposed((0, 3, 1, 2))
    assert Spec.of_region(images, FLOAT32).layout == "nhwc"
    assert Spec.of_region(images.transposed((0, 2, 3, 1)), FLOAT32).layout == "default"
    channels = Spec.of_region(images.cut(1, 1, 2), FLOAT32)
    assert channels.layout == Strided((60, 1, 15, 3))
    assert channels.packed().layout == "nhwc"
