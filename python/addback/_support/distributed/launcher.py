"""Noticing a rank that leaves before the store exists, which MPICH's launcher overlooks.

The launcher keeps a table of names for the job. A rank that creates the store and a rank that
leaves without one each enter a name and then look for the other's, so whichever comes second ends
the job. Nobody waits and MPI is not started, so a job without a store runs undisturbed.

A rank may also leave without running any code of ours. For that, this file runs as a program
beside each rank that waits, since starting MPI blocks every thread. It imports nothing of addback.
"""

from __future__ import annotations

import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CAUSE = "exited before it created the kvstore, which other ranks wait for"


@contextmanager
def meeting() -> Iterator[None]:
    """Around the wait for the other ranks: end the job if one of them has left, or leaves."""
    if (launcher := _launcher()) is None:
        yield
        return
    if (rank := _enter_and_look_up("waits", "left")) is not None:
        _end_job(os.getpid(), f"rank {rank} {_CAUSE}")
    command = [sys.executable, "-I", "-S", __file__, str(launcher), str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def leave_without_store() -> None:
    """At exit: end the job if a rank waits for this one, and else tell those that will."""
    if _launcher() != os.getppid():  # only its child is the rank, which may outlive any other
        return
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi.Is_finalized() if mpi else b"/libmpi" in Path("/proc/self/maps").read_bytes():
        return  # the connection is closed, or is another library's to close
    with suppress(ConnectionError):  # a child process has used MPI, and closed it
        if _enter_and_look_up("left", "waits") is not None:
            _end_job(os.getpid(), f"rank {os.environ['PMI_RANK']} {_CAUSE}")
        if not (mpi and mpi.Is_initialized()):
            _ask("finalize")  # or the launcher, once spoken to, takes this exit for a crash


def _launcher() -> int | None:
    """The process id of MPICH's launcher on this machine, if this process is connected to it."""
    with suppress(KeyError, ValueError, OSError), _connection() as connection:
        pid: int = struct.unpack(
            "3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )[0]
        is_hydra = Path(f"/proc/{pid}/comm").read_text().strip() == "hydra_pmi_proxy"
        if is_hydra and int(os.environ["PMI_SIZE"]) > 1:
            return pid
    return None


@contextmanager
def _connection() -> Iterator[socket.socket]:
    descriptor = int(os.environ["PMI_FD"])
    was_blocking = os.get_blocking(descriptor)
    with socket.fromfd(descriptor, socket.AF_UNIX, socket.SOCK_STREAM) as connection:
        connection.setblocking(True)  # whatever `socket.setdefaulttimeout` says
        try:
            yield connection
        finally:
            os.set_blocking(descriptor, was_blocking)  # MPI shares the flag


def _enter_and_look_up(ours: str, theirs: str) -> str | None:
    """Enter this rank under one name, and return the rank that is entered under the other."""
    service = f"service=addback-{_ask('get_my_kvsname').get('kvsname')}"
    _ask(f"publish_name {service}-{ours} port={os.environ['PMI_RANK']}")
    rank = _ask(f"lookup_name {service}-{theirs}").get("port", "")
    return rank if rank.isdigit() else None


def _ask(request: str) -> dict[str, str]:
    """The launcher's answer to one request of the PMI-1 protocol."""
    with _connection() as connection, connection.makefile("r") as answers:
        connection.sendall(f"cmd={request}\n".encode())
        return dict(word.partition("=")[::2] for word in answers.readline().split())


def _end_job(pid: int, cause: str) -> None:
    """Kill a rank, since a signal is what the launcher does notice."""
    with suppress(OSError, ValueError):  # the script may have closed its output
        print(f"addback: the job ends: {cause}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    time.sleep(0.2)  # the launcher drops output that it has not forwarded yet
    os.kill(pid, signal.SIGKILL)


def _living_children(parent: int) -> int:
    count = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            state, ppid, *_ = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            count += int(ppid) == parent and state != b"Z"
    return count


def _watch(launcher: int, rank: int) -> None:
    while not select.select([sys.stdin], [], [], 1)[0]:  # which closes if the rank dies
        if _living_children(launcher) < int(os.environ.get("MPI_LOCALNRANKS", 0)):
            return _end_job(rank, f"a rank on {socket.gethostname()} {_CAUSE}")


if __name__ == "__main__":
    _watch(*map(int, sys.argv[1:]))
