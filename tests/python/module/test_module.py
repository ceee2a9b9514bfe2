import io
import logging
import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.io import DataBatch, NDArrayIter
from addback.module import executor_group

MOMENTUM = {"learning_rate": 0.1, "momentum": 0.9}


def network():
    x = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc")
    return mx.sym.SoftmaxOutput(x, name="softmax")


def samples(count, seed=0):
    x = np.random.default_rng(seed).normal(size=(count, 4)).astype("float32")
    return x, x[:, :3].argmax(1).astype("float32")


def batch(count, seed=0):
    return DataBatch(*([mx.nd.array(x)] for x in samples(count, seed)))


def bound(module=None, **options):
    mx.random.seed(0)
    module = module or mx.mod.Module(network())
    module.bind([("data", (4, 4))], [("softmax_label", (4,))], **options)
    if not module.params_initialized:
        module.init_params(mx.init.Uniform(1))
    return module


def weights(module):
    return {name: x.asnumpy() for name, x in module.get_params()[0].items()}


def probabilities(w, x):
    e = np.exp(x @ w["fc_weight"].T + w["fc_bias"])
    return e / e.sum(1, keepdims=True)


def errors(w, x, y):
    return probabilities(w, x) - np.eye(3)[y.astype(int)]


def test_update_takes_the_mean_gradient_and_spares_fixed_parameters():
    module = bound(mx.mod.Module(network(), fixed_param_names=["fc_bias"]), inputs_need_grad=True)
    module.init_optimizer(optimizer_params={"learning_rate": 0.5})
    before, (x, y) = weights(module), samples(4)
    module.forward_backward(batch(4))
    module.update()
    error = errors(before, x, y)
    assert_allclose(module.get_input_grads()[0].asnumpy(), error @ before["fc_weight"], atol=1e-5)
    assert_allclose(weights(module)["fc_weight"], before["fc_weight"] - error.T @ x / 8, atol=1e-5)
    assert_array_equal(weights(module)["fc_bias"], before["fc_bias"])


def test_gradients_add_up_across_shapes():
    module = bound(grad_req="add")
    total, sizes = 0, [*range(1, 12), 1, 11]
    for size in sizes:
        module.forward_backward(batch(size, size))
        x, y = samples(size, size)
        total += errors(weights(module), x, y).T @ x
    assert_allclose(module._exec_group.grad_arrays[0][0].asnumpy(), total, atol=1e-4)
    assert module.output_shapes == [("softmax_output", (11, 3))]
    assert [desc.shape for desc in module.data_shapes + module.label_shapes] == [(11, 4), (11,)]


@pytest.mark.parametrize("label_names", [None, ["softmax_label"]])
def test_prediction_needs_no_labels_and_drops_the_padding(label_names):
    trained, (x, _) = bound(), samples(10)
    module = mx.mod.Module(network(), label_names=label_names, context=[mx.cpu(0), mx.cpu(1)])
    module.bind([("data", (2, 4))], for_training=False)
    module.set_params(*trained.get_params())
    want = probabilities(weights(trained), x)
    assert_allclose(module.predict(NDArrayIter(x, batch_size=4)).asnumpy(), want, atol=1e-6)
    kept = list(module.iter_predict(NDArrayIter(x, batch_size=4), num_batch=2))
    assert_allclose(np.vstack([item[0][0].asnumpy() for item in kept]), want[:8], atol=1e-6)
    assert_allclose(trained.predict(x).asnumpy(), want, atol=1e-6)


def test_a_label_that_inference_cannot_size_follows_the_batch():
    label = mx.sym.sum(mx.sym.var("softmax_label"), axis=1)
    net = mx.sym.SoftmaxOutput(mx.sym.var("data"), label)
    module = mx.mod.Module(net)
    module.bind([("data", (4, 3))], [("softmax_label", (4, 2))])
    module.init_params()
    want = np.random.default_rng(0).dirichlet([1, 1, 1], 7)
    assert_allclose(module.predict(np.log(want)).asnumpy(), want, 1e-5)


def test_parameters_are_copied_in_and_out_whole_or_not_at_all(tmp_path):
    module = bound()
    before, (args, aux) = weights(module), module.get_params()
    module.save_params(tmp_path / "w.params")
    args["fc_weight"] = mx.nd.full((3, 4), 7)
    with pytest.raises(mx.MXNetError, match="fc_bias"):
        module.set_params({**args, "fc_bias": mx.nd.ones(9)}, aux)
    assert_array_equal(weights(module)["fc_weight"], before["fc_weight"])
    module.set_params({**args, "cut_off_weight": mx.nd.ones(1)}, aux)
    args["fc_weight"][:] = 8
    bound(module, force_rebind=True)
    assert (weights(module)["fc_weight"] == 7).all()
    module.load_params(tmp_path / "w.params")
    assert_array_equal(weights(module)["fc_weight"], before["fc_weight"])


