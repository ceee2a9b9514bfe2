import numpy as np
import pytest

import addback as mx
from addback.core import tags

SHAPE = (2, 10, 3, 4)


def blocked(values, block):
    n, c, h, w = values.shape
    padded = np.pad(values, [(0, 0), (0, -c % block), (0, 0), (0, 0)], constant_values=-1)
    return padded.reshape(n, -1, block, h, w).transpose(0, 1, 3, 4, 2)


ARRANGEMENTS = {
    "default": lambda x: x,
    "nchw": lambda x: x,
    "nhwc": lambda x: x.transpose(0, 2, 3, 1),
    "acdb": lambda x: x.transpose(0, 2, 3, 1),
    "chwn": lambda x: x.transpose(1, 2, 3, 0),
    "hwio": lambda x: x.transpose(2, 3, 1, 0),
    "nChw8c": lambda x: blocked(x, 8),
    "nChw16c": lambda x: blocked(x, 16),
}


@pytest.mark.parametrize("shape", [SHAPE, (1, 16, 2, 1), (3, 1, 2, 2)])
@pytest.mark.parametrize("tag", ARRANGEMENTS)
def test_offsets_locate_every_element(tag, shape):
    numbers = np.arange(np.prod(shape)).reshape(shape)
    memory = ARRANGEMENTS[tag](numbers).ravel()
    tables = tags.offset_tables(list(map(range, shape)), shape, tag)
    np.testing.assert_array_equal(memory[sum(np.ix_(*tables))], numbers)
    assert tags.stored_size(shape, tag) == memory.size
    assert tags.describe(shape, tag).nbytes == 4 * memory.size


def test_levels_are_equal_exactly_when_the_bytes_are():
    assert tags.levels((2, 5, 1, 1), "nhwc") == tags.levels((2, 5, 1, 1), "default")
    assert tags.levels((2, 8, 3, 3), "nChw8c") == tags.levels((2, 8, 3, 3), "nhwc")
    assert tags.levels((2, 16, 3, 3), "nChw8c") != tags.levels((2, 16, 3, 3), "nhwc")


def test_only_unblocked_tags_have_strides():
    assert tags.strides(SHAPE, "default") == [120, 12, 4, 1]
    assert tags.strides(SHAPE, "nhwc") == [120, 1, 40, 10]
    assert not tags.is_blocked(SHAPE, "nhwc")
    assert tags.is_blocked((2, 16, 3, 3), "nChw8c")
    assert tags.is_blocked((2, 5, 3, 3), "nChw8c")  # one block, but padded


@pytest.mark.parametrize("tag", ["", "any", "nwc", "ndhwc", "nhwx", "nChw", "nnchw"])
def test_a_tag_that_does_not_fit_is_refused(tag):
    with pytest.raises(mx.MXNetError, match="is not a oneDNN layout"):
        tags.describe(SHAPE, tag)
