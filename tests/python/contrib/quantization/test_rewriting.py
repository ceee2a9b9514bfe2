import numpy as np
import pytest
from support import quantizable as q

import addback as mx
from addback.ops.definitions.quantized.rounding import rounded_weights, weight_steps

CONV, DENSE = "_sg_mkldnn_conv", "_sg_mkldnn_fully_connected"
BY_FILTER = {"quantize_granularity": "channel-wise"}


@pytest.mark.parametrize(
    ("mode", "options"),
    [("naive", {}), ("entropy", BY_FILTER), ("none", {"quantize_mode": "full", **BY_FILTER})],
)
@pytest.mark.parametrize("network", q.NETWORKS)
def test_every_layer_is_quantized_and_the_outputs_stay(network, mode, options, tmp_path):
    given = q.model(network)
    mx.model.save_checkpoint(tmp_path / "net", 0, *q.quantized(given, mode, **options))
    result = mx.model.load_checkpoint(tmp_path / "net", 0)
    before, after = q.operators(given[0]), q.operators(result[0])
    assert (after[CONV], after[DENSE]) == (before["Convolution"], before["FullyConnected"])
    assert result[0].list_outputs() == given[0].list_outputs()
    assert 0 < q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.04


def test_a_residual_network_stays_in_codes_up_to_its_average():
    symbol, _, aux = q.quantized(q.model(q.residual), **BY_FILTER)
    found = q.operators(symbol)
    assert not aux
    assert not {"BatchNorm", "Activation", "elemwise_add", "broadcast_add"} & found.keys()
    assert (found["_contrib_quantize_v2"], found["_contrib_dequantize"]) == (2, 1)
    assert found["_contrib_quantized_pooling"] == 1


def test_concat_relu_and_flatten_stay_in_codes():
    found = q.operators(q.quantized(q.model(q.branches))[0])
    assert found["_contrib_quantize_v2"] == 1
    assert all(found[f"_contrib_quantized_{x}"] == 1 for x in ("concat", "act", "flatten"))


def test_a_sum_that_broadcasts_stays_outside():
    def network(x):
        means = mx.sym.mean(x, axis=(2, 3), keepdims=True)
        return q.conv(mx.sym.broadcast_add(q.conv(x, "a"), means), "b")

    given = q.model(network)
    result = q.quantized(given)
    assert q.operators(result[0])["broadcast_add"] == 1
    assert q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.03


def test_the_last_layer_is_never_clipped():
    given = q.model(lambda x: q.conv(q.relu(q.conv(x, "a")), "b"))
    assert "quantized_b" not in q.ranges(q.quantized(given, "entropy")[0])
    given = q.model(lambda x: q.conv(x, "a"))
    # Of inputs as large as those of the calibration, these give the largest result.
    x = np.zeros(q.SHAPE, "f")
    x[0, :, :3, :3] = np.sign(given[1]["a_weight"].asnumpy()[0])
    got, want = (q.bound(each, data=x).outputs[0].max() for each in (q.quantized(given), given))
    assert want > 2 * q.bound(given).outputs[0].max()
    assert q.error([got], [want]) < 0.02


@pytest.mark.parametrize(("mode", "count"), [("smart", 0), ("full", 1)])
def test_the_full_mode_also_pools_codes_before_the_first_layer(mode, count):
    symbol = q.quantized(q.model(lambda x: q.conv(q.pool(x), "a")), quantize_mode=mode)[0]
    assert q.operators(symbol)["_contrib_quantized_pooling"] == count


@pytest.mark.parametrize(
    ("dtype", "expected"), [("int8", np.int8), ("uint8", np.uint8), ("auto", np.uint8)]
)
def test_the_dtype_is_that_of_the_inputs_codes(dtype, expected):
    positive = mx.io.NDArrayIter(abs(q.data()), batch_size=4)
    symbol = q.quantized(q.model(q.preactivated), quantized_dtype=dtype, calib_data=positive)[0]
    inner = symbol.get_internals()
    dtypes = dict(zip(inner.list_outputs(), inner.infer_type(data="float32")[1]))
    first, *others = (x for name, x in dtypes.items() if name.endswith("_quantize_output0"))
    assert (first, others) == (expected, [np.uint8, np.uint8])


@pytest.mark.parametrize("mode", ["naive", "none"])
def test_uint8_never_cuts_off_negative_inputs(mode):
    given = q.model(q.leaky)
    with pytest.warns(UserWarning, match="'data' may be negative"):
        result = q.quantized(given, mode, quantized_dtype="uint8")
    assert q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.03


