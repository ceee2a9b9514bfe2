"""The CPU and memory quotas that a container or a service has through Linux's control groups."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator


def quota_in_cores(root: str = "") -> int | None:
    """The tightest quota of this process's group and its ancestors, rounded up, or None."""
    return min(filter(None, map(_quota_of, _groups(root, "cpu"))), default=None)


def memory_quota(root: str = "") -> int | None:
    """Likewise in bytes."""
    files = "memory.max", "memory.limit_in_bytes"
    texts = (
        _read(f"{group}/{name}").strip() for group in _groups(root, "memory") for name in files
    )
    return min((int(text) for text in texts if text.isdecimal()), default=None)


def _groups(root: str, controller: str) -> Iterator[str]:
    """The folders of those groups, in cgroup v2 and under v1's `controller`."""
    paths = {}
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = _parts(path)
    for line in _read(f"{root}/proc/self/mountinfo").splitlines():
        mount, _, system = (half.split(" ") for half in line.partition(" - "))
        kind, options = system[0], system[-1].split(",")
        if kind not in paths or len(mount) < 5 or (kind == "cgroup" and controller not in options):
            continue
        # A container mounts only its own part of the tree.
        top, own = _parts(_unescaped(mount[3])), paths[kind]
        if own[: len(top)] == top and ".." not in own[len(top) :]:
            for depth in range(len(top), len(own) + 1):
                yield os.path.join(root + _unescaped(mount[4]), *own[len(top) : depth])


def _quota_of(group: str) -> int | None:
    fields = _read(f"{group}/cpu.max").split()
    try:
        quota, period = map(
            int, fields or [_read(f"{group}/cpu.cfs_{name}_us") for name in ("quota", "period")]
        )
    except ValueError:  # "max", or no such file
        return None
    return -(-quota // period) if min(quota, period) > 0 else None


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part]


def _unescaped(path: str) -> str:
    """The table of mounts has spaces and backslashes in octal."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
