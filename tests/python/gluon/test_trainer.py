import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.gluon import Parameter, Trainer, nn

TWO = [mx.cpu(0), mx.cpu(1)]
UNIT_RATE = {"learning_rate": 1}


def parameter(name="w", ctx=None, **options):
    made = Parameter(name, shape=(2,), **options)
    made.initialize("zeros", ctx)
    return made


def give_gradients(weight, *gradients):
    """One for each context. None leaves it stale."""
    for x, gradient in zip(weight.list_data(), gradients):
        if gradient is not None:
            with mx.autograd.record():
                y = x * gradient
            y.backward()


def firsts(arrays):
    return [x.asnumpy()[0] for x in arrays]


@pytest.mark.parametrize(
    "options",
    [{}, {"update_on_kvstore": False}, {"kvstore": "teststore"}],
    ids=["once", "each", "plug-in"],
)
def test_contexts_train_as_one_does(options):
    data = np.random.default_rng(0).normal(size=(3, 4, 5))
    results = []
    for contexts, extra in (([mx.cpu()], {}), (TWO, options)):
        mx.random.seed(0)
        net = nn.Dense(3, "tanh")
        net.initialize(ctx=contexts)
        net.hybridize()
        trainer = Trainer(net.collect_params(), "adam", {"learning_rate": 0.1}, **extra)
        for batch in data:
            with mx.autograd.record():
                losses = [net(x) ** 2 for x in mx.gluon.utils.split_and_load(batch, contexts)]
            mx.autograd.backward(losses)
            trainer.step(4)
        results += [x.asnumpy() for x in net.weight.list_data()]
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-5)


@pytest.mark.parametrize("kvstore", ["device", "teststore"])
def test_a_stale_gradient_is_refused_or_counts_as_zero(kvstore):
    used, unused = parameter("a", TWO), parameter("b", TWO)
    trainer = Trainer([used, unused], "sgd", UNIT_RATE, kvstore)
    give_gradients(used, 1, 2)
    with pytest.raises(UserWarning, match="gradient of 'b'"):
        trainer.step(1)
    give_gradients(unused, 1, 1)
    trainer.step(1)
    give_gradients(used, None, 10)
    trainer.step(1, ignore_stale_grad=True)
    assert firsts(used.list_data() + unused.list_data()) == [-13, -13, -2, -2]


def test_parameters_of_one_name_are_all_summed():
    weights = [parameter(ctx=TWO), parameter(ctx=TWO)]
    trainer = Trainer(weights, "sgd", UNIT_RATE)
    give_gradients(weights[0], 1, 2)
    give_gradients(weights[1], 10, 20)
    trainer.step(1)
    assert [firsts(x.list_data()) for x in weights] == [[-3, -3], [-30, -30]]


def test_an_update_on_the_store_leaves_each_context_its_gradient():
    weight = parameter(ctx=TWO, grad_req="add")
    trainer = Trainer([weight], "sgd", UNIT_RATE)
    for _ in range(2):
        give_gradients(weight, 1, 2)
        trainer.step(1)
    assert firsts(weight.list_grad() + weight.list_data()) == [2, 4, -9, -9]


def test_more_contexts_than_it_was_made_for_are_refused():
    weight = parameter()
    trainer = Trainer([weight], "sgd")
    weight.reset_ctx(TWO)
    give_gradients(weight, 1, 2)
    with pytest.raises(mx.MXNetError, match="make a new one after reset_ctx"):
        trainer.step(1)


def test_rescaling_and_multipliers_apply_at_each_step():
    weight = parameter()
    trainer = Trainer([weight], "sgd", UNIT_RATE | {"rescale_grad": 3})
    for batch, weight.lr_mult, wanted in [(2, 1, -12), (4, 1, -18), (4, 0.5, -21)]:
        give_gradients(weight, 8)
        trainer.step(batch)
        assert firsts(weight.list_data()) == [wanted]


def test_the_float32_copy_follows_a_weight_that_was_set():
    weight = parameter(dtype="float16")
    weight.set_data([1, 1])
    trainer = Trainer([weight], "sgd", UNIT_RATE | {"multi_precision": True})
    for step in range(16):  # each is too small for float16
        if step == 8:
            weight.data()[0] = 0.25
        give_gradients(weight, 2**-13)
        trainer.step(1)
        weight.set_data(weight.data().copy())
    assert weight.data().asnumpy().tolist() == [0.25 - 2**-10, 1 - 2**-9]


@pytest.mark.parametrize("contexts", [[mx.cpu()], TWO])
@pytest.mark.parametrize(("optimizer", "on_store"), [("adam", False), ("nadam", True)])
def test_saved_states_resume_the_run(contexts, on_store, optimizer, tmp_path):
    def started():
        weight = parameter(ctx=contexts)
        settings = UNIT_RATE | {"lr_scheduler": mx.lr_scheduler.FactorScheduler(2, 0.5)}
        return weight, Trainer([weight], optimizer, settings, update_on_kvstore=on_store)

    def run(weight, trainer, gradients):
        for gradient in gradients:
            give_gradients(weight, gradient, 1)
            trainer.step(2)
        return firsts(weight.list_data())

    (weight, trainer), (later, resumed) = started(), started()
    run(weight, trainer, [1, -2, 3])
    trainer.save_states(tmp_path / "states")
    later.set_data(weight.list_data()[0])
    resumed.load_states(tmp_path / "states")
    assert run(later, resumed, [4, -5, 6]) == run(weight, trainer, [4, -5, 6])
    assert resumed.learning_rate == trainer.learning_rate == 0.25