@pytest.mark.parametrize("reader", ["forward", "get_params", "rebinding", "save_params"])
def test_an_edit_to_what_get_params_gave_reaches_the_module(reader, tmp_path):
    module = bound()
    module.get_params()[0]["fc_weight"][:] = 0
    module.get_params()[0]["fc_bias"][:] = 0
    if reader == "forward":
        module.forward(batch(4))
        assert_allclose(module.get_outputs()[0].asnumpy(), 1 / 3)
    elif reader == "save_params":
        module.save_params(tmp_path / "w.params")
        assert not any(x.asnumpy().any() for x in mx.nd.load(tmp_path / "w.params").values())
    else:
        bound(module, force_rebind=True) if reader == "rebinding" else None
        assert not any(x.any() for x in weights(module).values())


def test_a_kept_snapshot_and_the_module_part_ways_when_it_trains():
    module = bound()
    module.init_optimizer(optimizer_params=MOMENTUM)
    before, kept = weights(module), module.get_params()[0]
    module.forward_backward(batch(4))
    module.update()
    trained = weights(module)
    assert_array_equal(kept["fc_weight"].asnumpy(), before["fc_weight"])
    assert (trained["fc_weight"] != before["fc_weight"]).any()
    kept["fc_weight"][:] = 0
    assert_array_equal(weights(module)["fc_weight"], trained["fc_weight"])


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64"])
def test_large_ids_reach_the_graph_exactly_or_are_refused(dtype):
    ids = [2**24 + 1, 3]

    def outputs(symbol):
        module = mx.mod.Module(symbol, label_names=None)
        module.bind([("data", (2,))], for_training=False)
        module.init_params()
        module.forward(DataBatch([mx.nd.array(ids, dtype=dtype)]))
        return module.get_outputs()[0].asnumpy().tolist()

    assert outputs(mx.sym.cast(mx.sym.var("data"), dtype="int64")) == ids
    with pytest.raises(mx.MXNetError, match="16777217"):
        outputs(mx.sym.var("data") * 2)


def test_a_shared_module_trains_the_same_parameters_with_the_same_optimizer():
    alone, first = bound(), bound()
    for module in (alone, first):
        module.init_optimizer(optimizer_params=MOMENTUM)
    second = bound(shared_module=first)
    for module in (alone, alone, first, second):
        module.forward_backward(batch(4))
        module.update()
    assert_array_equal(weights(first)["fc_weight"], weights(alone)["fc_weight"])
    assert (weights(first)["fc_weight"] != weights(bound())["fc_weight"]).all()


@pytest.mark.parametrize(("optimizer", "settings"), [("sgd", MOMENTUM), ("adam", {})])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, optimizer, settings):
    data, prefix = NDArrayIter(*samples(12), batch_size=4), tmp_path / "run"
    options = {"optimizer": optimizer, "optimizer_params": settings, "num_epoch": 3}
    whole = bound()
    whole.fit(
        data, epoch_end_callback=mx.callback.module_checkpoint(whole, prefix, 2, True), **options
    )
    assert sorted(os.listdir(tmp_path)) == ["run-0002.params", "run-0002.states", "run-symbol.json"]
    resumed = mx.mod.Module.load(prefix, 2, load_optimizer_states=True)
    assert (weights(resumed)["fc_weight"] != weights(whole)["fc_weight"]).all()
    resumed.fit(data, begin_epoch=2, **options)
    assert_array_equal(weights(resumed)["fc_weight"], weights(whole)["fc_weight"])


def test_a_failed_checkpoint_leaves_no_file(tmp_path):
    module = bound()
    module.init_optimizer()
    (tmp_path / "run-0001.params").mkdir()
    with pytest.raises(mx.MXNetError, match=r"run-0001\.params"):
        module.save_checkpoint(tmp_path / "run", 1, save_optimizer_states=True)
    assert os.listdir(tmp_path) == ["run-0001.params"]


def test_a_checkpoint_that_lacks_a_parameter_is_refused(tmp_path):
    mx.model.save_checkpoint(tmp_path / "m", 0, network(), {"fc_bias": mx.nd.ones(3)}, {})
    with pytest.raises(mx.MXNetError, match="fc_weight"):
        bound(mx.mod.Module.load(tmp_path / "m", 0))


def test_states_and_sums_of_input_gradients_are_there_when_their_shape_returns():
    net = mx.sym.var("data") * mx.sym.var("h")
    module = mx.mod.Module(net, label_names=None, state_names=["h"])
    module.bind([("data", (1,))], inputs_need_grad=True, grad_req="add")
    module.init_params()
    module.set_states(value=3)
    for size in (1, 2, 1):
        module.forward(mx.io.DataBatch([mx.nd.ones(size)]))
        module.backward([mx.nd.ones(size)])
    assert (module.get_states()[0].asscalar(), module.get_input_grads()[0].asscalar()) == (3, 6)
    module.set_states(value=4)
    assert module.predict(mx.nd.ones(2)).asnumpy().tolist() == [4, 4]


