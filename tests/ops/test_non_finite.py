"""NaN and infinity on the fast path, against the NumPy reference."""

from functools import partial

import numpy as np
import pytest

import addback as mx

nd = mx.nd
SHAPE = (2, 19, 4, 4)  # whole vectors and a remainder
SPOTS = [(0, 0, 0, 0), (0, 9, 1, 2), (1, 18, 3, 3)]


def batch_norm(x, training):
    ones = np.ones(SHAPE[1])
    with mx.autograd.train_mode() if training else mx.autograd.predict_mode():
        return nd.BatchNorm(x, *(nd.array(ones * k) for k in (2, 1, 0.5, 3)), fix_gamma=False)


def pooling(x, kind, **attributes):
    return nd.Pooling(x, kernel=(2, 2), stride=(2, 2), pool_type=kind, **attributes)


SELECTIONS = {
    "relu": nd.relu,
    "clip": lambda x: nd.clip(x, -1, 1),
    "max pooling": lambda x: pooling(x, "max"),
    "global max pooling": lambda x: pooling(x, "max", global_pool=True),
}
FUNCTIONS = SELECTIONS | {
    "sigmoid": nd.sigmoid,
    "tanh": nd.tanh,
    "softrelu": lambda x: nd.Activation(x, act_type="softrelu"),
    "BatchNorm in training": lambda x: batch_norm(x, True),
    "BatchNorm in inference": lambda x: batch_norm(x, False),
    "avg pooling": lambda x: pooling(x, "avg"),
    "LRN": lambda x: nd.LRN(x, nsize=3),
}


def run(function, value, layout, library):
    values = np.random.default_rng(0).standard_normal(SHAPE)
    values[tuple(zip(*SPOTS))] = value
    with mx.kernels.prefer(library):
        return function(nd.array(values).to_layout(layout)).asnumpy()


@pytest.mark.parametrize("library", ["native", "onednn"])
@pytest.mark.parametrize("layout", ["default", "nhwc", "nChw8c"])
@pytest.mark.parametrize("name", SELECTIONS)
def test_a_selection_passes_nan_on(name, layout, library):
    assert np.isnan(run(SELECTIONS[name], np.nan, layout, library)).sum() == len(SPOTS)


@pytest.mark.parametrize("layout", ["default", "nhwc"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_fast_path_agrees_with_numpy(name, value, layout):
    found, expected = (run(FUNCTIONS[name], value, layout, lib) for lib in ("native", "numpy"))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5, equal_nan=True)


@pytest.mark.parametrize("layout", ["default", "nhwc"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("axis", [1, -1])
@pytest.mark.parametrize(("function", "nothing"), [(nd.softmax, 0), (nd.log_softmax, -np.inf)])
def test_softmax_keeps_nan_in_its_place_and_row(function, nothing, axis, value, layout):
    """NumPy makes the rest of that row NaN too. oneDNN may give it no weight, as in MXNet."""
    along = partial(function, axis=axis)
    found, expected = (run(along, value, layout, library) for library in ("native", "numpy"))
    spots, spoiled = tuple(zip(*SPOTS)), np.isnan(expected)
    np.testing.assert_array_equal(found[spots], expected[spots])
    np.testing.assert_allclose(found[~spoiled], expected[~spoiled], rtol=1e-5, atol=1e-5)
    assert (np.isnan(found) | (found == nothing))[spoiled].all()


@pytest.mark.parametrize("library", ["onednn", "numpy"])
@pytest.mark.parametrize("layout", ["default", "nhwc", "nChw8c"])
@pytest.mark.parametrize("act_type", ["leaky", "prelu", "elu", "selu", "gelu"])
def test_a_leaky_gradient_is_nan_where_the_data_is(act_type, layout, library):
    def gradient(x):
        x.attach_grad()
        with mx.autograd.record():
            y = nd.LeakyReLU(x, *[nd.ones(SHAPE[1])] * (act_type == "prelu"), act_type=act_type)
        y.backward()
        return x.grad

    found = run(gradient, np.nan, layout, library)
    assert list(map(tuple, np.argwhere(np.isnan(found)))) == SPOTS
