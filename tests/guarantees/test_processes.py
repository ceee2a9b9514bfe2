"""Forks, Ctrl-C and exit."""

import faulthandler
import multiprocessing
import operator
import os
import signal
import threading
import time
import traceback

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.processes import in_own_process
from support.serving import Model, serve

import addback as mx
from addback.core import _native, cache, randomness
from addback.core.arena import plan_arena
from addback.core.overlaps import slots_for
from addback.core.program import assemble
from addback.ops.lowering import packings
from addback.ops.lowering.builder import Builder


def in_child(job):
    """Fork, and fail if `job` fails or hangs in the child."""
    if (child := os.fork()) == 0:
        try:
            faulthandler.register(signal.SIGALRM, chain=True)
            signal.alarm(30)
            job()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def repeat_in_daemon(job):
    """Return once `job` has run in a thread that goes on repeating it."""
    has_run = threading.Event()

    def repeat():
        while True:
            job()
            has_run.set()

    threading.Thread(target=repeat, daemon=True).start()
    assert has_run.wait(60)


def stall_in_daemon(job):
    """Run `job(stall)` in a thread, and return once it has called `stall`, which never returns."""
    has_stalled = threading.Event()

    def stall(*_):
        has_stalled.set()
        threading.Event().wait()

    threading.Thread(target=job, args=(stall,), daemon=True).start()
    assert has_stalled.wait(60)


def multiply():
    x = mx.nd.ones((256, 256))
    assert_array_equal(mx.nd.dot(x, x).asnumpy(), 256)


@in_own_process
def test_a_child_computes_after_its_parent():
    model = Model()
    executor, request = model.bind(), model.request(0)

    def compute():
        multiply()
        serve(executor, request)
        serve(model.bind(), request)

    compute()
    in_child(lambda: (compute(), in_child(compute)))
    child = multiprocessing.get_context("fork").Process(target=compute, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    compute()


@in_own_process
def test_arrays_travel_to_and_from_a_pool():
    multiply()
    arrays = [mx.nd.full((256, 256), value) for value in (1, 2, 3)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        squares = pool.starmap_async(operator.mul, zip(arrays, arrays)).get(60)
    assert [square.mean().asscalar() for square in squares] == [1, 4, 9]


@in_own_process
def test_a_child_computes_if_other_threads_were_computing():
    model = Model()
    busy, idle, request = model.bind(), model.bind(), model.request(0)
    repeat_in_daemon(lambda: serve(busy, request))
    repeat_in_daemon(lambda: Model().bind().forward())
    repeat_in_daemon(multiply)
    for _ in range(8):
        in_child(lambda: (serve(idle, request), serve(model.bind(), request), multiply()))
    os._exit(0)  # the exit has tests of its own


@in_own_process
def test_a_child_takes_the_locks_that_other_threads_held():
    model = Model()
    request = model.request(0)
    block = mx.gluon.SymbolBlock(-mx.sym.var("x"), mx.sym.var("x"))
    block(mx.nd.ones(1))
    mx.random.seed(1)
    first_draw = mx.nd.random.uniform(shape=4).asnumpy()
    mx.random.seed(1)

    def hold_locks(stall):
        with (
            packings._DERIVED_LOCK,
            cache._LEDGER.lock,
            block._cached_op._call._lock,
            randomness.generator().bit_generator.lock,
        ):
            stall()

    def compute_a_key(stall):
        op = mx.ops.registry.find("relu")()
        vars(op)["fields"] = stall
        return op.key

    def compute():
        serve(model.bind(), request)
        assert block(mx.nd.ones(1)).asscalar() == -1
        assert_array_equal(mx.nd.random.uniform(shape=4).asnumpy(), first_draw)

    stall_in_daemon(hold_locks)
    stall_in_daemon(compute_a_key)
    in_child(compute)


@in_own_process
def test_a_child_packs_the_weights_that_another_thread_was_packing():
    weight, parent = mx.nd.ones(4), os.getpid()
    pauses = []

    def pack(scalars, source, result):
        if os.getpid() == parent:
            pauses[0]()
        result[...] = source

    steps, (source, result) = Builder(1), slots_for([weight._spec] * 2)
    steps.run(pack, [source], [result])
    program = assemble(steps.steps, [source, result], [plan_arena(steps.steps)], 1)
    derived = _native.Derived(program, [weight], mx.nd.zeros(4))

    def refresh():
        assert_array_equal(_native.refreshed([derived])[0].asnumpy(), 1)

    stall_in_daemon(lambda stall: (pauses.append(stall), refresh()))
    in_child(refresh)


@in_own_process
def test_ctrl_c_stops_a_run_between_steps_and_leaves_the_executor_usable():
    net, weight = mx.sym.var("x"), mx.sym.var("w")
    for _ in range(400):
        net = mx.sym.dot(net, weight)
    x, grad = mx.nd.array(np.tile(np.arange(1, 385), (384, 1))), mx.nd.zeros((384, 384))
    # Each step moves the columns on by one, so none can be skipped unnoticed.
    shift = mx.nd.array(np.roll(np.eye(384), 1, axis=1))
    executor = net.bind(mx.cpu(), {"x": x, "w": shift}, {"x": grad})
    executor.plan()
    # A timer's signal, unlike one from another thread, needs no GIL to be sent.
    signal.signal(signal.SIGALRM, signal.default_int_handler)

    def interrupt(run, result):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            run()
        assert not result.asnumpy().any()  # the last step has not run

    interrupt(lambda: executor.forward(is_train=True), executor.outputs[0])
    with pytest.raises(mx.MXNetError, match="completed forward"):
        executor.backward(x)
    assert_array_equal(executor.forward(is_train=True)[0].asnumpy(), np.roll(x.asnumpy(), 400, 1))
    interrupt(lambda: executor.backward(x), grad)
    executor.backward(x)
    assert_array_equal(grad.asnumpy(), np.roll(x.asnumpy(), -400, 1))


@pytest.mark.parametrize("work", ["executor", "calls", "small reference", "reference", "binding"])
@in_own_process
def test_daemon_threads_may_be_computing_at_exit(work):
    model = Model()
    executors = [model.bind() for _ in range(3)]
    small, large = mx.nd.ones(1000), mx.nd.ones(100_000)
    for executor in executors:
        jobs = {
            "executor": executor.forward,
            "calls": multiply,
            "small reference": lambda: mx.nd.sort(small),
            "reference": lambda: mx.nd.sort(large),
            "binding": lambda: Model().bind().forward(),
        }
        repeat_in_daemon(jobs[work])
    time.sleep(0.02)
