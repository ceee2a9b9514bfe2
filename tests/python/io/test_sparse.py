"""CSR batches, from LibSVM files and from arrays."""

import gzip

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import addback as mx
from addback._formats import libsvm

CLEAN = "1 0:0.5 2:-3\n-1\n2 1:1e2\n"
DENSE = np.float32([[0.5, 0, -3], [0, 0, 0], [0, 100, 0]])


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "x").write_bytes(text if isinstance(text, bytes) else text.encode())
        settings = {"data_shape": (3,), "batch_size": 3} | settings
        return mx.io.LibSVMIter(data_libsvm=tmp_path / "x", **settings)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n").replace(" ", "\t"),
        "# é\n  +1 qid:3 0:+.5  2:-3.0# 5:5\n-1 qid:4\n\n2.0 1:100 # x",
    ],
)
@pytest.mark.parametrize("block", [1, 1000])
def test_a_file_as_people_save_it(read, text, block, monkeypatch):
    monkeypatch.setattr(libsvm, "BLOCK_BYTES", block)
    (batch,) = read(text)
    assert batch.data[0].stype == "csr"
    assert_array_equal(batch.data[0].asnumpy(), DENSE, strict=True)
    assert_array_equal(batch.label[0].asnumpy(), np.float32([1, -1, 2]), strict=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    {
        "1 3:1": "from 0 to 2 .* counts from 1",
        "1 99999999999999999999:1": "out of the range",
        "1 -1:1": "negative",
        "1 2:1 1:1": "'1:1' is out of order",
        "1 1:1 1:1": "out of order",
        "1 1": "not index:value",
        "1 1:": "not index:value",
        "1 1:0,5": "not index:value",
        "1 1.5:2": "not index:value",
        "0:1 1:1": "not with a label",
        "label features": "header",
        "1,2 0:1": "label_shape",
        "1 0:9007199254740993": "would round",
    }.items(),
)
def test_a_fault_names_its_line(read, line, cause, monkeypatch):
    monkeypatch.setattr(libsvm, "BLOCK_BYTES", 4)
    with pytest.raises(mx.MXNetError, match=f"x: line 5: .*{cause}"):
        read(f"{CLEAN}\n{line}".replace("\n", "\r\n"))


def test_other_files_are_named(read):
    others = {"gunzip": gzip.compress(b"1"), "UTF-8": CLEAN.encode("utf-16"), "empty": "# a\n"}
    for cause, content in others.items():
        with pytest.raises(mx.MXNetError, match=cause):
            read(content)


def test_ids_stay_exact(read):
    odd, wide = 2**24 + 1, 2**40
    text = f"{odd} 0:{odd} {wide - 1}:0.5\n"
    batch = read(text, data_shape=wide, batch_size=1).next()
    assert batch.data[0].indices.asnumpy().tolist() == [0, wide - 1]
    assert batch.data[0].data.asnumpy().tolist() == [odd, 0.5]
    assert batch.label[0].asnumpy().tolist() == [odd]
    assert read(f"1 0:{odd}\n1 0:0.5").provide_data[0].dtype is np.float32
    with pytest.raises(mx.MXNetError, match=f"float32 cannot hold {odd}"):
        read(f"1 0:{odd}", dtype="float32")


def test_several_labels(read, tmp_path):
    batch = read("1,2 0:1\n3,4\n", label_shape=(2,), batch_size=2).next()
    assert batch.label[0].asnumpy().tolist() == [[1, 2], [3, 4]]
    (tmp_path / "y").write_text(CLEAN)
    settings = {"label_libsvm": tmp_path / "y", "label_shape": (3,)}
    (label,) = read("0\n0,1\n0\n", **settings).next().label
    assert label.stype == "csr"
    assert_array_equal(label.asnumpy(), DENSE)
    with pytest.raises(mx.MXNetError, match=r"1 examples, but .* 3 labels"):
        read("0\n", **settings)


def test_rounds_parts_and_wrappers(read):
    batches = mx.io.PrefetchingIter(mx.io.ResizeIter(read(CLEAN, batch_size=2), 3))
    for batch, rows, pad in zip(batches, ([0, 1], [2, 0], [1, 2]), (0, 1, 0), strict=True):
        assert (batch.data[0].stype, batch.pad) == ("csr", pad)
        assert_array_equal(batch.data[0].asnumpy(), DENSE[rows])
    (batch,) = read(CLEAN, batch_size=2, num_parts=2, part_index=1)
    assert_array_equal(batch.data[0].asnumpy(), DENSE[1:])


@pytest.mark.parametrize("handle", ["pad", "discard", "roll_over"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_sparse_arrays_give_the_batches_of_dense_ones(handle, shuffle):
    matrix = scipy.sparse.random(11, 6, 0.3, "csr", np.float32, 0)
    dense = mx.nd.array(matrix.toarray())
    data = [dense, matrix, matrix.tocoo(), dense.tostype("csr"), dense.tostype("row_sparse")]
    batches = mx.io.NDArrayIter(data, None, 4, shuffle, handle)
    for _ in range(2):
        epoch = list(batches)
        assert len(epoch) >= 2
        for batch in epoch:
            assert [x.stype for x in batch.data[1:4]] == ["csr"] * 3
            for x in batch.data[1:]:
                assert_array_equal(x.asnumpy(), batch.data[0].asnumpy(), strict=True)
        batches.reset()
