"""The array of NumPy mode: making it, its text, its copies and files, and its twin in `mx.nd`."""

import copy
import pickle

import numpy as onp
import pytest

import addback as mx
from addback import np, npx


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ([1, 2], "float32"),
        ([True], "float32"),
        (onp.ones(2), "float64"),
        (onp.arange(2, dtype="int64"), "int64"),
        (onp.int32(2), "int32"),
    ],
)
def test_only_an_array_keeps_its_dtype(source, dtype):
    assert np.array(source).dtype == dtype
    assert np.array(source, "float16").dtype == "float16"


def test_the_class_takes_a_shape():
    assert (np.ndarray((2, 0)).shape, np.ndarray(3, "int32").dtype) == ((2, 0), "int32")
    with pytest.raises(ValueError, match="shape"):
        np.ndarray("wide")


def test_text():
    assert repr(np.array([1, 2])) == "array([1., 2.])"
    assert repr(np.array(2, "int32")) == "array(2, dtype=int32)"
    assert repr(np.zeros((0, 3))) == "array([], shape=(0, 3))"
    assert f"{np.array(0.5):.2f} {np.array([1, 2])}" == "0.50 [1. 2.]"
    assert 2 in np.array([[1, 2]])
    assert 3 not in np.array([[1, 2]])


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_copies_keep_the_class(clone, shape):
    x = np.ones(shape, "int32")
    y = clone(x)
    x[...] = 5
    assert (type(y), y.dtype, y.tolist()) == (np.ndarray, "int32", onp.ones(shape).tolist())


def test_a_pickle_of_mxnet_keeps_the_class(tmp_path):
    npx.save(tmp_path / "x", np.array(3))
    x = np.ndarray(None)
    x.__setstate__({"handle": (tmp_path / "x").read_bytes()[24:-8]})
    assert (type(x), x.tolist()) == (np.ndarray, 3)


def test_files(tmp_path):
    arrays = {"scalar": np.array(2), "empty": np.zeros((0, 2)), "mask": np.array([1, 0], "bool")}
    npx.save(tmp_path / "named", arrays)
    assert {k: repr(x) for k, x in npx.load(tmp_path / "named").items()} == {
        k: repr(x) for k, x in arrays.items()
    }
    npx.save(tmp_path / "one", np.ones(2))
    assert repr(npx.load(tmp_path / "one")) == "[array([1., 1.])]"


def test_twins_share_writes_and_gradients():
    x = mx.nd.array([1, 2], mx.cpu(1))
    x.attach_grad()
    twin = x.as_np_ndarray()
    twin += 1
    assert (x.asnumpy().tolist(), twin.ctx) == ([2, 3], mx.cpu(1))
    with mx.autograd.record():
        y = ((twin * twin).as_nd_ndarray() * x).as_np_ndarray()
    y.backward()
    assert twin.grad.tolist() == x.grad.asnumpy().tolist() == [12, 27]


def test_a_write_through_a_twin_cannot_spoil_a_gradient():
    x = np.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = x * x
    x.as_nd_ndarray()[:] = 0
    with pytest.raises(mx.MXNetError, match="overwritten"):
        y.backward()
    buffer = np.zeros(2)
    twin = buffer.as_nd_ndarray()
    with mx.autograd.record():
        buffer[:] = x * 2
        y = twin + x.as_nd_ndarray()
    with pytest.raises(mx.MXNetError, match="view"):
        y.backward()


def test_shared_memory():
    x = np.zeros((4, 6))
    assert np.shares_memory(x[1, 2:5], x[1, 4:])
    assert not np.may_share_memory(x[1], x[2])
    assert not np.may_share_memory(x, x[:0])
    stored = np.zeros((1, 3, 2, 2)).to_layout("nhwc")
    assert np.shares_memory(stored, stored[0, 1])
    assert not np.shares_memory(stored[0, 0], stored[0, 1])


def test_genfromtxt_reads_past_a_byte_order_mark(tmp_path):
    (tmp_path / "table").write_bytes(b"\xef\xbb\xbf1,2\r\n3,4\r\n")
    assert np.genfromtxt(tmp_path / "table", delimiter=",").tolist() == [[1, 2], [3, 4]]


def test_image_functions():
    image = np.ones((2, 4, 3), "uint8") * 255
    assert npx.image.to_tensor(image).tolist() == onp.ones((3, 2, 4)).tolist()
    assert type(mx.sym.npx.image.to_tensor(mx.sym.var("x").as_np_ndarray())) is mx.sym.np._Symbol
    assert npx.image.imresize is mx.image.imresize
