"""Several threads, each with its own executors and calls."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.serving import Model, serve

import addback as mx
from addback.ops.lowering import cache


@pytest.fixture(autouse=True)
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def together(*jobs):
    """The results of the jobs, which start at the same moment in threads of their own."""
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def serve_all(executor, requests):
    for request in requests * 5:
        serve(executor, request)


def call_with_many_shapes(offset):
    for size in range(1, 40):
        values = np.arange(size * 3, dtype="float32").reshape(size, 3) + offset
        total = mx.nd.array(values)
        mx.nd.relu(total, out=total, req="add")
        assert_array_equal((total.T * offset).asnumpy(), 2 * offset * values.T)


def test_executors_share_weights_while_calls_miss_and_evict(monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 4)
    cache.CALLS.clear()
    model = Model()
    requests = [[model.request((thread, i)) for i in range(3)] for thread in range(3)]
    together(
        *(lambda own=own: serve_all(model.bind(), own) for own in requests),
        *(partial(call_with_many_shapes, offset) for offset in (1, 2, 3)),
    )
    assert len(cache.CALLS) <= 4


def test_every_thread_sees_weights_that_changed_between_runs():
    model = Model()
    executors = [model.bind() for _ in range(4)]
    for step, weight in enumerate(model.weights.values()):
        weight *= 1.5
        together(*(partial(serve_all, each, [model.request(step)]) for each in executors))


def test_threads_that_train_on_shared_weights_get_their_own_gradients():
    weight = mx.nd.array(np.arange(64 * 64).reshape(64, 64) % 5)
    net = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w"), num_hidden=64, no_bias=True)

    def train(value):
        x, grad = mx.nd.full((64, 64), value), mx.nd.zeros((64, 64))
        executor = net.bind(mx.cpu(), {"x": x, "w": weight}, {"w": grad}, "add")
        for _ in range(20):
            executor.forward(is_train=True)
            executor.backward(x)
        assert_array_equal(grad.asnumpy(), 20 * 64 * value**2)

    together(*(partial(train, value) for value in (1, 2, 3)))


def test_a_run_releases_the_gil():
    x = mx.sym.var("x")
    for _ in range(50):
        x = mx.sym.relu(x)
    executor = x.simple_bind(mx.cpu(), "null", x=(1 << 16,))
    executor.forward()
    # From here on, another thread gets its turn only if this one lets go of the GIL.
    sys.setswitchinterval(1000)
    go, had_turn = threading.Event(), []
    other = threading.Thread(target=lambda: had_turn.append(go.wait()))
    other.start()
    go.set()
    has_released = any(executor.forward() and had_turn for _ in range(1000))
    other.join()
    assert has_released


def test_modes_and_preferences_belong_to_their_thread():
    def state():
        executor = mx.sym.relu(mx.sym.var("x")).simple_bind(mx.cpu(), "null", x=(4,))
        library = executor.plan().steps[0].library
        return mx.autograd.is_recording(), mx.autograd.is_training(), mx.is_np_shape(), library

    default = state()
    with mx.autograd.record(), mx.kernels.prefer("numpy"), mx.np_shape():
        assert together(state) == [default]
        assert state() == (True, True, True, "numpy")
    together(lambda: mx.autograd.set_recording(True))
    assert state() == default == (False, False, False, "native")


def test_threads_record_at_once_while_another_does_not():
    def differentiate(factor):
        x = mx.nd.array([1, 2, 3])
        x.attach_grad("add")
        for _ in range(30):
            with mx.autograd.record():
                y = x * x * factor
            y.backward()
        assert_array_equal(x.grad.asnumpy(), 60 * factor * x.asnumpy())

    def infer():
        x = mx.nd.ones(50)
        x.attach_grad()
        for _ in range(100):
            x += 1  # refused while recording
            assert_array_equal(mx.nd.Dropout(x, p=0.5).asnumpy(), x.asnumpy())

    together(partial(differentiate, 2), partial(differentiate, 3), infer)


def test_threads_share_a_symbol_block():
    model = Model()
    block = mx.gluon.SymbolBlock(model.symbol, mx.sym.var("data"))
    for name, weight in model.weights.items():
        block.params[name].set_data(weight)
    inputs = [mx.nd.array(model.request(seed)[0]) for seed in range(3)]
    alone = [[block(x).asnumpy()] * 10 for x in inputs]
    found = together(*(lambda x=x: [block(x).asnumpy() for _ in range(10)] for x in inputs))
    assert_array_equal(found, alone)
