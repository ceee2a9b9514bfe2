"""Explore with fresh seeds until a given time: `soak.py UNIX_TIME TESTS...`.

oneDNN reads its limit on the instruction set once, so the kernels are swept in a process for each.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHAPES = Path(__file__).with_name("test_kernel_shapes.py")
CODES = [f"{SHAPES}::test_a_kernel_on_codes_agrees_with_its_reference"]
ALL_KERNELS = [f"{SHAPES}::test_a_kernel_agrees_with_float64", *CODES]
SWEEP_SHARE = 0.6  # of the time
GRACE = 120  # seconds for the test that is under way when the time is up
AVX512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
# The processor's flags for each, and the kernels that it changes.
INSTRUCTION_SETS = {
    "SSE41": ({"sse4_1"}, ALL_KERNELS),
    "AVX": ({"avx"}, ALL_KERNELS),
    "AVX2": ({"avx2"}, ALL_KERNELS),
    "AVX2_VNNI": ({"avx_vnni"}, CODES),
    "AVX512_CORE": (AVX512, ALL_KERNELS),
    "AVX512_CORE_VNNI": ({*AVX512, "avx512_vnni"}, CODES),
    "AVX512_CORE_AMX": ({*AVX512, "amx_int8"}, CODES),
}


def limited_to(limit):
    return os.environ | {"ONEDNN_MAX_CPU_ISA": limit}


def own_kernels(limit):
    script = "from addback.core import _native; print(_native.instruction_set, end='')"
    return subprocess.check_output([sys.executable, "-c", script], env=limited_to(limit), text=True)


def run_once(limit, tests, until, trail):
    """Why the tests failed, or None."""
    options = ["-q", "--hypothesis-profile=soak", f"--until={until}", f"--trail={trail}"]
    command = [sys.executable, "-m", "pytest", *options, *tests]
    with subprocess.Popen(command, env=limited_to(limit)) as process:
        try:
            status = process.wait(max(until - time.time(), 0) + GRACE)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGABRT)  # which makes it print where it is
            return "TIMED OUT"
    return f"FAILED with status {status}" if status else None


def explore(limit, tests, until):
    """Whether all passed, and a line for the summary."""
    print(f"ONEDNN_MAX_CPU_ISA={limit}", flush=True)
    with tempfile.NamedTemporaryFile("r") as trail:
        failure = run_once(limit, tests, until, trail.name)
        while not failure and time.time() < until:
            failure = run_once(limit, tests, until, trail.name)
        calls = trail.read().splitlines()
    if failure and calls:  # a crash or a hang leaves no other record of it
        print(f"The last kernel call that started: {calls[-1]}", flush=True)
    title = f"{limit} (our kernels: {own_kernels(limit)})"
    return not failure, f"{title}: {len(calls)} drawn kernel calls, {failure or 'passed'}"


def main(end, tests):
    cpuinfo = Path("/proc/cpuinfo")
    flags = set(cpuinfo.read_text().split()) if cpuinfo.exists() else set()
    limits = {name: sweep for name, (needed, sweep) in INSTRUCTION_SETS.items() if needed <= flags}
    start, results = time.time(), []
    for count, (limit, sweep) in enumerate(limits.items(), 1):
        until = start + (end - start) * SWEEP_SHARE * count / len(limits)
        results.append(explore(limit, sweep, until))
    results.append(explore("ALL", tests, end))

    print("\nInstruction sets that ran:", *(line for _, line in results), sep="\n  ")
    if absent := [name for name in INSTRUCTION_SETS if name not in limits]:
        print("Not on this machine:", ", ".join(absent))
    return 0 if all(passed for passed, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), sys.argv[2:]))
