"""Indexing arrays and symbols as NumPy does."""

import numpy as onp
import pytest
from numpy import s_
from support.numpy_mode import check

import addback as mx
from addback import np

VALUES = onp.random.default_rng(0).uniform(-1, 1, (2, 3, 4))
MASK = VALUES[0] > 0
BASIC = [
    *(s_[()], s_[-1], s_[1:], s_[1, 2, 3], s_[:, ::-2, -1], s_[2:, 1], s_[None, 0, None, 1:]),
    *(s_[..., 1], s_[0, ..., None, ::2], s_[..., 1:, None, -2], s_[...]),
]
BOOLEAN = [True, False, s_[0, True, MASK], s_[..., True, 1], s_[False, 1], onp.array(True)]


@pytest.mark.parametrize("key", BASIC, ids=str)
def test_basic_keys_of_arrays_and_symbols(key):
    check(lambda np, x: x[key], VALUES)


@pytest.mark.parametrize("key", [*BOOLEAN, s_[:, MASK], s_[[1, 0], :, [2, 3]]])
def test_advanced_keys(key):
    check(lambda np, x: x[key], VALUES, in_graphs=False)


@pytest.mark.parametrize("key", [*BOOLEAN, s_[:, MASK], s_[()], s_[1, 2, 3]])
@pytest.mark.parametrize("is_recorded", [False, True])
def test_assignment(key, is_recorded):
    x, expected, value = np.array(VALUES), VALUES.copy(), np.array(7, "float64")
    value.attach_grad()
    with mx.autograd.record() if is_recorded else mx.autograd.pause():
        x[key] = value
    expected[key] = 7
    assert x.tolist() == expected.tolist()
    if is_recorded:
        x.backward()
        assert value.grad.item() == VALUES[key].size


def test_a_symbol_refuses_other_keys_and_a_group_gives_its_outputs():
    x = mx.sym.var("x").as_np_ndarray()
    for key in (x, [0, 1], True, s_[..., 0, ...]):
        with pytest.raises(IndexError):
            x[key]
    for over_rows in (len, list):
        with pytest.raises(TypeError, match="no shape"):
            over_rows(x)
    assert mx.sym.Group([x * 2, x]).as_np_ndarray()[1].name == "x"


@pytest.mark.parametrize("value", [2.0, VALUES[:, :1, 0].copy()])
def test_the_operators_that_assign_under_a_mask(value):
    def assigned(np, x, mask, new=value):
        if np is onp:
            x = x.copy()
            x[:, mask] = new
            return x
        form = "scalar" if isinstance(new, float) else "tensor"
        return getattr(np._internal, f"boolean_mask_assign_{form}")(x, mask, new, start_axis=1)

    check(assigned, VALUES, MASK, *([] if isinstance(value, float) else [value]))
