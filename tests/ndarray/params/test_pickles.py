"""Arrays in the form in which MXNet pickles them."""

import pickle

import pytest

import addback as mx

nd = mx.nd
HEADER, NAMES = 24, 8  # the bytes of a file around its only array


def state_of(array, folder):
    nd.save(folder / "one.params", array)
    return {"handle": bytearray((folder / "one.params").read_bytes()[HEADER:-NAMES])}


class Pickled:
    def __init__(self, cls, state):
        self.recipe = cls, (None,), state

    def __reduce__(self):
        return self.recipe


@pytest.mark.parametrize("stype", ["default", "csr", "row_sparse"])
def test_unpickling(stype, tmp_path):
    array = nd.array([[0, 0], [1, 2]], dtype="float64").tostype(stype)
    found = pickle.loads(pickle.dumps(Pickled(type(array), state_of(array, tmp_path))))
    assert (type(found), found.stype, found.dtype) == (type(array), stype, array.dtype)
    assert (found * 2).asnumpy().tolist() == [[0, 0], [2, 4]]


def test_an_array_in_use_keeps_its_memory(tmp_path):
    state, whole = state_of(nd.array([1, 2]), tmp_path), nd.zeros((2, 2))
    whole[1].__setstate__(state)
    assert whole.asnumpy().tolist() == [[0, 0], [1, 2]]
    with pytest.raises(ValueError, match=r"has shape \(2,\)"):
        whole.__setstate__(state)


def test_a_truncated_state_is_refused(tmp_path):
    state = {"handle": state_of(nd.ones(3), tmp_path)["handle"][:-1]}
    with pytest.raises(mx.MXNetError, match="truncated"):
        pickle.loads(pickle.dumps(Pickled(nd.NDArray, state)))