@pytest.mark.parametrize("mode", ["naive", "none"])
def test_large_weights_take_a_quarter_and_are_decoded_only_once(mode):
    given = q.model(lambda x: q.dense(q.relu(q.conv(x, "a", 16)), size=200))
    result = q.quantized(given, mode, **BY_FILTER)
    before, after = (sum(x.asnumpy().nbytes for x in each[1].values()) for each in (given, result))
    assert after < 0.26 * before
    steps = {step.op for step in q.bound(result).plan().steps}
    assert not steps & {"Cast", "WeightSteps", "RoundWeights"}


def test_stored_weights_get_their_own_codes_again():
    args = q.quantized(q.model(q.residual), **BY_FILTER)[1]
    names = [name.removesuffix("codes") for name in args if name.endswith("_codes")]
    assert len(names) == 6
    for name in names:
        codes = args[f"{name}codes"].asnumpy()
        weight = codes * args[f"{name}steps"].asnumpy()
        np.testing.assert_array_equal(rounded_weights(weight, weight_steps(weight)), codes)


def test_depthwise_weights_stay_float32_and_shared_ones_shared():
    args = q.quantized(q.model(q.inverted))[1]
    assert args["depthwise_weight_folded"].dtype == np.float32
    codes = [name for name in q.quantized(q.model(q.shared))[1] if "codes" in name]
    assert len(codes) == 2  # the third use has a BatchNorm folded in


def test_the_granularity_is_that_of_dense_weights():
    given = q.model(q.dense)
    assert q.quantized(given)[1]["fc_weight_max"].shape == (1,)
    assert q.quantized(given, **BY_FILTER)[1]["fc_weight_steps"].shape == (6, 1)


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"excluded_sym_names": ["stem"]}, {"stem"}),
        ({"excluded_sym_names": ["a_bn", "fc"]}, {"a", "fc"}),
        ({"excluded_sym_names": ["sg_mkldnn_conv_bn_add_act_2"]}, {"b"}),
        ({"excluded_sym_names": ["sg_mkldnn_fully_connected_0"]}, {"fc"}),
        ({"excluded_op_names": ["FullyConnected"]}, {"fc"}),
        ({"excluded_op_names": [CONV]}, {"stem", "a", "b", "c", "shortcut"}),
        ({"excluded_op_names": ["elemwise_add", "BatchNorm", "Pooling"]}, set()),
    ],
)
def test_excluded_layers_stay_float32(options, left):
    given = q.model(q.residual)
    result = q.quantized(given, **options)
    layers = {
        k for k, x in q.nodes(result[0]).items() if x["op"] in ("Convolution", "FullyConnected")
    }
    assert layers == left
    kept = set(options.get("excluded_op_names", ())) - {CONV}
    assert kept <= q.operators(result[0]).keys()
    assert q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.04


def test_what_cannot_be_excluded_is_named():
    with pytest.warns(UserWarning, match="cannot exclude 'layers'"):
        q.quantized(q.model(q.dense), excluded_sym_names=["layers"])
    with pytest.raises(mx.MXNetError, match="cannot exclude 'Dense'"):
        q.quantized(q.model(q.dense), excluded_op_names=["Dense"])


def test_other_dtypes_are_left_alone():
    symbol, args, _ = q.model(q.dense)
    args = {name: x.astype("float64") for name, x in args.items()}
    with pytest.warns(UserWarning, match="nothing to quantize"):
        assert q.quantized((symbol, args, {}))[1].keys() == args.keys()


def test_a_clip_does_not_give_the_last_layer_a_range():
    given = q.model(lambda x: mx.sym.clip(q.unit(x, "a"), 0, 100))
    x = np.zeros(q.SHAPE, "f")
    x[0, :, :3, :3] = np.sign(given[1]["a_weight"].asnumpy()[0])
    got, want = (q.bound(each, data=x).outputs[0].max() for each in (q.quantized(given), given))
    assert got.asscalar() == pytest.approx(want.asscalar(), rel=0.02)


@pytest.mark.parametrize("mode", ["naive", "entropy"])
@pytest.mark.parametrize("activation", [q.relu, lambda x: mx.sym.clip(x, 0, 2)])
def test_what_was_always_zero_in_the_calibration_does_not_stay_so(activation, mode):
    given = q.model(lambda x: q.conv(activation(q.conv(x, "a", no_bias=True)), "b"))
    with pytest.warns(UserWarning, match="'data', .*always 0 in the calibration"):
        result = q.quantized(given, mode, calib_data=[q.data() * 0])
    assert q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.04


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_a_graph_that_was_calibrated_on_bytes_takes_them(dtype):
    given, x = q.model(q.residual), (q.data() * 30 + 30).astype(dtype)
    symbol, args, aux = q.quantized(given, calib_data=[x])
    executor = symbol.bind(mx.cpu(), args | {"data": mx.nd.array(x, dtype=dtype)}, aux_states=aux)
    assert q.error(executor.forward(), q.bound(given, data=x.astype("f")).outputs) < 0.04