@pytest.mark.parametrize("is_hybridized", [False, True])
@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("contexts", [[mx.cpu()], TWO])
def test_a_sparse_gradient_updates_only_its_rows(is_hybridized, req, contexts):
    table = nn.Embedding(5, 1, sparse_grad=True)
    table.initialize(mx.init.One(), contexts)
    table.weight.grad_req = req
    table.hybridize(is_hybridized)
    trainer = Trainer(table.collect_params(), "sgd", UNIT_RATE | {"wd": 0.5})
    for rows in ([0, 1], [1, 3]):
        table.collect_params().zero_grad()
        with mx.autograd.record():
            outputs = [table(x) + table(x) for x in mx.gluon.utils.split_and_load(rows, contexts)]
        mx.autograd.backward(outputs)
        trainer.step(1)
    for x, grad in zip(table.weight.list_data(), table.weight.list_grad()):
        assert grad.stype == "row_sparse"
        assert_array_equal(x.asnumpy()[:, 0], [-1.5, -2.75, 1, -1.5, 1])


@mx.kv.KVStoreBase.register
class WithATwin(mx.kv.KVStoreBase):
    """As if a second rank had the same gradients, and rank 0 started from fives."""

    type, rank, num_workers = "withatwin", 1, 2

    def broadcast(self, key, value, out, priority=0):
        for x in out:
            x[:] = 5

    def pushpull(self, key, value, out=None, priority=0):
        total = 2 * sum(value)
        for x in out or value:
            x[:] = total

    def is_capable(self, capability):
        return False


def test_a_registered_store_gives_the_first_values_and_the_sums():
    used, unused = parameter("a"), parameter("b")
    give_gradients(used, 1)
    Trainer([used, unused], "sgd", UNIT_RATE | {"wd": 1}, "WithATwin").step(1, True)
    assert firsts([used.data(), unused.data()]) == [-2, 5]
    with pytest.raises(ValueError, match="cannot do update_on_kvstore"):
        Trainer([used], "sgd", kvstore=WithATwin(), update_on_kvstore=True).step(1)


def test_a_capable_store_updates_the_weights_and_keeps_the_states(tmp_path):
    class Subclass(mx.kv.KVStore):
        pass

    weight = parameter(ctx=TWO)
    trainer = Trainer([weight], "sgd", UNIT_RATE | {"momentum": 0.5}, Subclass())
    give_gradients(weight, 1, 3)
    trainer.step(2)
    trainer.save_states(tmp_path / "states")
    for wanted in (-5, -8):
        trainer.load_states(tmp_path / "states")
        give_gradients(weight, 1, 3)
        trainer.step(2)
        assert firsts(weight.list_data()) == [wanted] * 2


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_with_its_own_parameters(duplicate):
    weight = parameter(dtype="float16")
    trainer = Trainer([weight], "sgd", UNIT_RATE | {"momentum": 0.5, "multi_precision": True})
    give_gradients(weight, 4)
    trainer.step(2)
    twin, copied = duplicate((weight, trainer))
    twin.lr_mult = 2
    give_gradients(twin, 4)
    copied.step(2)
    assert firsts([weight.data(), twin.data()]) == [-2, -7]


def trained_for(steps, trainer, weights):
    """The first weight gets no gradient in the first step, so its count lags behind."""
    for step in steps:
        for weight in weights[not step :]:
            count = len(weight.list_ctx())
            give_gradients(weight, *[(step + 1) / count] * count)
        trainer.step(1, ignore_stale_grad=True)
    return np.array([firsts(weight.list_data()) for weight in weights])


@pytest.mark.parametrize("name", sorted(set(mx.optimizer.Optimizer.opt_registry) - {"test"}))
@pytest.mark.parametrize("contexts", [TWO, [mx.cpu(), mx.cpu_pinned()]], ids=["ids", "types"])
def test_contexts_with_their_own_states_stay_equal(name, contexts):
    results = []
    for places in ([mx.cpu()], contexts):
        weights = [parameter(x, places) for x in "ab"]
        settings = {"lr_scheduler": mx.lr_scheduler.FactorScheduler(1, 0.5, base_lr=0.1)}
        trainer = Trainer(weights, name, settings, update_on_kvstore=False)
        results.append(trained_for(range(3), trainer, weights))
    assert_array_equal(results[1][:, 0], results[1][:, 1])
    if name != "sgld":
        assert_allclose(results[1][:, :1], results[0], rtol=1e-6)


def test_nadam_resumes_on_every_context(tmp_path):
    weights = [parameter(x, TWO) for x in "ab"]
    trainer = Trainer(weights, "nadam", update_on_kvstore=False)
    halfway = trained_for(range(2), trainer, weights)
    trainer.save_states(tmp_path / "a.states")
    expected = trained_for(range(2, 4), trainer, weights)
    for weight, values in zip(weights, halfway):
        weight.set_data(mx.nd.full(2, values[0]))
    trainer.load_states(tmp_path / "a.states")
    assert_array_equal(trained_for(range(2, 4), trainer, weights), expected)


@pytest.mark.parametrize("half", ["step", "update"])
def test_a_second_trainer_takes_over_an_optimizer_as_it_was_made(half):
    weight, optimizer = parameter(), mx.optimizer.SGD(learning_rate=1, rescale_grad=2)
    for _ in range(2):
        give_gradients(weight, 4)
        getattr(Trainer([weight], optimizer), half)(8)
    assert firsts(weight.list_data()) == [-2]
