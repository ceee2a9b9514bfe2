"""Several threads in one executor."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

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


def test_what_forward_returned_to_the_binder_survives_another_threads_forward():
    executor = squaring()
    mine = executor.forward(x=np.full(SHAPE, 2))[0]
    theirs = elsewhere(executor.forward, x=np.full(SHAPE, 5))[0]
    found = mine, executor.outputs[0], theirs, elsewhere(lambda: executor.outputs[0])
    assert [np.unique(y.asnumpy()).tolist() for y in found] == [[4], [4], [25], [25]]


def test_the_bound_outputs_follow_other_threads_until_the_binder_runs():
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


def test_the_binder_always_gets_the_bound_arrays_and_others_always_get_new_ones():
    executor = squaring()
    held = executor.outputs[0]
    with ThreadPoolExecutor(1) as pool:
        kept = []
        for value in range(3):
            kept += pool.submit(executor.forward, x=np.full(SHAPE, value)).result()
            assert executor.forward(x=np.full(SHAPE, 9))[0] is held
    assert [y.asnumpy().max() for y in kept] == [0, 1, 4]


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


@pytest.mark.parametrize("other_shape", [(1, 2), (2, 1)])
def test_a_thread_reads_its_own_forward_of_a_module_or_else_the_latest(other_shape):
    module = doubling_module(for_training=False)
    theirs = mx.io.DataBatch([mx.nd.full(other_shape, 5)])
    elsewhere(module.forward, theirs)
    assert_array_equal(module.get_outputs()[0].asnumpy(), np.full(other_shape, 10))
    module.forward(mx.io.DataBatch([mx.nd.ones((1, 2))]))
    elsewhere(module.forward, theirs)
    assert module.get_outputs()[0].asnumpy().tolist() == [[2, 2]]
    assert_array_equal(elsewhere(module.get_outputs)[0].asnumpy(), np.full(other_shape, 10))


def test_a_reshape_that_changes_nothing_leaves_a_thread_its_outputs():
    module = doubling_module(for_training=False)
    module.predict(mx.nd.ones(SHAPE))

    def serve():
        module.forward(mx.io.DataBatch([mx.nd.full(SHAPE, 5)]))
        module.reshape([("data", SHAPE)])
        return module.get_outputs()[0].asnumpy()

    assert_array_equal(elsewhere(serve), 10)


def test_a_module_refuses_backward_on_another_threads_forward():
    module = doubling_module(inputs_need_grad=True)
    module.forward(mx.io.DataBatch([mx.nd.ones((2, 3))]))
    elsewhere(module.forward, mx.io.DataBatch([mx.nd.ones((4, 3))]))
    with pytest.raises(mx.MXNetError, match="another thread"):
        module.backward([mx.nd.ones((4, 3))])
