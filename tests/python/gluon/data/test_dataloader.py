import copy
import multiprocessing
import os
import pickle
import random
import select
import signal
import subprocess
import sys
import threading
import time
from collections import namedtuple

import numpy as np
import pytest

import addback as mx
from addback.gluon.data import DataLoader, SimpleDataset
from addback.gluon.data.dataloader import (
    _MultiWorkerIter,
    default_batchify_fn,
    default_mp_batchify_fn,
)

PROCESSES, THREADS = {"num_workers": 2}, {"num_workers": 2, "thread_pool": True}
WAYS = {"alone": {}, "processes": PROCESSES, "threads": THREADS}
every_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
with_workers = pytest.mark.parametrize("way", [PROCESSES, THREADS], ids=["processes", "threads"])
Pair = namedtuple("Pair", "first second")


def computing(fn, length=8):
    return SimpleDataset(range(length)).transform(fn)


def numbers(batches):
    return [number for batch in batches for number in batch.asnumpy().tolist()]


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


@every_way
@pytest.mark.parametrize("prefetch", [None, 0, 50])
def test_batches_come_in_order_and_stay_valid(way, prefetch):
    def sample(i):
        time.sleep(0.01 * (i == 0))
        return mx.nd.full((2, 3), i, dtype="uint8"), i

    loader = DataLoader(computing(sample, 21), 2, prefetch=prefetch, **way)
    for images, labels in [zip(*loader), zip(*loader)]:
        assert len(images) == len(loader) == 11
        assert (images[0].dtype, labels[0].dtype) == (np.uint8, np.int64)
        assert numbers(labels) == list(range(21))
        assert numbers(images) == [[[i] * 3] * 2 for i in range(21)]


def test_any_batch_crosses_from_a_process():
    def batchify(_):
        x = mx.nd.arange(24, ctx=mx.Context("cpu_shared", 0)).reshape(1, 2, 3, 4)
        odd = [x.to_layout("nChw8c"), x[:, 1], mx.nd.zeros((0, 2)), mx.nd.eye(2).tostype("csr")]
        return {"arrays": Pair(odd, np.arange(3)), "text": "é"}

    [found], expected = DataLoader([0], 1, batchify_fn=batchify, num_workers=1), batchify(0)
    assert (found["text"], found["arrays"].second.tolist()) == ("é", [0, 1, 2])
    for x, y in zip(found["arrays"].first, expected["arrays"].first, strict=True):
        assert x.stype == y.stype
        np.testing.assert_array_equal(x.asnumpy(), y.asnumpy(), strict=True)


def test_long_lists_of_indices_do_not_block():
    loader = DataLoader(range(600_000), 100_000, num_workers=1, prefetch=6)
    assert [batch[0].asscalar() for batch in loader] == list(range(0, 600_000, 100_000))


@every_way
@pytest.mark.parametrize("hybridized", [False, True])
def test_a_network_takes_pinned_and_shared_batches(way, hybridized):
    net = mx.gluon.nn.Dense(1)
    net.initialize("ones")
    net.hybridize(hybridized)
    [pinned] = DataLoader(np.float32([[1, 2]]), 1, pin_memory=True, **way)
    shared = default_mp_batchify_fn(np.float32([[1, 2]]))
    assert (str(pinned.context), str(shared.context)) == ("cpu_pinned(0)", "cpu_shared(0)")
    assert net(pinned).asscalar() == net(shared).asscalar() == 3


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([[1], [1, 2]], "shapes"), (["a"], "type str"), ([(1,), (1, 2)], r"\[1, 2\] parts")],
)
def test_samples_that_cannot_be_stacked(samples, cause):
    with pytest.raises(ValueError, match=cause):
        default_batchify_fn(samples)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 0},
        {"batch_size": 1, "last_batch": "pad"},
        {"batch_size": 1, "shuffle": True, "sampler": [0]},
        {"batch_size": 1, "batch_sampler": [[0]]},
    ],
)
def test_contradicting_options(options):
    with pytest.raises(ValueError, match=r"batch|sampler"):
        DataLoader([1], **options)


def test_each_batch_and_epoch_has_its_own_random_numbers():
    def draws(_):
        return [random.random(), np.random.random(), float(mx.nd.random.uniform())]

    def two_epochs(workers):
        for seed in random.seed, np.random.seed, mx.random.seed:
            seed(5)
        loader = DataLoader(computing(draws), 1, num_workers=workers)
        return numbers(loader) + numbers(loader)

    found = two_epochs(2)
    assert len(np.unique(found)) == 48
    assert found == two_epochs(3)


def test_threads_repeat_after_a_seed():
    loader = DataLoader(computing(lambda _: float(mx.nd.random.uniform())), 1, **THREADS)
    mx.random.seed(1)
    found = numbers(loader) + numbers(loader)
    mx.random.seed(1)
    assert len(set(found)) == 16
    assert numbers(loader) == found[:8]


