"""`Executor.profile`."""

import json

import numpy as np
import pytest

import addback as mx

from .networks import convolution, head_gradients, randomize, snapshot

S = mx.sym
SHAPE = (2, 8, 6, 5)


def bind(grad_req):
    symbol = S.relu(
        S.BatchNorm(convolution(S.var("data"), 8, name="conv"), fix_gamma=False, name="norm")
    )
    return randomize(symbol.simple_bind(mx.cpu(), grad_req=grad_req, data=SHAPE))


def train(executor):
    executor.forward(is_train=True)
    executor.backward(head_gradients(executor))


@pytest.mark.parametrize("grad_req", ["null", "write", "add"])
def test_a_profile_leaves_gradients_and_states_as_they_were(grad_req):
    profiled, untouched = bind(grad_req), bind(grad_req)
    for _ in range(2):
        train(profiled), train(untouched)
        profiled.profile(runs=2)
        found, expected = snapshot(profiled), snapshot(untouched)
        del found["output 0"], expected["output 0"]
        np.testing.assert_equal(found, expected)


def test_backward_needs_a_new_forward_after_a_profile():
    executor = bind("write")
    executor.forward(is_train=True)
    executor.profile(runs=1)
    with pytest.raises(mx.MXNetError, match="needs a completed forward"):
        executor.backward(head_gradients(executor))


@pytest.mark.parametrize(("grad_req", "products"), [("null", 1), ("write", 3)])
def test_a_profile_has_every_step_and_its_arithmetic(grad_req, products):
    executor = bind(grad_req)
    profile = executor.profile(runs=1)
    assert [timing.step for timing in profile.timings] == executor.plan().steps
    flops = sum(timing.gflops * 1e9 * timing.seconds for timing in profile.timings)
    assert flops == pytest.approx(products * 2 * np.prod(SHAPE) * 8 * 9)
    assert all(timing.step.op in str(profile) for timing in profile.timings)


def test_a_trace_has_the_steps_end_to_end(tmp_path):
    profile = bind("write").profile(runs=1)
    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [(e["name"], e["ph"]) for e in events] == [(t.step.node, "X") for t in profile.timings]
    ends = [event["ts"] + event["dur"] for event in events]
    assert [event["ts"] for event in events] == pytest.approx([0, *ends[:-1]])
    assert ends[-1] == pytest.approx(profile.seconds * 1e6)


def test_a_profile_needs_a_run():
    with pytest.raises(mx.MXNetError, match="runs is 0"):
        bind("null").profile(runs=0)
