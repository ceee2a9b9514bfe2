import numpy as np
import pytest
from support import quantizable as q

import addback as mx
from addback.contrib.quantization import calib_graph, quantize_graph


def test_its_names():
    assert mx.contrib.quant is mx.contrib.quantization
    assert not hasattr(mx.contrib, "quantizer")


def test_what_the_caller_gave_is_unchanged():
    given, excluded = q.model(q.residual), ["fc"]
    text, values = given[0].tojson(), {k: x.asnumpy() for k, x in (given[1] | given[2]).items()}
    q.quantized(given, excluded_sym_names=excluded)
    assert (given[0].tojson(), excluded) == (text, ["fc"])
    np.testing.assert_equal({k: x.asnumpy() for k, x in (given[1] | given[2]).items()}, values)


@pytest.mark.parametrize("for_training", [False, True])
def test_a_module_with_labels_and_two_inputs(for_training):
    def network(x):
        rows = mx.sym.Embedding(mx.sym.var("ids"), input_dim=5, output_dim=6, name="table")
        return mx.sym.SoftmaxOutput(q.dense(q.dense(x, "a") * rows), name="softmax")

    given = q.model(network, data=q.SHAPE, ids=(4,))
    inputs = {"ids": np.arange(4, dtype="f"), "data": q.data()}
    batches = mx.io.NDArrayIter(inputs, np.zeros(4), batch_size=4)
    symbol, args, aux = q.quantized(given, calib_data=batches, data_names=["ids", "data"])
    module = mx.mod.Module(symbol, data_names=["data", "ids"])
    module.bind(batches.provide_data, batches.provide_label, for_training=for_training)
    module.set_params(args, aux)
    assert q.error([module.predict(batches)], q.bound(given, **inputs).outputs) < 0.02


@pytest.mark.parametrize("mode", ["naive", "entropy"])
def test_padding_and_examples_past_the_limit_do_not_count(mode):
    given, x = q.model(q.leaky), q.data()
    spoiled = np.concatenate([x[:3], 100 * x[3:]])
    padded = [mx.io.DataBatch([mx.nd.array(spoiled)], pad=1)]
    expected = q.ranges(q.quantized(given, mode, calib_data=[x[[0, 1, 2, 0]]])[0])
    assert q.ranges(q.quantized(given, mode, calib_data=padded)[0]) == expected
    endless = mx.test_utils.DummyIter(mx.io.NDArrayIter(spoiled, batch_size=4))
    limited = q.quantized(given, mode, calib_data=endless, num_calib_examples=3)
    assert q.ranges(limited[0]) == expected


@pytest.mark.parametrize("network", [q.inverted, q.tokens])
def test_a_benchmark_needs_no_parameter_file(network):
    module = mx.mod.Module(q.quantized(q.model(network))[0], label_names=None)
    module.bind([("data", q.SHAPE)], for_training=False)
    module.init_params(mx.init.Xavier())
    assert np.isfinite(module.predict(mx.nd.array(q.data())).asnumpy()).all()


def test_an_iterator_at_its_end_starts_again():
    given, batches = q.model(q.dense), mx.io.NDArrayIter(q.data(), batch_size=2)
    for _ in range(2):
        found = q.ranges(q.quantized(given, calib_data=batches)[0])
        assert found == {"data_quantize": (q.data().min(), q.data().max())}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calib_data": None}, "needs calib_data"),
        ({"calib_data": q.data()}, "a DataIter or a DataLoader; got a ndarray"),
        ({"calib_data": []}, "has no batch"),
        ({"calib_data": [q.data()[:0]]}, "no example"),
        ({"calib_data": [q.data(), q.data() * np.nan]}, "'data' holds NaN"),
        ({"data_names": ["image"]}, "'data': neither a parameter nor in the calibration data"),
        ({"num_calib_examples": 0}, "num_calib_examples is 0"),
        ({"mode": "best"}, "calib_mode is 'best'"),
        ({"quantized_dtype": "int4"}, "quantized_dtype is 'int4'"),
        ({"quantize_mode": "all"}, "quantize_mode is 'all'"),
        ({"quantize_granularity": "row"}, "quantize_granularity is 'row'"),
        ({"excluded_sym_names": 3}, "excluded_sym_names is 3"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(mx.MXNetError, match=message):
        q.quantized(q.model(q.dense), **options)


def test_a_parameter_that_is_no_number_is_named():
    given = q.model(q.residual)
    given[2]["a_bn_moving_var"][0] = np.nan
    with pytest.raises(mx.MXNetError, match="'a_bn_moving_var' holds NaN"):
        q.quantized(given, "none")


def test_a_quantized_graph_is_not_quantized_again_or_exported(tmp_path):
    result = q.quantized(q.model(q.residual))
    with pytest.raises(mx.MXNetError, match="quantized already"):
        q.quantized(result)
    pytest.importorskip("onnx")
    with pytest.raises(mx.MXNetError, match=r"(?s)quantize_v2.*_sg_mkldnn_conv.*dequantize"):
        mx.onnx.export_model(result[0], result[1], [q.SHAPE], np.float32, str(tmp_path / "x.onnx"))
    assert not list(tmp_path.iterdir())


def monitored(given, collector, monitor_all=True):
    executor = q.bound(given)
    executor.set_monitor_callback(collector.collect, monitor_all)
    executor.forward()


@pytest.mark.parametrize("mode", ["naive", "entropy"])
def test_a_monitor_calibrates_as_quantize_model_does(mode):
    given = q.model(q.inverted)
    symbol, args, aux, collector = quantize_graph(*given, calib_mode=mode)
    assert q.error(q.bound((symbol, args, aux)).outputs, q.bound(given).outputs) < 0.04
    monitored(given, collector)
    assert collector.min_max_dict["data"] == (q.data().min(), q.data().max())
    found = q.ranges(calib_graph(symbol, given[1], aux, collector, mode)[0])
    expected = q.ranges(q.quantized(given, mode)[0])
    assert found.keys() == expected.keys()
    np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=0.01)


def test_a_collector_of_ones_own():
    class Fixed:
        min_max_dict = {"data": (-2, 3)}

    given = q.model(q.dense)
    *result, collector = quantize_graph(
        *given, calib_mode="customize", LayerOutputCollector=Fixed()
    )
    assert q.ranges(calib_graph(*result, collector, "customize")[0]) == {"data_quantize": (-2, 3)}
    with pytest.raises(mx.MXNetError, match="needs the collector that quantize_graph made"):
        calib_graph(*result, collector, "entropy")
    with pytest.raises(mx.MXNetError, match="that quantize_graph returned"):
        calib_graph(*given, collector, "customize")


def test_what_a_collector_has_not_seen_is_named(caplog):
    given = q.model(q.leaky)
    *result, collector = quantize_graph(*given, calib_mode="naive")
    with pytest.raises(mx.MXNetError, match="has seen none of 'data'"):
        calib_graph(*result, collector, "naive")
    monitored(given, collector, monitor_all=False)
    result = calib_graph(*result, collector, "naive")
    assert "has not seen 'data'" in caplog.text
    assert q.error(q.bound(result).outputs, q.bound(given).outputs) < 0.04
