import copy
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import addback as mx

S = mx.sym


def test_automatic_names_and_variables():
    with mx.name.NameManager():
        x = S.var("x")
        net = S.BatchNorm(S.FullyConnected(x * 2 + x, num_hidden=3, no_bias=True))
        with mx.name.Prefix("p_"):
            assert [S.relu(x).name, S.relu(x, name="r").name] == ["p_relu0", "p_r"]
    assert net.list_arguments() == [
        "x",
        "fullyconnected0_weight",
        "batchnorm0_gamma",
        "batchnorm0_beta",
    ]
    assert net.list_auxiliary_states() == ["batchnorm0_moving_mean", "batchnorm0_moving_var"]
    assert net.get_internals().list_outputs()[:3] == ["x", "_mulscalar0_output", "_plus0_output"]
    assert net.attr_dict()["batchnorm0_moving_var"]["__init__"] == '["one", {}]'


def test_scopes_nest_and_belong_to_one_thread():
    with mx.attribute.AttrScope(lr_mult="2", __a__="outer"), mx.attribute.AttrScope(__a__="inner"):
        net = S.FullyConnected(num_hidden=3, name="fc", attr={"__library__": "numpy"})
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(S.var, "v").result().list_attr() == {}
    assert [net.attr(key) for key in ("lr_mult", "__a__", "__library__")] == ["2", "inner", "numpy"]
    assert net.attr_dict()["fc_weight"]["__lr_mult__"] == "2"
    assert S.var("v").list_attr() == {}


def test_setting_an_attribute_changes_the_operator():
    net = S.FullyConnected(S.var("x"), num_hidden=3)
    net._set_attr(num_hidden="4")
    assert net.infer_shape(x=(2, 5))[1] == [(2, 4)]
    with pytest.raises(mx.MXNetError, match="no_bias"):
        net._set_attr(no_bias="True")


def test_outputs_are_selected_by_position_name_and_slice():
    parts = S.split(S.var("x"), num_outputs=3, name="s")
    assert [part.list_outputs() for part in parts] == [["s_output0"], ["s_output1"], ["s_output2"]]
    assert parts["s_output2"].list_outputs() == parts[-1].list_outputs() == ["s_output2"]
    assert parts[1:].list_outputs() == ["s_output1", "s_output2"]
    assert parts.get_children().list_outputs() == ["x"]
    with pytest.raises(IndexError):
        parts[3]
    with pytest.raises(ValueError, match="absent"):
        parts["absent"]
    with pytest.raises(mx.MXNetError, match="3 outputs"):
        S.relu(parts)


def test_calling_replaces_variables_in_a_copy():
    head = S.FullyConnected(S.var("hole"), num_hidden=3, name="fc")
    net = head(hole=S.relu(S.var("x")), name="top")
    assert net.list_arguments() == ["x", "fc_weight", "fc_bias"]
    assert (net.name, head.name, head.list_arguments()[0]) == ("top", "fc", "hole")
    with pytest.raises(mx.MXNetError, match="typo"):
        head(typo=net)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: (a + b) * (a - b) / b**a + a % b,
        lambda a, b: (1 - a) * (2 / b) + 2**a - 5 % b + np.float32(3) * -a + abs(b - 9) ** 2,
        lambda a, b: (a > b) * 1 + (a <= 2) * 2 + (a == b) * 4 + (a != 1) * 8 + (a >= b) * 16,
        lambda a, b: (a * b).reshape(3, 1).sum(axis=1).clip(4, 5),
    ],
)
def test_python_operators_compute_what_numpy_does(formula):
    a, b = np.float32([1, 2, 3]), np.float32([3, 2, 2])
    (result,) = formula(S.var("a"), S.var("b")).eval(a=mx.nd.array(a), b=mx.nd.array(b))
    np.testing.assert_allclose(result.asnumpy(), formula(a, b), rtol=1e-6)