def test_the_arrays_of_recent_shapes_are_kept_and_those_of_old_ones_are_not(monkeypatch):
    monkeypatch.setattr(executor_group, "KEPT_BYTES", 1 << 20)
    module = mx.mod.Module(mx.sym.var("data") * 3, label_names=None)
    module.bind([("data", (2,))], for_training=False)
    module.init_params()
    held = module.get_outputs()[0]
    for size in (1, 2):
        module.forward(mx.io.DataBatch([mx.nd.full(size, 5)]))
    assert held.asnumpy().tolist() == [15, 15]
    for size in range(30_000, 30_010):
        module.predict(mx.nd.ones(size))
    assert len(module._exec_group._recent) == (1 << 20) // (2 * 4 * 30_000)


def test_states_stay_when_another_input_changes_shape():
    net = mx.sym.broadcast_add(mx.sym.var("data"), mx.sym.var("h", shape=(1, 2)))
    module = mx.mod.Module(net, label_names=None, state_names=["h"])
    module.bind([("data", (1, 2))], for_training=False)
    module.init_params()
    module.set_states(value=3)
    assert (module.predict(np.ones((5, 2))).asnumpy() == 4).all()
    module.set_states([[mx.nd.array([[1, 2]])]])
    assert module.predict(np.ones((1, 2))).asnumpy().tolist() == [[2, 3]]
    assert module.get_states(merge_multi_context=False)[0][0].shape == (1, 2)
    assert module.get_params() == ({}, {})


@pytest.mark.parametrize("is_terminal", [False, True])
def test_fit_learns_logs_and_shows_a_bar_on_a_terminal_only(caplog, monkeypatch, is_terminal):
    screen, seen = io.StringIO(), []
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    module, data = bound(), NDArrayIter(*samples(40), batch_size=10)
    with caplog.at_level(logging.INFO):
        module.fit(
            data,
            data,
            num_epoch=12,
            optimizer_params=MOMENTUM,
            batch_end_callback=[lambda p: seen.append(p[:2]), lambda p: p.eval_metric.reset()],
        )
    assert seen == [(epoch, index) for epoch in range(12) for index in range(4)]
    assert ("Epoch 11" in screen.getvalue()) == is_terminal
    logged = dict(line.split("=") for line in caplog.messages[-3:])
    assert float(logged["Epoch[11] Train-accuracy"]) > 0.7
    assert float(logged["Epoch[11] Validation-accuracy"]) > 0.9


def backward_without_a_label(module):
    module.forward_backward(batch(4))
    module.forward_backward(DataBatch(batch(4).data))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: mx.mod.Module(network(), data_names=["x"]), "data_names"),
        (lambda m: mx.mod.Module(network(), fixed_param_names=["w"]), "fixed_param_names"),
        (lambda m: mx.mod.Module(network(), context="gpu(0)").bind([("data", (1, 2))]), "gpu"),
        (lambda m: mx.mod.Module(network(), compression_params={"type": "2bit"}), "compression"),
        (lambda m: mx.mod.Module(network()).forward(batch(4)), "call bind"),
        (lambda m: mx.mod.Module(network()).bind([("x", (1, 4))]), "data_shapes"),
        (lambda m: mx.mod.Module(network()).bind([("data", 4)]), "data_shapes"),
        (lambda m: m.init_optimizer(kvstore="dist_async"), "dist_async"),
        (lambda m: m.update(), "init_optimizer"),
        (lambda m: m.get_input_grads(), "inputs_need_grad"),
        (lambda m: m.set_params({}, {}), "fc_weight"),
        (lambda m: m.set_params({"fc_wieght": mx.nd.ones(1)}, {}, allow_missing=True), "fc_wieght"),
        (lambda m: m.predict(np.ones((4, 5))), "FullyConnected 'fc'"),
        (lambda m: m.forward([batch(4)]), "DataBatch"),
        (lambda m: m.fit(None), "num_epoch"),
        (backward_without_a_label, "softmax_label"),
    ],
)
def test_misuse_is_named_and_does_no_harm(misuse, message):
    module, (x, _) = bound(), samples(4)
    want = probabilities(weights(module), x)
    with pytest.raises(mx.MXNetError, match=message):
        misuse(module)
    assert_allclose(module.predict(x).asnumpy(), want, atol=1e-6)


def test_load_params_names_an_untagged_array(tmp_path):
    mx.nd.save(tmp_path / "w.params", {"fc_weight": mx.nd.ones((3, 4))})
    with pytest.raises(mx.MXNetError, match=r"w\.params: 'fc_weight' starts with neither"):
        bound().load_params(tmp_path / "w.params")


@pytest.mark.parametrize("groups", [{"a": mx.gpu()}, {"a": [mx.gpu()]}, [{"a": mx.gpu()}]])
def test_a_group_may_name_a_gpu_until_the_module_is_bound(groups):
    plain = mx.mod.Module(network(), group2ctxs=groups)
    buckets = mx.mod.BucketingModule(
        lambda _: (network(), ["data"], ["softmax_label"]), 1, group2ctxs=groups
    )
    for module in (plain, buckets):
        with pytest.raises(mx.MXNetError, match=r"group2ctx\['a'\].*--gpu-as-cpu"):
            module.bind([("data", (1, 2))])
