import pytest
from support.quantized import save_network

import addback as mx
from addback.executor import function
from addback.executor.compiler import pipeline
from addback.ops.definitions.nn.fused import Fused
from addback.ops.definitions.quantized.codes import LargestCodes
from addback.ops.lowering.cache import CALLS
from addback.ops.registry import find

VERIFY = "check net --verify --shape data=2,3,6,6"


@pytest.fixture(autouse=True)
def parameters(save):
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    x = mx.sym.clip(mx.sym.BatchNorm(x, name="norm"), 0, 2, name="limit")
    x = mx.sym.tanh(mx.sym.sigmoid(x, name="first"), name="second")
    x = mx.sym.FullyConnected(
        x + mx.sym.random.uniform(shape=(2, 4, 4, 4)), num_hidden=5, name="fc"
    )
    CALLS.clear()
    yield save(mx.sym.SoftmaxOutput(x, name="softmax"), data=(2, 3, 6, 6))
    CALLS.clear()


def test_a_sound_checkpoint_agrees(addback):
    status, out, _ = addback(VERIFY)
    assert status == 0 and "agrees with the reference" in out


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_the_first_node_that_parts_is_named(addback, monkeypatch, library):
    for name in ("sigmoid", "tanh"):
        exact = find(name).reference
        monkeypatch.setattr(find(name), "reference", lambda op, x, f=exact: f(op, x) * 1.001)
    with mx.kernels.prefer(library):
        status, out, _ = addback(VERIFY)
    assert status == 1 and "part at sigmoid 'first': " in out


def test_a_fault_that_needs_fusion_is_found(addback, monkeypatch):
    monkeypatch.setattr(Fused, "limits", {"low": -1e9, "high": 1e9, "swishes": False})
    status, out, _ = addback(VERIFY)
    assert status == 1
    assert "Convolution 'conv', fused with BatchNorm 'norm' and clip 'limit'" in out


def test_a_fault_that_inner_outputs_would_hide_is_found(addback, save, monkeypatch):
    x = mx.sym.var("data")
    total = mx.sym.elemwise_sub(mx.sym.sin(x), mx.sym.cos(x), name="difference")
    save(mx.sym.FullyConnected(total, num_hidden=2), data=(2, 3, 6, 6))
    plan_arena, prune, is_served = function.plan_arena, pipeline.prune, []

    def noting_the_outputs(graph):
        is_served.append(sum(bool(task.store) for task in graph.tasks) == 1)
        return prune(graph)

    def overlapping_when_served(*arguments):
        arena = plan_arena(*arguments)
        return arena._replace(offsets=dict.fromkeys(arena.offsets, 0)) if is_served[-1] else arena

    monkeypatch.setattr(pipeline, "prune", noting_the_outputs)
    monkeypatch.setattr(function, "plan_arena", overlapping_when_served)
    status, out, _ = addback(VERIFY)
    assert status == 1 and "elemwise_sub 'difference', once memory is reused" in out


def test_outputs_that_are_all_nan_prove_nothing(addback, parameters):
    args, aux = parameters
    args["fc_bias"][:] = float("nan")
    mx.model.save_checkpoint("net", 0, None, args, aux)
    status, out, _ = addback(VERIFY)
    assert status == 1 and "no finite value" in out


def test_it_needs_shapes(refusal):
    assert "--shape" in refusal("check net --verify")


def test_a_quantized_checkpoint_is_compared_node_by_node(addback, monkeypatch):
    save_network("net")
    status, out, _ = addback("check net --verify --shape data=2,8,6,6")
    assert status == 0 and "agrees with the reference" in out
    exact = LargestCodes.reference
    monkeypatch.setattr(LargestCodes, "reference", lambda op, x: exact(op, x) ^ 2)
    CALLS.clear()
    status, out, _ = addback("check net --verify --shape data=2,8,6,6")
    assert status == 1 and "part at _contrib_quantized_pooling 'pool': " in out
