"""Worker processes that load batches."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import random
import signal
import threading
import traceback
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from addback.core import randomness, settings
from addback.core.errors import MXNetError
from addback.core.threads import set_num_threads
from addback.gluon.data.mailbox import Mailbox
from addback.ndarray.autograd.tape import modes

Load = Callable[[Sequence[Any]], Any]  # gives the batch of some indices

_SECONDS_BETWEEN_CHECKS = 0.2  # of a worker, whether its parent is still there


class _Worker(NamedTuple):
    process: Any
    pipe: Connection


class _Task(NamedTuple):
    indices: Sequence[Any]
    slot: int
    seeds: tuple[int, ...]
    callers: settings.Settings


class _Failure(NamedTuple):
    pickled: bytes
    trace: str


class Processes:
    """Forked workers that take the batches in turn. They end when this object does.

    At most `depth` batches may be under way, and they are fetched in the order of their submission.
    """

    def __init__(self, load: Load, count: int, depth: int) -> None:
        self._load, self._count, self._depth = load, count, depth
        self._mailbox, self._owner = Mailbox(), os.getpid()
        self._workers: list[_Worker] = []
        self._seeds: tuple[int, ...] = ()
        self.terminate = weakref.finalize(self, _stop, self._workers, self._mailbox, self._owner)

    def is_usable(self) -> bool:
        is_ours = self.terminate.alive and self._owner == os.getpid()
        return is_ours and all(worker.process.is_alive() for worker in self._workers)

    def submit(self, number: int, indices: Sequence[Any]) -> _Worker:
        """Start on the batch of this number within its epoch."""
        self._refuse_other_process()
        if number == 0:
            # Each stream seeds its like in the workers, so it alone decides what is drawn there.
            own = randomness.generator().integers(1 << 62)
            self._seeds = random.getrandbits(62), int(np.random.randint(1 << 62)), int(own)
        if number % self._count == len(self._workers):
            self._workers.append(self._started())
        worker = self._workers[number % self._count]
        seeds = tuple(seed + number for seed in self._seeds)
        with suppress(ConnectionError):  # `fetch` says how the worker died
            worker.pipe.send(_Task(indices, number % self._depth, seeds, settings.current.settings))
        return worker

    def fetch(self, worker: _Worker, timeout: float | None) -> Any:
        self._refuse_other_process()
        by_sentinel = {each.process.sentinel: each for each in self._workers}
        ready: list[Any] = wait([worker.pipe, *by_sentinel], timeout)
        if not ready:
            raise multiprocessing.TimeoutError
        if worker.pipe not in ready:
            raise _death(by_sentinel[ready[0]].process)
        try:
            answer = worker.pipe.recv()
        except (EOFError, ConnectionError):
            raise _death(worker.process) from None
        if isinstance(answer, _Failure):
            raise _restored(answer)
        return self._mailbox.take(answer)

    def _started(self) -> _Worker:
        forking = multiprocessing.get_context("fork")
        ours, theirs = forking.Pipe()
        arguments = (self._load, theirs, self._mailbox, self._owner)
        process = forking.Process(target=_work, args=arguments, daemon=True)
        with theirs:
            process.start()
        return _Worker(process, ours)

    def _refuse_other_process(self) -> None:
        if self._owner != os.getpid():
            raise MXNetError("only the process that began a loop over a DataLoader can go on in it")


def _stop(workers: list[_Worker], mailbox: Mailbox, owner: int) -> None:
    if os.getpid() != owner:  # a forked copy must leave its parent's workers alone
        return
    for worker in workers:
        worker.process.kill()
    for worker in workers:
        worker.process.join()
        worker.pipe.close()
    workers.clear()
    mailbox.close()


def _death(process: Any) -> MXNetError:
    process.join(1)
    code = process.exitcode
    if code is None or code >= 0:
        return MXNetError(f"DataLoader worker {process.pid} ended with the exit status {code}")
    hint = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
    cause = f"signal {-code} ({signal.strsignal(-code)}){hint}"
    return MXNetError(f"DataLoader worker {process.pid} was ended by {cause}")


def _restored(failure: _Failure) -> BaseException:
    try:
        error: BaseException = pickle.loads(failure.pickled)
    except Exception:
        return MXNetError(f"a DataLoader worker failed:\n{failure.trace}")
    error.add_note(f"It was raised in a DataLoader worker:\n{failure.trace}")
    return error


# ---- In the worker ----


def _work(load: Load, pipe: Connection, mailbox: Mailbox, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    set_num_threads(1)
    os.environ.update(OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # for later imports
    tasks: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, tasks, parent), daemon=True).start()
    with modes(recording=False, training=False):
        while True:
            pipe.send(_answer(load, mailbox, tasks.get()))


def _listen(pipe: Connection, tasks: SimpleQueue[bytes], parent: int) -> None:
    """Take tasks at once, so that the parent never waits to send one, and end when it has."""
    with suppress(EOFError, OSError):
        while os.getppid() == parent:
            if pipe.poll(_SECONDS_BETWEEN_CHECKS):
                tasks.put(pipe.recv_bytes())
    os._exit(1)


def _answer(load: Load, mailbox: Mailbox, message: bytes) -> Any:
    try:
        indices, slot, (python_seed, numpy_seed, own_seed), callers = pickle.loads(message)
        settings.current.settings = callers
        random.seed(python_seed)
        np.random.seed(divmod(numpy_seed, 1 << 32))
        randomness.reseed(own_seed)
        return mailbox.put(slot, load(indices))
    except Exception as error:
        pickled = b""
        with suppress(Exception):  # the trace is enough of an error that cannot be pickled
            pickled = pickle.dumps(error)
        return _Failure(pickled, traceback.format_exc().rstrip())
    finally:
        # The worker is ended by a signal, which would lose what the dataset has printed.
        print(end="", flush=True)
