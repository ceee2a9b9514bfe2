"""Whole numbers that float32 cannot hold, on their way through iterators, stores and metrics."""

import numpy as np
import pytest

import addback as mx

ID, LONG = 2**24 + 1, 2**53 + 1
IMAGE = np.zeros((2, 2, 3), np.uint8)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda batches: batches,
        lambda batches: mx.io.ResizeIter(batches, 1),
        lambda batches: mx.io.PrefetchingIter(batches, [{"x": "a"}], [{"y": "b"}]),
    ],
)
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (np.array([1, -ID], np.int32), np.float64),
        (np.array([1, 2**31 - 1], np.int32), np.float64),
        (np.array([1, ID], np.uint32), np.float64),
        (np.array([1, 2**63 - 1]), np.int64),
        (np.array([1, LONG], np.uint64), np.int64),
        (np.array([np.inf, ID]), np.float64),
        (np.array([[0.1, 1], [0.2, ID]]), np.float64),
        ([1, ID], np.float64),
        ([1.0, LONG], np.int64),
        (np.array([2**24, 2**40]), np.float32),
        (np.array([1.0, 2**24]), np.float32),
        (np.array([1, 2], np.uint8), np.float32),
    ],
)
def test_arrays_keep_their_ids(values, dtype, wrap):
    batches = wrap(mx.io.NDArrayIter({"x": values}, {"y": values}, 2))
    batch = next(batches)
    for (desc,), (got,) in (batches.provide_data, batch.data), (batches.provide_label, batch.label):
        assert desc.dtype == got.dtype == dtype
        assert got.asnumpy().tolist() == np.array(values, object).tolist()


@pytest.mark.parametrize("values", [[0.1, ID], [[0.1, ID], [2, 0.3]], [1e30, 3e25]])
def test_measurements_become_float32(values):
    (got,) = next(mx.io.NDArrayIter(np.array(values), batch_size=2)).data
    assert got.dtype == np.float32
    np.testing.assert_array_equal(got, np.float32(values))


@pytest.mark.parametrize("values", [np.array([2**64 - 1], np.uint64), [0.5, LONG], [2**70 + 1]])
def test_ids_that_no_dtype_holds_are_refused(values):
    with pytest.raises(mx.MXNetError, match=r"x: float64 cannot hold .* keep ids apart"):
        mx.io.NDArrayIter({"x": values})


def table(folder, text, **options):
    path = folder / "a.csv"
    path.write_text(text)
    return mx.io.CSVIter(
        data_csv=path, label_csv=path, data_shape=2, label_shape=2, batch_size=1, **options
    )


@pytest.mark.parametrize(
    ("row", "asked", "dtype"),
    [
        ([1, 2**24], None, np.float32),
        ([0.5, ID], None, np.float64),
        ([1, -LONG], None, np.int64),
        ([1, ID], "int32", np.int32),
        ([1, LONG], "int64", np.int64),
    ],
)
def test_tables_keep_their_ids(row, asked, dtype, tmp_path):
    batches = table(tmp_path, "{},{}\n3,4\n".format(*row), dtype=asked)
    batch = next(batches)
    assert batch.data[0].asnumpy().tolist() == batch.label[0].asnumpy().tolist() == [row]
    assert batches.provide_data[0].dtype == batches.provide_label[0].dtype == dtype


@pytest.mark.parametrize(
    ("number", "dtype"), [(ID, "float32"), (LONG, "float64"), (2**31, "int32"), (1.5, "int64")]
)
def test_a_dtype_that_would_change_a_table_is_refused(number, dtype, tmp_path):
    with pytest.raises(mx.MXNetError, match=f"a.csv: {dtype} cannot hold {number}; leave out"):
        table(tmp_path, f"1,{number}\n", dtype=dtype)


@pytest.mark.parametrize(("label", "dtype"), [(7, np.float32), (ID, np.float64), (LONG, np.int64)])
def test_image_lists_keep_their_ids(label, dtype, tmp_path):
    record = mx.recordio.pack_img((0, 0, LONG, 0), IMAGE, img_fmt=".png")
    with mx.recordio.MXRecordIO(tmp_path / "a.rec", "w") as writer:
        writer.write(record)
    (tmp_path / "a.png").write_bytes(mx.recordio.unpack(record)[1])
    (tmp_path / "a.lst").write_text(f"{LONG}\t{label}\ta.png\n1\t2\ta.png\n")
    shapes = {"batch_size": 1, "data_shape": (3, 2, 2)}
    listed = shapes | {"path_imglist": tmp_path / "a.lst"}
    rows = [[label if label == LONG else float(label), "a.png"], [2.0, "a.png"]]
    for batches in (
        mx.image.ImageIter(path_root=tmp_path, **listed),
        mx.image.ImageIter(path_root=tmp_path, imglist=rows, **shapes),
        mx.io.ImageRecordIter(path_imgrec=tmp_path / "a.rec", **listed),
    ):
        batch = next(batches)
        assert batch.label[0].asnumpy().tolist() == [label]
        assert batches.provide_label[0].dtype == batch.label[0].dtype == dtype
    assert batch.index.tolist() == [LONG]
    with pytest.raises(mx.MXNetError, match="float16 cannot hold 2049"):
        mx.image.ImageIter(imglist=[[2049, "a.png"]], dtype="float16", **shapes)


@pytest.mark.parametrize("label", [ID, float(ID), [0.5, ID], np.array([1, ID])])
def test_a_record_refuses_a_label_that_it_would_round(label):
    with pytest.raises(mx.MXNetError, match=f"cannot hold {ID}; keep it in the header's id"):
        mx.recordio.pack((0, label, 0, 0), b"")


def test_a_store_does_not_round_what_is_pulled():
    kv, wide, narrow = mx.kv.create(), mx.nd.zeros(1, dtype="float64"), mx.nd.zeros(1)
    kv.init("ids", mx.nd.array([ID], dtype="int64"))
    kv.pull("ids", out=wide)
    with pytest.raises(
        mx.MXNetError, match=f"holds {ID}, which float32 cannot; pull it into int64"
    ):
        kv.pull("ids", out=narrow)
    assert (wide.asscalar(), narrow.asscalar()) == (ID, 0)


@pytest.mark.parametrize("first", [2**24, 2**53])
@pytest.mark.parametrize(("name", "value"), [("acc", 0.5), ("mae", 0.5), ("pearsonr", 1)])
def test_metrics_tell_neighbouring_ids_apart(name, value, first):
    metric = mx.metric.create(name)
    metric.update(*([mx.nd.array([first, first + step], dtype="int64")] for step in (1, 2)))
    assert metric.get()[1] == value
