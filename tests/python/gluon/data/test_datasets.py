import pickle

import numpy as np
import pytest

import addback as mx
from addback.gluon import data


def test_datasets_derive_from_each_other():
    numbers = data.SimpleDataset(range(10))
    assert list(numbers.filter(lambda x: x % 3 == 0)) == [0, 3, 6, 9]
    assert [list(numbers.shard(4, i)) for i in range(4)] == [[0, 1, 2], [3, 4, 5], [6, 7], [8, 9]]
    assert [len(numbers.take(count)) for count in (0, 3, 99, None)] == [0, 3, 10, 10]
    assert list(numbers.sample(data.SequentialSampler(2, start=5))) == [5, 6]
    with pytest.raises(AssertionError, match="no shard 2"):
        numbers.shard(2, 2)


def test_transforms_are_lazy_unless_told_and_can_be_pickled():
    column = [-1, -2]
    pairs = data.ArrayDataset(column, mx.nd.array([5, 6]))
    lazy, eager = pairs.transform_first(abs), pairs.transform(lambda a, b: a + b, lazy=False)
    column[0] = -3
    assert list(pickle.loads(pickle.dumps(lazy))) == [(3, 5), (2, 6)]
    assert list(eager) == [4, 4]
    assert list(data.ArrayDataset(column).transform_first(abs)) == [3, 2]
    with pytest.raises(AssertionError, match=r"\[2, 1\]"):
        data.ArrayDataset(column, [1])


@pytest.mark.parametrize(
    ("ending", "first", "second"),
    [
        ("keep", [[0, 1], [2]], [[0, 1], [2]]),
        ("discard", [[0, 1]], [[0, 1]]),
        ("rollover", [[0, 1]], [[2, 0], [1, 2]]),
    ],
)
def test_the_rest_of_an_epoch(ending, first, second):
    batches = data.BatchSampler(data.SequentialSampler(3), 2, ending)
    for expected in first, second, first:
        assert (len(batches), list(batches)) == (len(expected), expected)


def test_numpy_decides_the_order_of_each_epoch():
    sampler = data.RandomSampler(20)
    np.random.seed(1)
    epochs = [list(sampler), list(sampler)]
    np.random.seed(1)
    assert epochs == [np.random.permutation(20).tolist() for _ in range(2)]


@pytest.mark.parametrize(("rollover", "expected"), [(True, [0, 3, 1, 4, 2]), (False, [0, 3])])
def test_interval_sampler(rollover, expected):
    sampler = mx.gluon.contrib.data.IntervalSampler(5, 3, rollover)
    assert (len(sampler), list(sampler)) == (len(expected), expected)


def png(level):
    record = mx.recordio.pack_img((0, 0, 0, 0), np.full((4, 5, 3), level, "uint8"), 1, ".png")
    return mx.recordio.unpack(record)[1]


@pytest.mark.parametrize("threads", [False, True])
def test_workers_share_a_record_file(tmp_path, threads):
    with mx.recordio.MXIndexedRecordIO(tmp_path / "a.idx", tmp_path / "a.rec", "w") as writer:
        for i in range(40):
            writer.write_idx(100 - i, mx.recordio.pack((0, i, i, 0), png(i)))
    dataset = data.vision.ImageRecordDataset(tmp_path / "a.rec", flag=0)
    assert dataset[3][0].shape == (4, 5, 1)
    loader = data.DataLoader(dataset, 2, num_workers=3, thread_pool=threads)
    found = [(x.asnumpy().mean((1, 2, 3)), y.asnumpy()) for x, y in loader]
    np.testing.assert_array_equal(np.concatenate(found, axis=1), [range(40)] * 2)


def test_folders_are_classes(tmp_path):
    files = {"dog/b.PNG": png(2), "cat/a.png": png(1), "cat/._a.png": b"?", "notes.txt": b""}
    for name, content in (files | {"dog/c.jpg": b"cut"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    with pytest.warns(UserWarning, match="Ignoring 2 files"):
        dataset = data.vision.ImageFolderDataset(tmp_path, transform=lambda x, y: (x.max(), y))
    assert (dataset.synsets, len(dataset)) == (["cat", "dog"], 3)
    assert [dataset[0], dataset[1]] == [(1, 0), (2, 1)]
    with pytest.raises(mx.MXNetError, match=r"c\.jpg"):
        dataset[2]
