from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

import addback as mx
from addback.core import _native
from addback.core.overlaps import slots_for

spans = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), max_size=7)


@given(spans, st.integers(0, 7))
def test_slots_overlap_wherever_a_written_array_meets_another(spans, first_written):
    memory = mx.nd.zeros(10)
    arrays = [memory._view((size,), start) for start, size in spans]
    elements = [set(range(start, start + size)) for start, size in spans]
    pairs = [(i, j) for i, j in combinations(range(len(spans)), 2) if elements[i] & elements[j]]
    expected = tuple((i, j, spans[i][0] == spans[j][0]) for i, j in pairs if j >= first_written)
    assert _native.overlaps(arrays, first_written) == expected

    slots = slots_for([array._spec for array in arrays], expected)
    for i, j, same_start in expected:
        assert slots[i].overlaps(slots[j]) and slots[j].overlaps(slots[i])
        assert (slots[i].buffer is slots[j].buffer) == same_start
    assert all(slot.spec.nbytes <= slot.buffer.nbytes for slot in slots)
