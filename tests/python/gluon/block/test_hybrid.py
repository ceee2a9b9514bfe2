"""What must hold for a network whether it runs eagerly or hybridized."""

import copy
import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.gluon import nn

X = np.random.default_rng(0).uniform(-1, 2, (4, 8, 5, 5)).astype("float32")


def network(is_hybridized, ctx=None, seed=0):
    mx.random.seed(seed)
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("tanh"), nn.Dense(16))
    net.initialize(mx.init.Xavier(), ctx)
    net.hybridize(is_hybridized)
    return net


@pytest.fixture(params=[False, True], ids=["eager", "hybridized"])
def net(request):
    made = network(request.param)
    made(mx.nd.array(X))
    return made


def values(net):
    return {path: x._reduce().asnumpy() for path, x in net._collect_params_with_prefix().items()}


def plainly(net):
    """From copies of the parameters, so that nothing packed can take part."""
    found = {path: mx.nd.array(x) for path, x in values(net).items()}
    y = mx.nd.Convolution(
        mx.nd.array(X), found["0.weight"], found["0.bias"], kernel=(3, 3), num_filter=16
    )
    norm = [found[f"1.{name}"] for name in ("gamma", "beta", "running_mean", "running_var")]
    y = mx.nd.BatchNorm(y, *norm, eps=1e-5, fix_gamma=False).tanh()
    return mx.nd.FullyConnected(y, found["3.weight"], found["3.bias"], num_hidden=16).asnumpy()


def backward(net, *batches):
    with mx.autograd.record():
        loss = sum((net(mx.nd.array(x)) ** 2).mean() for x in batches or [X])
    loss.backward()


def train(net, optimizer="sgd"):
    backward(net)
    mx.gluon.Trainer(net.collect_params(), optimizer, {"learning_rate": 0.1}).step(1)


def through_dlpack(parameter):
    mx.nd.from_dlpack(parameter.data().to_dlpack_for_write())[:] *= 2


def by_cast(parameter):
    parameter.cast("float64")
    parameter.data()[:] *= 2
    parameter.cast("float32")


def by_reset(parameter):
    parameter.reset_ctx([mx.cpu(0), mx.cpu(1)])
    parameter.set_data(2 * parameter.data())


CHANGES = {
    "set_data": lambda x: x.set_data(2 * x.data()),
    "a row": lambda x: x.data().__setitem__(0, 0.05),
    "a view": lambda x: x.data().reshape(2, -1)[1].__imul__(3),
    "detached": lambda x: x.data().detach().__imul__(0.5),
    "out": lambda x: mx.nd.sgd_update(x.data(), x.data() * 5, lr=-0.1, out=x.data()),
    "copyto": lambda x: (x.data() * 2).copyto(x.data()),
    "initialize": lambda x: x.initialize(mx.init.Constant(0.02), force_reinit=True),
    "dlpack": through_dlpack,
    "cast": by_cast,
    "reset_ctx": by_reset,
}


@pytest.mark.parametrize("change", CHANGES)
def test_inference_sees_every_change_of_a_parameter(net, change):
    for parameter in (net[0].weight, net[1].running_var, net[3].weight):
        before = net(mx.nd.array(X)).asnumpy()
        CHANGES[change](parameter)
        assert abs(plainly(net) - before).max() > 1e-2
        assert_allclose(net(mx.nd.array(X)).asnumpy(), plainly(net), atol=1e-3)


def test_inference_sees_steps_loads_and_writes_from_outside(net, tmp_path):
    net.save_parameters(tmp_path / "first")
    outside = np.from_dlpack(net[3].weight.data())
    changes = [lambda name=name: train(net, name) for name in ("sgd", "adam", "lamb")]
    changes.append(lambda: net.load_parameters(tmp_path / "first"))
    if outside.flags.writeable:  # it is not in NumPy 1
        changes += [lambda: np.multiply(outside, 2, out=outside)] * 2
    for change in changes:
        before = net(mx.nd.array(X)).asnumpy()
        change()
        assert abs(plainly(net) - before).max() > 1e-2
        assert_allclose(net(mx.nd.array(X)).asnumpy(), plainly(net), atol=1e-3)


