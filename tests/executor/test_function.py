"""Functions own no arrays, and all their callers share one cache."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.counting import counted_compilations

import addback as mx
from addback.core import cache
from addback.executor import workspace
from addback.executor.blueprint import Blueprint
from addback.executor.compiler.pipeline import Mode
from addback.executor.function import Conditions, Signature
from addback.module import executor_group

S = mx.sym


def scaled(factor=2, **attributes):
    return S._internal._mul_scalar(
        S.tanh(S.var("data"), name="t"), scalar=factor, name="s", **attributes
    )


def served(symbol, shape=(2, 3)):
    return symbol.simple_bind(mx.cpu(), "null", data=shape).forward(data=np.ones(shape))[0]


def test_several_forwards_may_come_before_any_backward():
    blueprint = Blueprint((S.tanh(S.var("x") * S.var("w")) * 2)._heads)
    xs, w = [mx.nd.array([0.1, 0.2]) * n for n in (1, 2, 3)], mx.nd.array([2, -1])
    gradients, requests = [mx.nd.zeros(2)], {"w": mx.OpReq.kAddTo}
    specs = [x._spec for x in (xs[0], w, *gradients)]
    signature = Signature(specs, (), requests, frozenset(), Conditions.now())
    function = blueprint.typed(signature.specs[:2]).function(signature, Mode(True, True))
    memory, outputs = workspace.Workspace(), [mx.nd.empty(2) for _ in xs]
    saved = [function.forward([x, w], [y], memory) for x, y in zip(xs, outputs)]
    for index in (1, 0, 2, 0):
        x, before = xs[index].asnumpy(), gradients[0].asnumpy()
        function.backward(saved[index], [mx.nd.ones(2)], gradients, memory)
        hidden = np.tanh(x * w.asnumpy())
        assert_allclose(outputs[index].asnumpy(), 2 * hidden, 1e-5)
        assert_allclose(gradients[0].asnumpy() - before, 2 * (1 - hidden**2) * x, 1e-4)


def test_a_cached_function_keeps_no_array_alive():
    net = S.Convolution(S.var("data"), S.var("w"), kernel=(1, 1), num_filter=2, no_bias=True)
    memory = np.ones((2, 3, 1, 1), "float32")
    alive, arrays = weakref.ref(memory), [mx.nd.ones((1, 3, 2, 2)), mx.nd.from_numpy(memory)]
    with counted_compilations() as compilations:
        assert net.bind(mx.cpu(), arrays).forward()[0].asnumpy().max() == 3
        arrays[1] = mx.nd.full(memory.shape, 2)
        del memory
        assert alive() is None
        assert net.bind(mx.cpu(), arrays).forward()[0].asnumpy().max() == 6
    assert compilations.call_count == 1


def test_executors_modules_and_blocks_of_equal_graphs_share_functions():
    def in_module(cls, *arguments, **options):
        module = cls(*arguments, **options)
        module.bind([("data", (2, 3))], for_training=False)
        module.init_params()
        return module.predict(x)

    x = mx.nd.ones((2, 3))
    with counted_compilations() as compilations:
        by_executors = [served(scaled()) for _ in range(2)]
        assert compilations.call_count == 1
        # To these the data is no constant, as it is to an executor.
        by_others = [
            mx.gluon.SymbolBlock(scaled(), S.var("data"))(x),
            in_module(mx.mod.Module, scaled(), label_names=None),
            in_module(mx.mod.BucketingModule, lambda key: (scaled(), ["data"], None), 1),
        ]
        assert compilations.call_count == 2
    assert_allclose([y.asnumpy() for y in by_executors + by_others], 2 * np.tanh(1), 1e-6)


def test_whatever_changes_the_steps_is_in_the_key():
    x, memory = mx.nd.ones((2, 3, 2, 2)), mx.nd.zeros((3, 3, 2, 2))

    def run(symbol=None, data=x, grad=None, req="write", is_train=False):
        grads = None if grad is None else [grad]
        (scaled() if symbol is None else symbol).bind(mx.cpu(), [data], grads, req).forward(
            is_train
        )

    def under(scope):
        with scope:
            run()

    def with_threads(count):
        before = mx.get_num_threads()
        mx.set_num_threads(before + count)
        try:
            run()
        finally:
            mx.set_num_threads(before)

    variants = [
        run,
        lambda: run(scaled(3)),
        lambda: run(scaled(attr={"__library__": "numpy"})),
        lambda: run(S.Group([scaled(), S.var("data")])),
        lambda: run(data=x.to_layout("nhwc")),
        lambda: run(data=x.astype("float64")),
        lambda: run(is_train=True),
        lambda: run(grad=memory[:2], is_train=True),
        lambda: run(grad=memory[:2], req="add", is_train=True),
        lambda: run(grad=x.to_layout("nhwc"), is_train=True),
        lambda: run(data=memory[:2], grad=memory[:2], is_train=True),
        lambda: run(data=memory[1:], grad=memory[:2], is_train=True),
        lambda: under(mx.kernels.prefer("onednn")),
        lambda: under(mx.kernels.unfused()),
        lambda: under(mx.np_shape()),
        lambda: with_threads(1),
    ]
    with counted_compilations() as compilations:
        for _ in range(2):
            for variant in variants:
                variant()
            assert compilations.call_count == len(variants)


def test_an_attribute_set_after_binding_reaches_no_function_of_the_old_graph():
    symbol = scaled()
    module = mx.mod.Module(symbol, label_names=None)
    module.bind([("data", (1, 3))], for_training=False)
    module.init_params()
    symbol._set_attr(scalar="5")
    found = module.predict(np.ones((2, 3))), served(scaled()), served(symbol)
    assert_allclose([y.asnumpy()[0, 0] for y in found], np.tanh(1) * np.array([2, 2, 5]), 1e-6)


@pytest.mark.parametrize("training", [False, True])
def test_a_module_compiles_each_of_many_shapes_and_buckets_once(training):
    asked = []

    def generate(key):
        asked.append(key)
        return S.SoftmaxOutput(S.var("data") * key, name="softmax"), ["data"], ["softmax_label"]

    def batch(key, rows):
        shapes = {
            "provide_data": [("data", (rows, 3))],
            "provide_label": [("softmax_label", (rows,))],
        }
        return mx.io.DataBatch(
            [mx.nd.ones((rows, 3))], [mx.nd.zeros(rows)], bucket_key=key, **shapes
        )

    module = mx.mod.BucketingModule(generate, 1)
    module.bind([("data", (1, 3))], [("softmax_label", (1,))], training, inputs_need_grad=training)
    module.init_params()
    with counted_compilations() as compilations:
        for key, rows in [(key, rows) for key in range(1, 41) for rows in (1, 2)] * 2:
            module.forward(batch(key, rows))
            if training:
                module.backward()
                assert_allclose(module.get_input_grads()[0].asnumpy()[:, 1], key / 3, 1e-6)
    assert compilations.call_count == 80
    assert asked == list(range(1, 41))


def test_a_module_stays_right_when_its_functions_are_dropped(monkeypatch):
    monkeypatch.setattr(cache, "BUDGET", 0)
    monkeypatch.setattr(executor_group, "KEPT_BYTES", 0)
    net = S.Convolution(S.var("data"), kernel=(1, 1), num_filter=2, no_bias=True, name="c")
    module = mx.mod.Module(net, label_names=None)
    module.bind([("data", (1, 3, 1, 1))], for_training=False)
    with counted_compilations() as compilations:
        for step, width in enumerate([1, 2, 3] * 2):
            module.set_params({"c_weight": mx.nd.full((2, 3, 1, 1), step)}, {})
            assert (module.predict(np.ones((1, 3, 1, width))).asnumpy() == 3 * step).all()
    assert compilations.call_count == 6


def test_scratch_memory_is_shared_and_goes_with_the_executor_that_needed_it(monkeypatch):
    monkeypatch.setattr(workspace, "_IDLE", [])
    hidden = S.tanh(S.var("data"))
    small, large = ((hidden * hidden).simple_bind(mx.cpu(), "null", data=(n,)) for n in (16, 4096))

    def held():
        return [scratch.memory._spec.nbytes for scratch in workspace._IDLE]

    for executor in (small, large, small):
        executor.forward()
    assert held() == [4096 * 4]
    gc.disable()
    try:
        del large
        assert held() == [0]
    finally:
        gc.enable()
    assert_allclose(small.forward(data=np.ones(16))[0].asnumpy(), np.tanh(1) ** 2, 1e-6)
    assert held() == [64]


def test_training_steps_reuse_one_block_for_what_forward_saves():
    executor = scaled().simple_bind(mx.cpu(), data=(64,))
    blocks = []
    for _ in range(3):
        executor.forward(is_train=True)
        blocks.append(executor._latest[1].block.memory)
    assert blocks[0]._spec.nbytes == 256
    assert all(block is blocks[0] for block in blocks)


def test_a_function_may_run_inside_a_step_of_another():
    inner = (S.exp(S.var("data")) + S.var("data") * 0).simple_bind(mx.cpu(), "null", data=(4,))

    class Nested(mx.operator.CustomOp):
        calls = 0

        def forward(self, is_train, req, in_data, out_data, aux):
            self.calls += 1
            out_data[0][:] = inner.forward(data=in_data[0])[0] * self.calls

    @mx.operator.register("nested_executor")
    class NestedProp(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Nested()

    kept = S.var("data") + 1
    net = S.Custom(kept * 0, op_type="nested_executor") + kept
    for _ in range(2):  # each executor has an operator of its own, which counts from 1
        assert_array_equal(served(net, (4,)).asnumpy(), 3)
    block = mx.gluon.SymbolBlock(net, S.var("data"))
    for calls in (1, 2):
        cache.clear_caches()
        assert_array_equal(block(mx.nd.ones(4)).asnumpy(), 2 + calls)
