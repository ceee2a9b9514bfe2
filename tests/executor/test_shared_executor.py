"""Several threads in one executor."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import addback as mx

SHAPE = (64, 1024)


def squaring():
    return mx.sym.square(mx.sym.var("x")).simple_bind(mx.cpu(), x=SHAPE)


def elsewhere(function, *args, **kwargs):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args, **kwargs).result()


def test_each_thread_reads_its_own_outputs():
    executor = squaring()

    def serve(value):
        returned = executor.forward(x=np.full(SHAPE, value))[0]
        return [np.unique(y.asnumpy()).tolist() for y in (returned, executor.outputs[0])]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(serve, range(200))) == [[[v * v]] * 2 for v in range(200)]


def test_a_forward_keeps_its_outputs_from_a_thread_that_arrives_during_it():
    with ThreadPoolExecutor(1) as pool:
        executor, arrived, later = squaring(), threading.Event(), []

        class Gate:
            """The executor's lock, which lets the second thread start once the first holds it."""

            lock = executor._lock

            def __enter__(self):
                if later:
                    arrived.set()
                self.lock.acquire()
                if not later:
                    later.append(None)
                    later.append(pool.submit(executor.forward, x=np.full(SHAPE, 5)))
                    assert arrived.wait(60)

            def __exit__(self, *error):
                self.lock.release()

        executor._lock = Gate()
        mine = executor.forward(x=np.full(SHAPE, 2))[0]
        theirs = later[1].result()[0]
    assert [np.unique(y.asnumpy()).tolist() for y in (mine, theirs)] == [[4], [25]]


def test_outputs_that_were_taken_earlier_follow_any_threads_forward():
    executor = squaring()
    held = executor.outputs[0]
    elsewhere(executor.forward, x=np.full(SHAPE, 3))
    assert (held.asnumpy() == 9).all()


def test_backward_may_run_elsewhere_but_not_on_another_threads_forward():
    executor, ones = squaring(), mx.nd.ones(SHAPE)
    executor.forward(is_train=True, x=np.full(SHAPE, 2))
    elsewhere(executor.backward, ones)
    assert (executor.grad_dict["x"].asnumpy() == 4).all()
    elsewhere(executor.forward, is_train=True, x=np.full(SHAPE, 5))
    with pytest.raises(mx.MXNetError, match="another thread"):
        executor.backward(ones)


def test_each_of_many_short_threads_keeps_its_outputs():
    executor = elsewhere(squaring)
    kept = [elsewhere(executor.forward, x=np.full(SHAPE, value))[0] for value in range(3)]
    assert [y.asnumpy().max() for y in kept] == [0, 1, 4]


def test_the_binder_gets_the_bound_arrays_until_it_has_run_beside_another_thread():
    executor = squaring()
    held = executor.outputs[0]
    elsewhere(executor.forward)
    assert executor.forward()[0] is held
    with ThreadPoolExecutor(1) as pool:
        pool.submit(executor.forward).result()
        assert executor.forward()[0] is not held
    assert executor.forward()[0] is not held


def doubling_module(**bind):
    module = mx.mod.Module(mx.sym.var("data") * 2, label_names=None)
    module.bind([("data", SHAPE)], **bind)
    module.init_params()
    return module


def test_each_thread_reads_its_own_outputs_from_a_module():
    module = doubling_module(for_training=False)

    def serve(value):
        data = mx.nd.full((1 + value % 3, 2**14), value)
        module.forward(mx.io.DataBatch([data]))
        found = module.get_outputs()[0], module.predict(data)
        return all(np.array_equal(y.asnumpy(), 2 * data.asnumpy()) for y in found)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(serve, range(300)))


def test_a_module_may_be_handed_to_a_thread_after_a_warm_up():
    module = doubling_module(for_training=False)
    module.predict(mx.nd.zeros((1, 2)))
    elsewhere(module.forward, mx.io.DataBatch([mx.nd.ones((2, 1))]))
    assert module.get_outputs()[0].asnumpy().tolist() == [[2], [2]]


def test_a_module_refuses_backward_on_another_threads_forward():
    module = doubling_module(inputs_need_grad=True)
    module.forward(mx.io.DataBatch([mx.nd.ones((2, 3))]))
    elsewhere(module.forward, mx.io.DataBatch([mx.nd.ones((4, 3))]))
    with pytest.raises(mx.MXNetError, match="another thread"):
        module.backward([mx.nd.ones((4, 3))])