def test_calls_before_one_backward_add_up_as_under_add(net):
    batches, apart = [X, X[:2] * 2, X[::-1] - 1], copy.deepcopy(net)
    backward(net)  # which "write" forgets
    backward(net, *batches)
    backward(apart)
    apart.collect_params().setattr("grad_req", "add")
    for batch in batches:
        backward(apart, batch)
    for ours, theirs in zip(net.collect_params().values(), apart.collect_params().values()):
        assert_allclose(ours.data().asnumpy(), theirs.data().asnumpy(), atol=1e-6)
        if ours.grad_req != "null":
            assert_allclose(ours.grad().asnumpy(), theirs.grad().asnumpy(), atol=1e-5)


@pytest.mark.parametrize(
    ("fixed", "moves"), [(".*batchnorm", True), (".*conv", True), (".*(conv|batchnorm)", False)]
)
def test_statistics_stay_where_no_gradient_arrives(net, fixed, moves):
    net.collect_params(fixed).setattr("grad_req", "null")
    backward(net)
    assert net[1].running_mean.data().asnumpy().any() == moves
    net.collect_params().setattr("grad_req", "write")
    backward(net)
    assert net[1].running_mean.data().asnumpy().all() and net[0].weight.grad().asnumpy().any()


def test_a_wholly_fixed_network_keeps_its_statistics_only_while_recording(net):
    net.collect_params().setattr("grad_req", "null")
    with mx.autograd.record():
        net(mx.nd.array(X))
    assert not net[1].running_mean.data().asnumpy().any()
    with mx.autograd.train_mode():
        net(mx.nd.array(X))
    assert net[1].running_mean.data().asnumpy().all()


def test_a_step_between_forward_and_backward_is_refused(net):
    with mx.autograd.record():
        y = net(mx.nd.array(X))
    train(net)
    with pytest.raises(mx.MXNetError, match="overwritten"):
        y.backward()


@pytest.mark.parametrize("is_hybridized", [False, True])
def test_a_shared_weight_gets_both_gradients_and_one_update(is_hybridized, tmp_path):
    net, first = nn.HybridSequential(), nn.Dense(1, use_bias=False)
    net.add(first, nn.Dense(1, use_bias=False, params=first.params))
    net.initialize(mx.init.Constant(3))
    net.hybridize(is_hybridized)
    with mx.autograd.record():
        y = net(mx.nd.ones((1, 1)))
    y.backward()
    mx.gluon.Trainer([net[0].weight, net[1].weight], "sgd", {"learning_rate": 1}).step(1)
    net.save_parameters(tmp_path / "once", deduplicate=True)
    net.load_parameters(tmp_path / "once")
    assert [x.item() for x in values(net).values()] == [-3, -3]
    assert len(mx.nd.load(tmp_path / "once")) == 1


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-5), ("float16", 2e-2)])
@pytest.mark.parametrize("by_children", [False, True])
def test_a_cast_network_computes_in_that_dtype(net, dtype, tolerance, by_children):
    backward(net)
    wanted, gradient = plainly(net), net[3].weight.grad().asnumpy()
    for block in list(net) if by_children else [net]:
        block.cast(dtype)
    x = mx.nd.array(X, dtype=dtype)
    assert net(x).dtype == np.dtype(dtype)
    assert_allclose(net(x).asnumpy(), wanted, atol=tolerance)
    net.collect_params().zero_grad()
    with mx.autograd.record():
        loss = (net(x) ** 2).mean()
    loss.backward()
    assert_allclose(net[3].weight.grad().asnumpy(), gradient, atol=tolerance)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_trains_apart_from_its_original(net, duplicate):
    twin, before = duplicate(net), values(net)
    train(twin)
    np.testing.assert_equal(values(net), before)
    train(net)
    np.testing.assert_equal(values(net), values(twin))
    assert_allclose(twin(mx.nd.array(X)).asnumpy(), plainly(net), atol=1e-4)


