"""This process's part in an MPI job: who it is, and that no rank ever waits in vain."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from addback._support.distributed.launcher import leave_without_store, meeting
from addback.core.errors import MXNetError
from addback.core.extras import require
from addback.core.quota import quota_in_cores
from addback.core.threads import get_num_threads, set_num_threads

PIECE_BYTES = 1 << 30  # of one message, since MPI counts in 32 bits

_job: Job | None = None


def join() -> Job:
    """The job that this process is a rank of. The first call starts MPI and meets the others."""
    global _job
    if _job is None:
        require("mpi4py", "mpi")  # first, as a script may catch the error and go on alone
        with meeting():
            _job = Job(require("mpi4py.MPI", "mpi"))
    return _job


def is_follower() -> bool:
    """Whether this is a rank other than 0, which leaves checkpoints and progress to rank 0."""
    return _job is not None and _job.rank != 0


class Job:
    def __init__(self, mpi: Any) -> None:
        self.mpi, self.world = mpi, mpi.COMM_WORLD.Dup()
        self.rank: int = self.world.rank
        self.size: int = self.world.size
        self._pid, self._has_parted = os.getpid(), False
        self._report = sys.excepthook
        sys.excepthook = self._abort_on
        atexit.register(self._leave)
        self._share_cores()

    def agree(self, action: str, items: Sequence[str] = (), value: int = 0) -> list[int]:
        """Check that every rank is about to do the same, and return each one's `value`.

        Every exchange starts with this, and so does leaving, so a rank that has gone another way
        is met here and not by a wait without end.
        """
        if self._has_parted:
            raise MXNetError(f"cannot {action}: the ranks have disagreed before")
        text = "\0".join([action, *items]).encode()
        digest = zlib.crc32(text), zlib.adler32(text)
        digests, values = zip(*self.world.allgather((digest, value)))
        if len(set(digests)) > 1:
            self._has_parted = True
            raise MXNetError(_difference(self.world.allgather((action, list(items)))))
        return list(values)

    def from_rank_0(self, action: str, content: bytes) -> bytes | bytearray:
        """The `content` of rank 0, of any length."""
        size = self.agree(action, value=len(content))[0]
        shared = content if self.rank == 0 else bytearray(size)
        for start in range(0, size, PIECE_BYTES):
            self.world.Bcast(memoryview(shared)[start : start + PIECE_BYTES])
        return shared

    def _share_cores(self) -> None:
        """Ranks that may run on the same cores divide them, unless the user chose a count."""
        cores = os.sched_getaffinity(0)
        machine = self.world.Split_type(self.mpi.COMM_TYPE_SHARED)
        rivals = sum(not cores.isdisjoint(theirs) for theirs in machine.allgather(cores))
        machine.Free()
        usable = min(len(cores), quota_in_cores() or len(cores))
        if "OMP_NUM_THREADS" not in os.environ and get_num_threads() == usable:
            set_num_threads(max(usable // rivals, 1))

    def _abort_on(self, *error: Any) -> None:
        self._report(*error)
        if os.getpid() == self._pid and self.size > 1:
            self._abort(f"{error[0].__name__}: {error[1]}")

    def _leave(self) -> None:
        if os.getpid() != self._pid or self.mpi.Is_finalized():  # a forked child is no rank
            return
        try:
            self.agree("exit")
        except MXNetError as error:
            self._abort(str(error))

    def _abort(self, cause: str) -> None:
        print(f"addback: rank {self.rank} ends the job: {cause}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        time.sleep(0.2)  # the launcher drops output that it has not forwarded yet
        self.world.Abort(1)


def _difference(plans: Sequence[tuple[str, list[str]]]) -> str:
    rank = next(rank for rank, plan in enumerate(plans) if plan != plans[0])
    (action, items), (other_action, other_items) = plans[0], plans[rank]
    if action != other_action:
        return f"rank 0 is about to {action}, but rank {rank} is about to {other_action}"
    pairs = zip_longest(items, other_items, fillvalue="nothing more")
    ours, theirs = next(pair for pair in pairs if pair[0] != pair[1])
    return f"cannot {action}: rank 0 has {ours}, but rank {rank} has {theirs}"


def _die_loudly(report: Callable[..., Any], *error: Any) -> None:
    """MPICH's launcher overlooks a rank that exits before it has started MPI, but not a signal."""
    report(*error)
    if _job is None:
        sys.stderr.flush()
        os.kill(os.getpid(), signal.SIGKILL)


def _leave_early() -> None:
    if _job is None:
        leave_without_store()


if int(os.environ.get("PMI_SIZE", 1)) > 1:
    atexit.register(_leave_early)
    sys.excepthook = partial(_die_loudly, sys.excepthook)
