"""What scripts and subclasses touch in `NDArrayIter`."""

import numpy as np
import pytest

import addback as mx


def rows(batches):
    return [batch.data[0].asnumpy().tolist() for batch in batches]


def test_data_and_label_are_in_the_order_of_the_epoch():
    np.random.seed(0)
    batches = mx.io.NDArrayIter(np.arange(6), -np.arange(6), 6, shuffle=True)
    assert rows(batches) == [batches.idx.tolist()] != [list(range(6))]
    batches.reset()
    assert rows(batches) == [(-batches.label[0][1].asnumpy()).tolist()]
    assert (batches.num_data, batches.num_source) == (6, 2)


def test_writes_to_data_list_and_cursor_take_effect():
    batches = mx.io.NDArrayIter(np.zeros(5), batch_size=2)
    batches.data_list[0][:] = np.arange(5)
    batches.cursor = -1
    assert rows(batches) == [[1, 2], [3, 4]]


def test_the_cursor_counts_rolled_over_examples_below_zero():
    batches = mx.io.NDArrayIter(np.arange(7), np.arange(7), 3, last_batch_handle="roll_over")
    assert [batches.cursor for _ in batches] == [0, 3]
    batches.reset()
    seen = [(batches.cursor, batch.label[0].asnumpy().tolist()) for batch in batches]
    assert seen == [(-1, [6, 0, 1]), (2, [2, 3, 4])]
    batches.hard_reset()
    assert rows(batches) == [[0, 1, 2], [3, 4, 5]]


def test_overridden_methods_are_called():
    class Reversed(mx.io.NDArrayIter):
        def _shuffle_data(self):
            self.data = [(name, x.asnumpy()[::-1]) for name, x in self.data]

        def _getdata(self, data_source, start=None, end=None):
            return [x * 10 for x in super()._getdata(data_source, start, end)]

        def getdata(self):
            return [x + 1 for x in super().getdata()]

    assert rows(Reversed(np.arange(3), None, 2, True)) == [[21, 11], [1, 21]]


def test_the_helpers_of_other_iterators():
    named = mx.io.utils._init_data([np.arange(3), np.ones(3)], False, "x")
    assert [name for name, _ in named] == ["_0_x", "_1_x"]
    assert mx.io._getdata_by_idx(named, [2, 0])[0][1].asnumpy().tolist() == [2, 0]
    assert mx.io._has_instance(named, mx.nd.NDArray)
    assert issubclass(mx.io.CSVIter, mx.io.MXDataIter)
    with pytest.raises(mx.MXNetError, match="x holds no arrays"):
        mx.io._init_data(None, False, "x")


class Dataset:
    """Like h5py's, it takes only rising indices."""

    chunks = None

    def __init__(self, values):
        self.values, self.shape, self.dtype, self.read = values, values.shape, values.dtype, 0

    def __getitem__(self, key):
        assert isinstance(key, slice) or (np.diff(key) > 0).all()
        self.read += len(self.values[key])
        return self.values[key]


def test_a_stored_dataset_is_read_by_batches_and_stays_with_its_labels():
    ids = np.arange(10) + 2**24
    data = Dataset(np.arange(10, dtype=np.uint8))
    batches = mx.io.NDArrayIter(data, Dataset(ids), 4, shuffle=True)
    assert data.read == 0
    for _ in range(2):
        pairs = [(b.data[0].asnumpy(), b.label[0].asnumpy()) for b in batches]
        values, labels = map(np.concatenate, zip(*pairs))
        assert (values.dtype, sorted(values[:10])) == (np.float32, list(range(10)))
        assert (labels - 2**24).tolist() == values.tolist()
        batches.reset()
