import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback import init


def filled(initializer, name, shape=(1,), own=None):
    array = mx.nd.full(shape, np.nan)
    initializer(init.InitDesc(name, own and {"__init__": own}), array)
    return array.asnumpy()


def test_the_name_chooses_the_rule():
    values = {"weight": 3, "parameters": 3, "bias": 0, "beta": 0, "gamma": 1, "moving_var": 1}
    assert {end: filled(init.Constant(3), f"a_{end}")[0] for end in values} == values
    with pytest.raises(mx.MXNetError, match="'odd': no rule"):
        filled(init.One(), "odd")


def test_stored_codes_are_drawn_from_all_of_int8():
    codes = filled(init.One(), "a_weight_quantize", (5000,))
    assert set(codes) == set(range(-127, 128))
    ends = ("bias_quantize", "weight_quantize_min", "weight_quantize_max")
    assert [filled(init.Constant(3), f"a_{end}")[0] for end in ends] == [0, 0, 1]


def test_a_variables_own_rule_comes_first():
    own = mx.sym.var("a_bias", init=init.LSTMBias(2)).attr("__init__")
    assert_array_equal(filled(init.One(), "a_bias", (8,), own), [0, 0, 2, 2, 0, 0, 0, 0])
    assert filled(init.One(), "a_gamma", own='["Constant", {"value": 0.25}]') == 0.25
    assert filled(init.Zero(), "a_bias", own="ones") == 1


@pytest.mark.parametrize("own", ["[1, 2]", "[exit()]", "exit()", '["zero", {"a": 1}]'])
def test_a_bad_rule_is_refused(own):
    with pytest.raises(mx.MXNetError, match=r"'a_weight': .*initializer"):
        filled(init.One(), "a_weight", own=own)


@pytest.mark.parametrize(
    ("initializer", "variance"),
    [
        (init.Uniform(3), 3),
        (init.Normal(2), 4),
        (init.Xavier(), 1 / 300),
        (init.Xavier("gaussian", "in", 2), 2 / 200),
        (init.MSRAPrelu("out", 1), 1 / 400),
    ],
)
def test_spread_and_round_trip(initializer, variance):
    draws = []
    for each in (initializer, init.create(initializer.dumps())):
        mx.random.seed(0)
        draws.append(filled(each, "weight", (100, 50, 4)))
    assert_array_equal(*draws)
    assert_allclose(draws[0].var(), variance, 0.05)


def test_orthogonal_and_bilinear():
    mx.random.seed(0)
    rows = filled(init.Orthogonal(2), "weight", (3, 2, 4)).reshape(3, 8)
    assert_allclose(rows @ rows.T, 4 * np.eye(3), atol=1e-5)
    ramp = [0.25, 0.75, 0.75, 0.25]
    assert_array_equal(filled(init.Bilinear(), "weight", (2, 1, 4, 4))[1, 0], np.outer(ramp, ramp))


def test_fused_rnn_hands_each_gate_to_a_subclass():
    class Width(init.Initializer):
        def _init_weight(self, name, arr):
            arr[:] = arr.shape[1]

    own = init.FusedRNN(None, 1, 1, "lstm", forget_bias=5).dumps()
    assert filled(Width(), "p", (24,), own).tolist() == [3] * 12 + [1] * 4 + [0, 5, 0, 0] * 2
    with pytest.raises(mx.MXNetError, match="25 parameters do not fit"):
        filled(Width(), "p", (25,), own)


def test_load_and_mixed():
    mixed = init.Mixed(["b", ".*"], [init.Constant(2), init.Constant(3)])
    loaded = init.Load({"arg:a_weight": mx.nd.array([7])}, default_init=mixed)
    assert [filled(loaded, f"{layer}_weight")[0] for layer in "abc"] == [7, 2, 3]
    with pytest.raises(mx.MXNetError, match="has shape"):
        filled(loaded, "a_weight", (2,))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_drawing_in_parts_gives_the_same_weights(kind, dtype, monkeypatch):
    weights = []
    for size in (1000, 10):
        monkeypatch.setattr("addback.initializer.sampled._PART_SIZE", size)
        weights.append(mx.nd.zeros((20, 3), dtype=dtype))
        mx.random.seed(0)
        mx.init.create(kind)("weight", weights[-1])
    assert weights[0].asnumpy().tolist() == weights[1].asnumpy().tolist()
