"""The default thread count under a CPU quota, from a folder of made-up control groups."""

import os
import subprocess
import sys

import pytest

from addback.core.quota import quota_in_cores

V2 = "30 25 0:26 {} /groups rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "31 25 0:27 {} /groups/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct"
OTHERS = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n32 25 0:28 / /sets rw - cgroup cgroup rw,cpuset"


def quota(root, groups, mounts, files):
    tables = {"proc/self/cgroup": groups, "proc/self/mountinfo": f"{OTHERS}\n{mounts}"}
    for name, text in (tables | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return quota_in_cores(str(root))


def v1_files(group, allowed, period=100_000):
    prefix = f"groups/cpu,cpuacct/{group}/cpu.cfs"
    return {f"{prefix}_quota_us": allowed, f"{prefix}_period_us": period}


@pytest.mark.parametrize(
    ("text", "cores"),
    [
        ("200000 100000", 2),
        ("200001 100000", 3),
        ("1000 100000", 1),
        ("200000 50000", 4),
        ("max 100000", None),
        ("100000 0", None),
        ("100000", None),
        ("", None),
    ],
)
def test_v2_rounds_up(tmp_path, text, cores):
    assert quota(tmp_path, "0::/", V2.format("/"), {"groups/cpu.max": text}) == cores


@pytest.mark.parametrize(("allowed", "cores"), [(250_000, 3), (-1, None), ("much", None)])
def test_v1_beside_an_empty_v2(tmp_path, allowed, cores):
    groups, mounts = "4:cpu,cpuacct:/a\n3:cpuset:/b\n0::/b", f"{V1}\n{V2}".format("/", "/")
    files = v1_files("a", allowed) | v1_files("b", 100_000)
    assert quota(tmp_path, groups, mounts, files) == cores


@pytest.mark.parametrize("tightest", ["", "pod", "pod/job"])
def test_the_tightest_of_a_group_and_its_ancestors_counts(tmp_path, tightest):
    cores = {"": 8, "pod": 8, "pod/job": 8, "pod/other": 1, "pod/job/child": 1, tightest: 3}
    v1, v2 = {}, {}
    for group, count in cores.items():
        v1 |= v1_files(group, count * 100_000)
        v2[f"groups/{group}/cpu.max"] = f"{count}00000 100000"
    assert quota(tmp_path / "v1", "4:cpu,cpuacct:/pod/job", V1.format("/"), v1) == 3
    assert quota(tmp_path / "v2", "0::/pod/job", V2.format("/"), v2) == 3


@pytest.mark.parametrize(
    ("group", "top", "cores"),
    [
        ("/box/a", "/box/a", 4),
        ("/box/a/job", "/box/a", 2),
        ("/a b:c/job", r"/a\040b:c", 2),
        ("/box/ab", "/box/a", None),
        ("/../job", "/", None),
    ],
)
def test_a_mount_of_part_of_the_tree(tmp_path, group, top, cores):
    files = v1_files("", 400_000) | v1_files("job", 200_000)
    assert quota(tmp_path, f"4:cpu,cpuacct:{group}", V1.format(top), files) == cores


def test_missing_or_damaged_tables_give_no_quota(tmp_path):
    assert quota_in_cores(str(tmp_path)) is None
    assert quota(tmp_path, "0::/\nwhat", "\n1 - cgroup2\n - ", {"groups/cpu.max": "1 1"}) is None


@pytest.mark.parametrize(("cores", "asked", "wanted"), [(1, None, 1), (1, "3", 3), (5000, None, 0)])
def test_the_count_at_import(tmp_path, cores, asked, wanted):
    assert quota(tmp_path, "0::/", V2.format("/"), {"groups/cpu.max": f"{cores}000 1000"}) == cores
    script = f"""
import builtins
real = builtins.open
def redirected(path, *rest, **options):
    is_made_up = str(path).startswith(("/proc/self/", "/groups"))
    return real({str(tmp_path)!r} + path if is_made_up else path, *rest, **options)
builtins.open = redirected
import addback
print(addback.get_num_threads())
"""
    environment = {name: x for name, x in os.environ.items() if not name.startswith("OMP_")}
    environment |= {"OMP_NUM_THREADS": asked} if asked else {}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert int(printed) == (wanted or len(os.sched_getaffinity(0)))
