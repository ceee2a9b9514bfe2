import numpy as np
import pytest

import addback as mx

X, Y = np.random.default_rng(0).normal(size=(12, 5)).astype("float32"), np.arange(12) % 3
START = {"fc_weight": mx.nd.array(X[:3]), "fc_bias": mx.nd.zeros(3)}
BODY = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc")
NET = mx.sym.SoftmaxOutput(BODY, name="softmax")


def batches():
    return mx.io.NDArrayIter(X, Y, 4)


def trained(module):
    module.fit(batches(), arg_params=START, num_epoch=2, optimizer_params={"learning_rate": 0.5})
    return module.get_params()[0]["fc_weight"].asnumpy()


def assert_as_module(weight):
    np.testing.assert_allclose(weight, trained(mx.mod.Module(NET)), atol=1e-6)


@pytest.mark.parametrize("epochs", [{"num_epoch": 2}, {"num_epoch": 3, "epoch_size": 2}])
def test_feed_forward_trains_as_a_module(epochs):
    model = mx.model.FeedForward.create(
        NET, batches(), arg_params=START, learning_rate=0.5, **epochs
    )
    assert_as_module(model.arg_params["fc_weight"].asnumpy())


def test_feed_forward_predicts_with_its_latest_parameters(tmp_path):
    mx.model.FeedForward(BODY, arg_params=START).save(tmp_path / "net", 1)
    model = mx.model.FeedForward.load(tmp_path / "net", 1, numpy_batch_size=5)
    outputs, data, _ = model.predict(X, return_data=True)
    np.testing.assert_allclose(outputs, data @ X[:3].T, atol=1e-5)
    assert model.score(batches()) == pytest.approx((outputs.argmax(1) == Y).mean())
    model.arg_params["fc_bias"][:] = 1
    np.testing.assert_allclose(model.predict(X), outputs + 1, atol=1e-5)


@pytest.mark.parametrize("is_python", [False, True])
def test_a_chain_trains_as_one_module(is_python):
    def gradient(scores, labels):
        return scores.softmax() - labels.one_hot(3)

    last = mx.mod.Module(mx.sym.SoftmaxOutput(mx.sym.var("data"), name="softmax"))
    last = mx.mod.PythonLossModule(grad_func=gradient) if is_python else last
    chain = mx.mod.SequentialModule().add(mx.mod.Module(BODY, label_names=None))
    assert_as_module(trained(chain.add(last, take_labels=True, auto_wiring=True)))


@pytest.mark.parametrize("devices", [1, 2])
def test_a_loop_on_the_executor_manager_trains_as_a_module(devices):
    names = list(START)
    manager = mx.executor_manager.DataParallelExecutorManager(
        NET, [mx.cpu()] * devices, batches(), NET.list_arguments(), names, []
    )
    manager.set_params(START, {})
    optimizer = mx.optimizer.SGD(learning_rate=0.5, rescale_grad=1 / 4)
    store, on_store = mx.model._create_kvstore("local", devices, START)
    if store:
        mx.model._initialize_kvstore(store, manager.param_arrays, START, names, on_store)
        store.set_optimizer(optimizer)
    for batch in [*batches(), *batches()]:
        manager.load_data_batch(batch)
        manager.forward(is_train=True)
        manager.backward()
        arrays = manager.param_arrays, manager.grad_arrays
        if on_store:
            mx.model._update_params_on_kvstore(*arrays, store, names)
        else:
            mx.model._update_params(*arrays, mx.optimizer.get_updater(optimizer), devices)
    assert_as_module(manager.param_arrays[0][0].asnumpy())


def test_rows_are_split_by_load():
    assert mx.executor_manager._split_input_slice(10, [1, 2]) == [slice(0, 3), slice(3, 10)]
    with pytest.raises(ValueError, match="without rows"):
        mx.executor_manager._split_input_slice(1, [1, 1])


def test_modules_of_a_chain_count_apart_in_one_optimizer():
    head = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="head")
    last = mx.mod.Module(mx.sym.SoftmaxOutput(head, name="softmax"))
    chain = mx.mod.SequentialModule().add(mx.mod.Module(BODY, label_names=None))
    optimizer = mx.optimizer.Adam(rescale_grad=1 / 4)
    chain.add(last, True, True).fit(batches(), optimizer=optimizer, num_epoch=1)
    assert optimizer.num_update == 3
    assert optimizer.idx2name == dict(enumerate(chain.get_params()[0]))