def test_functions_take_symbols_and_numbers():
    a = S.var("a")
    net = S.Group([S.maximum(2, a), S.pow(2, a), a + S.arange(2) + S.full((2,), 3)])
    results = net.eval(a=mx.nd.array([1, 3]))
    assert [result.asnumpy().tolist() for result in results] == [[2, 3], [2, 8], [4, 7]]
    assert S.minimum(1, 2) == 1


def test_random_symbols_take_numbers_or_symbols():
    low = S.var("low")
    net = S.Group([S.random.normal(shape=(2, 3)), S.random.uniform(low, low + 1, shape=4)])
    assert net.infer_shape(low=(5,))[1] == [(2, 3), (5, 4)]
    with pytest.raises(ValueError, match="all numbers or all Symbols"):
        S.random.uniform(low, 1)


def test_a_long_chain_needs_no_recursion():
    net = S.var("x")
    first = weakref.ref(net._heads[0].node)
    for _ in range(10_000):
        net = net + 1
    net = net + S.var("y")
    assert net.infer_shape(y=(2,))[0] == [(2,), (2,)]
    assert pickle.loads(pickle.dumps(net)).tojson() == copy.deepcopy(net).tojson() == net.tojson()
    assert net(x=S.var("z")).list_arguments() == ["z", "y"]
    del net
    assert first() is None


STATISTICS = {"n_moving_mean": '["zero", {}]', "n_moving_var": '["one", {}]'}


@pytest.mark.parametrize(
    ("operator", "attributes", "expected"),
    [
        ("BatchNorm", {}, STATISTICS),
        ("BatchNorm_v1", {}, STATISTICS),
        ("CuDNNBatchNorm", {}, STATISTICS),
        ("_contrib_SyncBatchNorm", {"key": "k"}, STATISTICS),
        ("LeakyReLU", {"act_type": "prelu"}, {"n_gamma": '["Constant", {"value": 0.25}]'}),
        (
            "UpSampling",
            {"sample_type": "bilinear", "scale": 2, "num_filter": 1},
            {"n_weight": '["bilinear", {}]'},
        ),
    ],
)
def test_operators_say_how_their_inputs_start(operator, attributes, expected):
    found = getattr(S, operator)(S.var("x"), name="n", **attributes).attr_dict()
    assert {name: a["__init__"] for name, a in found.items() if "__init__" in a} == expected


def test_an_operators_attr_takes_numbers_and_initializers():
    attr = {"__init__": mx.init.Normal(0.5), "lr_mult": 0.25}
    net = S.FullyConnected(S.var("data"), num_hidden=3, no_bias=True, name="fc", attr=attr)
    weight = net.attr_dict()["fc_weight"]
    assert weight["__init__"] == mx.init.Normal(0.5).dumps()
    assert weight["__lr_mult__"] == "0.25"


def test_saving_leaves_out_amp_casts_unless_asked_and_pickling_keeps_them():
    half = S.amp_cast(S.var("a"), dtype="float16")
    a, b = S.amp_multicast(half, S.var("b"), num_outputs=2, cast_narrow=True)
    net, given = b - a, {"a": mx.nd.array([1]), "b": mx.nd.array([4])}
    copies = S.load_json(net.tojson()), S.load_json(net.tojson(False)), copy.deepcopy(net)
    results = [x.eval(**given)[0] for x in (*copies, pickle.loads(pickle.dumps(net)))]
    assert [y.asscalar() for y in results] == [3] * 4
    assert [y.dtype for y in results] == [np.float32, *[np.float16] * 3]


@pytest.mark.parametrize(
    ("given", "written"), [({}, "None"), ({"end": None}, "None"), ({"end": 3}, "3")]
)
def test_a_saved_slice_axis_names_its_end_as_mxnet_requires(given, written):
    net = S.slice_axis(S.var("data"), axis=1, begin=1, **given)
    assert f'"end": "{written}"' in net.tojson()
