"""What is computed on each run of a quantized graph, and what only when a parameter changes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.quantized import IMAGE, bind, drawn_arrays, network, save_network

import addback as mx
from addback.ops.definitions.quantized import rounding

NET = network()


@pytest.fixture
def arrays():
    return drawn_arrays(NET, data=IMAGE)


def test_activations_stay_codes_and_numpy_does_not_run(arrays):
    steps = bind(NET, arrays).plan().steps
    assert "numpy" not in {step.library for step in steps}
    layers = {step.node: step.op for step in steps if step.op.startswith("int8")}
    assert layers == {
        "first": "int8 Convolution+relu",
        "second": "int8 Convolution+add+relu",
        "fc": "int8 FullyConnected",
    }
    # Only a rescaling would turn codes into floats between these.
    assert {step.node for step in steps if step.op == "Rescale"} == {"down"}


def test_a_calibrated_requantize_is_a_part_of_its_layer():
    data = mx.sym.contrib.quantize_v2(mx.sym.var("data"), "int8", -1, 1, name="down")
    ranges = {"min_data": data[1], "max_data": data[2]}
    sums = mx.sym.contrib.quantized_fully_connected(data[0], num_hidden=4, name="fc", **ranges)
    net = mx.sym.contrib.requantize(*sums, "int8", -2, 2)[0]
    steps = net.simple_bind(mx.cpu(), "null", data=(3, 8)).plan().steps
    assert [step.node for step in steps if step.kind == "kernel"] == ["down", "fc"]


def test_every_parameter_that_changes_is_noticed(arrays):
    executor = bind(NET, arrays)
    before = executor.forward()[0].asnumpy()
    for name, array in arrays.items():
        array[:] = -array if array.dtype == np.int8 else array * 2
        found = executor.forward()[0].asnumpy()
        fresh = bind(NET, {name: x.copy() for name, x in arrays.items()}).forward()[0]
        assert_array_equal(found, fresh.asnumpy(), name)
        # A range counts by its larger end, and its lower one came first.
        assert name.endswith("_max") or (found != before).any(), name
        before = found


def by_executor(prefix):
    net, args, states = mx.model.load_checkpoint(prefix, 0)
    executor = net.simple_bind(mx.cpu(), data=IMAGE)
    executor.copy_params_from(args, states)
    return lambda data: executor.forward(data=data)[0]


def by_module(prefix):
    module = mx.mod.Module.load(prefix, 0, label_names=None)
    module.bind([("data", IMAGE)])
    return module.predict


def by_block(prefix):
    return mx.gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")


def by_exported_block(prefix):
    block = by_block(prefix)
    block(mx.nd.zeros(IMAGE))
    block.export(f"{prefix}-again")
    return by_block(f"{prefix}-again")


@pytest.mark.parametrize("load", [by_executor, by_module, by_block, by_exported_block])
def test_a_checkpoint_rounds_its_weights_once(load, arrays, tmp_path, monkeypatch):
    save_network(tmp_path / "net")
    wanted, run = bind(NET, arrays).forward()[0].asnumpy(), load(str(tmp_path / "net"))
    run(mx.nd.ones(IMAGE))
    monkeypatch.delattr(rounding, "rounded_weights")
    assert_array_equal(run(arrays["data"]).asnumpy(), wanted)


def test_training_mode_changes_nothing_and_all_gradients_are_zero(arrays):
    wanted = bind(NET, arrays).forward()[0].asnumpy()
    grads = {name: mx.nd.ones_like(arrays[name]) for name in NET.list_arguments()}
    grads = {name: x for name, x in grads.items() if x.dtype == np.float32}
    mean = arrays["bn_moving_mean"].asnumpy()
    executor = NET.bind(mx.cpu(), arrays, grads, "write", arrays)
    assert_allclose(executor.forward(is_train=True)[0].asnumpy(), wanted, atol=1e-5)
    executor.backward(mx.nd.ones(wanted.shape))
    assert not any(x.asnumpy().any() for x in grads.values())
    assert_array_equal(arrays["bn_moving_mean"].asnumpy(), mean)


@pytest.mark.parametrize("name", ["data", "a_weight", "b_bias", "bn_moving_var"])
def test_nan_is_refused_and_the_next_run_is_sound(name, arrays):
    executor = bind(NET, arrays)
    wanted, values = executor.forward()[0].asnumpy(), arrays[name].copy()
    arrays[name][0] = np.nan
    for _ in range(2):
        with pytest.raises(mx.MXNetError, match="NaN"):
            executor.forward()
    arrays[name][:] = values
    assert_array_equal(executor.forward()[0].asnumpy(), wanted)