def test_a_process_has_one_thread_and_does_not_record():
    dataset = computing(lambda _: [mx.get_num_threads(), mx.autograd.is_recording()], 1)
    with mx.autograd.record():
        assert numbers(DataLoader(dataset, 1, **PROCESSES)) == [[1, 0]]


class Awkward(Exception):
    def __init__(self, first, second):  # so unpickling fails
        super().__init__(first + second)


@every_way
@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (KeyError("cause"), KeyError),
        (StopIteration(), RuntimeError),
        (Awkward("a", "b"), Exception),
    ],
)
def test_an_error_ends_the_loop(way, error, kind):
    def sample(i):
        if i == 2:
            raise error
        return i

    batches = iter(DataLoader(computing(sample), 1, **way))
    assert numbers([next(batches), next(batches)]) == [0, 1]
    with pytest.raises(kind, match=str(error) or "StopIteration"):
        next(batches)
    assert list(batches) == []


@pytest.mark.parametrize(
    ("way", "die", "cause"),
    [
        (PROCESSES, lambda: os.kill(os.getpid(), signal.SIGKILL), "signal 9"),
        (PROCESSES, lambda: sys.exit(3), "status 3"),
        (THREADS, lambda: sys.exit(3), r"exit\(3\)"),
    ],
)
def test_a_death_ends_the_loop(way, die, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        list(DataLoader(computing(lambda i: die() if i == 3 else i), 1, **way))


@with_workers
def test_timeout(way):
    release = threading.Event()
    with pytest.raises(multiprocessing.TimeoutError, match="batch 0 did not come"):
        list(DataLoader(computing(lambda _: release.wait()), 1, timeout=0.05, **way))
    release.set()


def worker_ids(batches):
    return set(numbers(batches))


def living():
    return {child.pid for child in multiprocessing.active_children()}


def test_workers_serve_each_epoch_and_end_with_the_loader_or_an_abandoned_loop():
    files = len(os.listdir("/proc/self/fd"))
    loader = DataLoader(computing(lambda _: os.getpid()), 1, **PROCESSES)
    first = worker_ids(loader)
    assert len(first) == 2
    assert first == worker_ids(loader) <= living()
    next(iter(loader))
    assert not first & living()
    second = worker_ids(loader)
    del loader
    assert not second & living()
    assert len(os.listdir("/proc/self/fd")) <= files


@with_workers
def test_loops_are_independent_of_each_other_and_of_the_loader(way):
    loader = DataLoader(range(6), 1, **way)
    list(loader)
    first, second, third = iter(loader), iter(loader), iter(copy.deepcopy(loader))
    del loader
    assert [numbers(three) for three in zip(first, second, third)] == [[i] * 3 for i in range(6)]


def test_a_worker_that_died_between_epochs_is_replaced():
    loader = DataLoader(computing(lambda _: os.getpid()), 1, **PROCESSES)
    os.kill(victim := min(worker_ids(loader)), signal.SIGKILL)
    os.waitid(os.P_PID, victim, os.WEXITED | os.WNOWAIT)
    assert len(worker_ids(loader) - {victim}) == 2


def test_auto_reload_starts_early_and_refresh_reads_anew():
    dataset, before = [1, 2], living()
    loader = DataLoader(dataset, 1, auto_reload=True, **PROCESSES)
    dataset[0] = 7
    assert numbers(loader) == numbers(loader) == [1, 2]
    loader.refresh()
    assert numbers(loader) == [7, 2]
    loader.clean()
    assert living() <= before


@with_workers
def test_a_forked_child_gets_workers_of_its_own(way):
    def in_child():
        assert numbers(loader) == [0, 1, 2]
        loader.clean()

    loader = DataLoader(range(3), 1, **way)
    list(loader)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert (child.exitcode, numbers(loader)) == (0, [0, 1, 2])


def test_busy_workers_end_when_their_parent_is_killed():
    script = """
import time, addback as mx
def sample(i):
    print(end="!", flush=True)
    time.sleep(100)
dataset = mx.gluon.data.SimpleDataset([0, 1]).transform(sample)
list(mx.gluon.data.DataLoader(dataset, 1, num_workers=2))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b"!!"
        parent.kill()
        # The pipe ends only when the workers, which have it too, are gone.
        assert select.select([parent.stdout], [], [], 50)[0]
        assert parent.stdout.read() == b""


def pickled_batch(indices, batchify_fn, _):
    return pickle.dumps(batchify_fn(indices))


def test_a_librarys_own_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        batches = _MultiWorkerIter(
            pool, default_mp_batchify_fn, [[1, 2], [3]], worker_fn=pickled_batch, prefetch=1
        )
        assert numbers(batches) == [1, 2, 3]
