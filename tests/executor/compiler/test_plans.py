"""The checker of plans passes a sound plan, and names each kind of damage done to one."""

import numpy as np
import pytest
from support.plans import arena_of, padding_faults, plan_faults, writers

import addback as mx
from addback.core import _native
from addback.core.requests import OpReq

S = mx.sym


def trained(req="write"):
    data = S.var("data")
    inner = S.tanh(S.sigmoid(data, name="first"), name="second")
    symbol = S.elemwise_add(S.softsign(inner, name="third"), S.relu(data, name="side"))
    with mx.kernels.unfused():
        return symbol.simple_bind(mx.cpu(), grad_req=req, data=(2, 16))


def step_of(plan, node):
    return next(step for step in plan.steps if step.node == node)


def gradient_writes(executor):
    grad = executor.grad_dict["data"]
    return [step for step, _ in writers(executor.plan(), executor, grad)]


def share_memory(plan, executor):
    first, second = (step_of(plan, node).writes[0].buffer for node in ("first", "second"))
    plan._saved.offsets[second] = plan._saved.offsets[first] + 64


def reuse_what_a_second_backward_needs(plan, executor):
    kept, late = step_of(plan, "third").writes[0], step_of(plan, "second_backward").writes[0]
    plan._saved.offsets[late.buffer] = plan._saved.offsets[kept.buffer]


def leave_in_scratch_what_backward_needs(plan, executor):
    kept = step_of(plan, "third").writes[0].buffer
    del arena_of(plan, kept).offsets[kept]
    plan._scratch[0].offsets[kept] = 0


def shrink_the_arena(plan, executor):
    plan.arena_bytes -= 64


def shift_a_tensor(plan, executor):
    step = step_of(plan, "second")
    step.reads = (step.reads[0]._replace(offset=4),)


def swap_two_steps(plan, executor):
    plan.steps[:2] = plan.steps[1::-1]


def add_to_new_memory(plan, executor):
    step_of(plan, "first").reqs = (OpReq.kAddTo,)


def overwrite_in_backward(plan, executor):
    step_of(plan, "third_backward").writes = step_of(plan, "second").writes


def overwrite_an_argument(plan, executor):
    step = step_of(plan, "side")
    step.writes = step.reads


def add_first(plan, executor):
    gradient_writes(executor)[0].reqs = (OpReq.kAddTo,)


def write_twice(plan, executor):
    gradient_writes(executor)[-1].reqs = (OpReq.kWriteTo,)


def drop_the_gradient(plan, executor):
    for step in gradient_writes(executor):
        plan.steps.remove(step)


DAMAGE = {
    share_memory: "overlap",
    reuse_what_a_second_backward_needs: "overlap",
    leave_in_scratch_what_backward_needs: "in scratch memory",
    shrink_the_arena: "outside the arena",
    shift_a_tensor: "outside a buffer",
    swap_two_steps: "reads what nothing has written",
    add_to_new_memory: "reads what nothing has written",
    overwrite_in_backward: "overwrites what forward left",
    overwrite_an_argument: "writes to the argument data",
    add_first: "adds to the gradient of data before it is written",
    write_twice: "overwrites the gradient of data",
    drop_the_gradient: "the gradient of data is never written",
}


@pytest.mark.parametrize("damage", DAMAGE, ids=lambda damage: damage.__name__)
def test_damage_is_named(damage):
    executor = trained()
    plan = executor.plan()
    assert plan_faults(plan, executor) == []
    damage(plan, executor)
    assert DAMAGE[damage] in "\n".join(plan_faults(plan, executor))


def test_a_gradient_to_add_to_is_never_overwritten():
    executor = trained("add")
    assert plan_faults(executor.plan(), executor) == []
    gradient_writes(executor)[0].reqs = (OpReq.kWriteTo,)
    assert "overwrites the gradient" in "\n".join(plan_faults(executor.plan(), executor))


def test_dirty_padding_is_named():
    data, grad = (mx.nd.ones((1, 3, 2, 2)).to_layout("nChw8c") for _ in range(2))
    executor = S.sigmoid(S.var("data")).bind(mx.cpu(), [data], [grad])
    executor.forward(is_train=True)
    executor.backward(mx.nd.ones(data.shape))
    assert padding_faults(executor.plan(), executor) == []
    _native.as_numpy(grad, np.dtype("float32"), (32,), True)[-1] = 1
    assert "padding" in "\n".join(padding_faults(executor.plan(), executor))
