import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx

METHODS = [
    ("sgd", {}),
    ("sgd", {"momentum": 0.9}),
    ("nag", {"momentum": 0.8}),
    ("adam", {"beta1": 0.5, "beta2": 0.75}),  # MXNet rounds the defaults to float32
    ("rmsprop", {}),
    ("rmsprop", {"centered": True}),
    ("adagrad", {}),
    ("adadelta", {}),
]


def updater(name, **settings):
    return mx.optimizer.get_updater(mx.optimizer.create(name, **settings))


def descend(update, weight, steps):
    """Minimize |weight|**2 / 2, whose gradient is the weight."""
    for _ in range(steps):
        update(0, weight.copy(), weight)
    return weight.asnumpy()


@pytest.mark.parametrize(("name", "settings"), METHODS, ids=str)
def test_resuming_equals_never_stopping(name, settings):
    def fresh():
        schedule = mx.lr_scheduler.FactorScheduler(2, 0.5)
        return updater(name, learning_rate=0.01, wd=0.1, lr_scheduler=schedule, **settings)

    whole = descend(fresh(), mx.nd.array([1, -2]), 6)
    assert (abs(whole) < [1, 2]).all()
    first, second, weight = fresh(), fresh(), mx.nd.array([1, -2])
    descend(first, weight, 3)
    second.set_states(first.get_states())
    assert_array_equal(descend(second, weight, 3), whole)


# From MXNet 1.9.1, in the order of METHODS.
DESCENDED = [
    [0.804357, -1.661854],
    [0.630477, -1.365844],
    [0.558139, -1.208443],
    [0.704237, -1.7],
    [0.369181, -1.262262],
    [-0.338064, -0.387361],
    [0.729098, -1.659313],
    [0.490622, -1.000098],
]


@pytest.mark.parametrize(
    ("method", "expected"), list(zip(METHODS, DESCENDED, strict=True)), ids=str
)
def test_known_descent(method, expected):
    name, settings = method
    common = {"learning_rate": 0.1, "wd": 0.2, "rescale_grad": 0.5, "clip_gradient": 0.75}
    found = descend(updater(name, **common, **settings), mx.nd.array([1, -2]), 3)
    assert_allclose(found, expected, atol=2e-6)


def test_adam_starts_with_steps_of_the_learning_rate():
    assert_allclose(descend(updater("adam", learning_rate=0.5), mx.nd.array([3]), 1), 2.5, 1e-4)


def test_nag_state_decays_the_new_weight():
    weight, grad, mom = (mx.nd.array([x]) for x in (1, 2, 4))
    mx.nd.nag_mom_update(weight, grad, mom, lr=0.5, momentum=0.5, wd=0.25, out=weight)
    assert (weight.item(), mom.item()) == (0.3125, 0.9609375)  # as MXNet 1.9.1 gives


def test_multipliers_come_from_names_attributes_and_calls():
    names = ["a_weight", "a_bias", "b_gamma"]
    net = mx.sym.var("a_weight", lr_mult=2, wd_mult=3) + mx.sym.var("a_bias")
    update = updater("sgd", learning_rate=1, wd=0.5, sym=net, param_idx2name=dict(enumerate(names)))
    update.optimizer.set_lr_mult({"b_gamma": 4})
    weights = [mx.nd.ones(1) for _ in names]
    update([0, 1, 2], [mx.nd.ones(1)] * 3, weights)
    assert [w.item() for w in weights] == [-4, 0, -5]


def test_multi_precision_keeps_small_updates():
    update = updater("sgd", learning_rate=1e-4, multi_precision=True)
    weight = mx.nd.ones(1, dtype="float16")
    assert_allclose(descend(update, weight, 50), 0.995, atol=5e-4)


def test_a_subclass_saves_nested_states():
    @mx.optimizer.register
    class Nested(mx.optimizer.Optimizer):
        def create_state(self, index, weight):
            return None, [weight.astype("float64"), {"seen": np.zeros(1, int)}], 0.5

        def update(self, index, weight, grad, state):
            self._update_count(index)
            state[1][1]["seen"] += 1

    first, second = updater("NESTED", begin_num_update=7), updater("nested")
    first("w", mx.nd.ones(1), mx.nd.array([3]))
    second.set_states(first.get_states())
    nothing, (copy, notes), half = second.states["w"]
    assert (nothing, copy.dtype, copy.item(), half) == (None, np.float64, 3, 0.5)
    assert (notes["seen"].tolist(), second.optimizer.num_update) == ([1], 8)


def test_bad_states_are_refused_and_change_nothing():
    update, other = updater("adam"), io.BytesIO()
    descend(update, mx.nd.ones(2), 1)
    good, states = update.get_states(), update.states
    np.savez(other, tree=np.array(b"[1]"))
    for data, cause in [
        (pickle.dumps({0: None}), "pickle"),
        (b"", "not optimizer states"),
        (good[:-30], "damaged"),
        (other.getvalue(), "damaged"),
        ("text", "are bytes"),
    ]:
        with pytest.raises(mx.MXNetError, match=cause):
            update.set_states(data)
    assert update.states is states
    mismatched = updater("sgd", momentum=0.9)
    mismatched.set_states(good)
    with pytest.raises(mx.MXNetError, match="another optimizer"):
        descend(mismatched, mx.nd.ones(2), 1)


def test_bad_settings_are_named():
    with pytest.raises(mx.MXNetError, match="unknown optimizer 'sdg'"):
        updater("sdg")
    with pytest.raises(mx.MXNetError, match="Adam has no setting 'momentum'"):
        updater("adam", momentum=0.9)
    with pytest.raises(mx.MXNetError, match="states of SGD, not of Adam"):
        updater("adam").set_states(updater("sgd").get_states(dump_optimizer=True))