@pytest.mark.parametrize("is_hybridized", [False, True])
def test_threads_may_share_a_block_from_its_first_call(is_hybridized):
    net, start = network(is_hybridized), threading.Barrier(4)

    def serve(size):
        start.wait()
        return [net(mx.nd.array(X[:size])).asnumpy() for _ in range(5)]

    with ThreadPoolExecutor(4) as pool:
        served = list(pool.map(serve, range(1, 5)))
    for y in (y for results in served for y in results):
        assert_allclose(y, plainly(net)[: len(y)], atol=1e-4)


@pytest.mark.parametrize("is_hybridized", [False, True])
def test_a_dropped_network_and_trainer_need_no_garbage_collection(is_hybridized):
    net = network(is_hybridized)
    trainer = mx.gluon.Trainer(net.collect_params(), "adam")
    gc.disable()
    try:
        backward(net)
        trainer.step(1)
        net(mx.nd.array(X))
        weight = net[0].weight
        held = [weakref.ref(x) for x in (trainer, net, weight, weight.data()._packings)]
        del net, trainer, weight
        assert [x() for x in held] == [None] * 4
    finally:
        gc.enable()


def test_save_and_load_restore_the_values_and_the_graph(net, tmp_path):
    train(net)
    net.save(tmp_path / "net")
    other = nn.HybridSequential()
    other.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("tanh"), nn.Dense(16))
    other.load(tmp_path / "net")
    assert any(x._active for x in (other, *other)) == net._active
    assert_array_equal(other(mx.nd.array(X)).asnumpy(), net(mx.nd.array(X)).asnumpy())


def test_a_refused_load_changes_no_name_and_no_value(net, tmp_path):
    other = nn.HybridSequential()
    other.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("tanh"), nn.Dense(7))
    other.initialize()
    other(mx.nd.array(X))
    other.save(tmp_path / "other")
    before = values(net), list(net.collect_params())
    with pytest.raises(mx.MXNetError, match="has shape"):
        net.load(tmp_path / "other")
    np.testing.assert_equal((values(net), list(net.collect_params())), before)


def test_a_parameter_named_like_an_input_is_refused():
    class Shift(mx.gluon.HybridBlock):
        def hybrid_forward(self, F, x, shift):
            return x + shift

    block = Shift(prefix="")
    block.shift = block.params.get("data", shape=1)
    block.initialize()
    block.hybridize()
    with pytest.raises(mx.MXNetError, match="name of the input 'data'"):
        block(mx.nd.ones(1))


def in_foreach(F, step, x):
    return F.contrib.foreach(lambda _, now: ([], [step(now[0])]), F.zeros((2, 1)), [x])[1][0]


def in_while_loop(F, step, x):
    def body(count, now):
        return [], [count + 1, step(now)]

    return F.contrib.while_loop(lambda count, _: count < 2, body, [F.zeros(1), x], 2)[1][1]


def in_cond(F, step, x):
    return F.contrib.cond(F.ones(1), lambda: step(x), lambda: x * 1)


def nested(F, step, x):
    return in_foreach(F, lambda now: in_cond(F, step, now), x)


class Controlled(nn.HybridBlock):
    def __init__(self, flow):
        super().__init__()
        self.flow = flow
        with self.name_scope():
            self.norm = nn.BatchNorm(in_channels=3, prefix="norm_")
            self.inner = nn.Dense(3, in_units=3, prefix="inner_")
            self.head = nn.Dense(1, in_units=3, prefix="head_")

    def hybrid_forward(self, F, x):
        return self.head(self.flow(F, lambda now: self.inner(self.norm(now)), x))


@pytest.mark.parametrize("flow", [in_foreach, in_while_loop, in_cond, nested])
@pytest.mark.parametrize("trained", ["nothing", "head", "inner", "norm_gamma"])
def test_statistics_inside_control_flow_move_only_where_a_gradient_arrives(flow, trained):
    net = Controlled(flow)
    net.initialize()
    net.hybridize()
    for name, parameter in net.collect_params().items():
        parameter.grad_req = "write" if trained in name else "null"
    with mx.autograd.record():
        y = net(mx.nd.array(X[:, :3, 0, 0]))
    if trained != "nothing":
        y.backward()
    # In a loop, what `inner` gives is normalized in the next step.
    moves = trained == "norm_gamma" or (trained == "inner" and flow is not in_cond)
    assert net.norm.running_mean.data().asnumpy().any() == moves
