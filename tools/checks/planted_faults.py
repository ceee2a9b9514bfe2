"""Show that the tests can fail: plant each fault in a copy of the project and see what catches it.

    python -m tools.checks.planted_faults              # all of them
    python -m tools.checks.planted_faults stale arena  # those with such a word in name or file

A fault is caught by the first of its tests that fails, provided that this test passes without the
fault. The exit status is 1 if a fault survives or its patch no longer applies.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from addback.core import _native

ROOT = Path(__file__).resolve().parents[2]
COPIED = ("core", "ops", "ndarray", "executor", "python", "tests")


class Fault(NamedTuple):
    name: str
    file: str
    correct: str  # occurs once in the file
    faulty: str
    tests: str  # the file that must catch it


LOWERING, EXECUTOR = "tests/ops/lowering/test_lowering.py", "tests/executor/test_executor.py"
DESTINATIONS = "tests/ndarray/autograd/test_destinations.py"
MOVES = "tests/executor/compiler/test_moves.py"
GLUON = "tests/exploring/test_gluon_networks.py"
SPARSE = "tests/ops/sparse/test_kernels.py::test_every_move_between_storage_types"
INTEGER = "tests/ops/native/test_integer.py"
FAULTS = (
    Fault(
        "A sparse densify keeps old values (NumPy)",
        "ops/lowering/sparse_moves.py",
        "listed.fill(0)",
        "pass",
        SPARSE,
    ),
    Fault(
        "A sparse scatter-add overwrites (NumPy)",
        "ops/lowering/sparse_moves.py",
        "listed[value.keys] + values if adds else values",
        "values",
        SPARSE,
    ),
    Fault(
        "A sparse compress drops rows with a zero (NumPy)",
        "ops/lowering/sparse_moves.py",
        "Entries.of_dense(dense, spec.stype)",
        "Entries.of_dense(dense * dense.all(-1, keepdims=True), spec.stype)",
        SPARSE,
    ),
    Fault(
        "A sparse copy keeps old entries (NumPy)",
        "ops/lowering/sparse_moves.py",
        "+ entries if adds else entries",
        "+ entries",
        SPARSE,
    ),
    Fault(
        "A sparse merge repeats keys (NumPy)",
        "core/entries.py",
        "rising[np.diff(rising, prepend=-1) > 0]",
        "rising",
        SPARSE,
    ),
    Fault(
        "A sparse densify adds (native)",
        "ops/lowering/sparse_moves.py",
        'parameters["adds"] = adds',
        'parameters["adds"] = True',
        SPARSE,
    ),
    Fault(
        "A sparse scatter-add overwrites (native)",
        "ops/lowering/sparse_moves.py",
        'parameters["adds"] = adds',
        'parameters["adds"] = adds and want.is_sparse',
        SPARSE,
    ),
    Fault(
        "A sparse merge only aligns keys (native)",
        "ops/lowering/sparse_moves.py",
        'parameters["adds"] = adds',
        'parameters["adds"] = adds and not want.is_sparse',
        SPARSE,
    ),
    Fault(
        "A sparse compress is skipped before a merge (native)",
        "ops/lowering/sparse_moves.py",
        'sparse_move(builder, source, compressed, "reorder", adds=False)',
        "pass",
        SPARSE,
    ),
    Fault(
        "A sparse copy is skipped (native)",
        "ops/lowering/sparse_moves.py",
        "if source.coincides(target):",
        "if have == want and not adds:",
        SPARSE,
    ),
    Fault(
        "AddBack turned into CopyBack",
        "ops/lowering/commit.py",
        "adds=is_add)",
        "adds=False)",
        LOWERING,
    ),
    Fault(
        "Every request taken from output 0",
        "ops/lowering/commit.py",
        "assert given is not None",
        "req = req if destinations[0].req is OpReq.kNullOp else destinations[0].req",
        LOWERING,
    ),
    Fault(
        "kAddTo given to a kernel that overwrites",
        "ops/lowering/commit.py",
        "index in kernel.accumulates and not overlapped",
        "not overlapped",
        LOWERING,
    ),
    Fault(
        "In place on a partial overlap",
        "ops/lowering/commit.py",
        "i in replaceable and tensor.coincides(x)",
        "i in replaceable",
        LOWERING,
    ),
    Fault(
        "A skipped reorder",
        "ops/lowering/transfer.py",
        "if source.spec.same_bytes(spec):",
        "if (source.spec.dtype, source.spec.nbytes) == (spec.dtype, spec.nbytes):",
        "tests/exploring/test_graphs.py",
    ),
    Fault(
        "The request left out of the cache key",
        "ops/lowering/cache.py",
        "(fates, keeps_hidden, packs), inputs",
        "(keeps_hidden, packs), inputs",
        LOWERING,
    ),
    Fault(
        "The library preference left out of the cache key",
        "ops/lowering/cache.py",
        "call_key(op.key, current.settings,",
        "call_key(op.key, None,",
        LOWERING,
    ),
    Fault(
        "A stale packed weight",
        "ops/lowering/packings.py",
        "_native.Derived(program, sources,",
        "_native.Derived(program, [_native.view(type(arguments[0]), x, x._spec, 0).copy()"
        " for x in sources],",
        EXECUTOR,
    ),
    Fault(
        "A stale reordered copy",
        "ops/lowering/builder.py",
        "self._made.pop(key, None)",
        "pass",
        LOWERING,
    ),
    Fault(
        "A buffer freed one step early",
        "core/arena.py",
        "        for buffer in buffers:\n            if last_use[buffer] == time:",
        "        for buffer in list(offsets):\n            if last_use[buffer] == time + 1:",
        "tests/core/test_arena.py",
    ),
    Fault(
        "Backward overwrites what forward left",
        "executor/compiler/passes/schedule.py",
        " and buffer not in self.kept",
        "",
        "tests/exploring/test_graphs.py",
    ),
    Fault(
        "A second gradient overwrites the first",
        "executor/compiler/passes/schedule.py",
        "self.requests[port], OpReq.kAddTo",
        "self.requests[port], self.requests[port]",
        LOWERING,
    ),
    Fault(
        "A value with a second reader fused away",
        "executor/compiler/rewrites/producers.py",
        "if not self._reads[value] and (producer",
        "if self._reads[value] < 2 and (producer",
        "tests/executor/compiler/test_fusion.py",
    ),
    Fault(
        "A gradient added into a broadcast",
        "executor/compiler/passes/schedule.py",
        " and _can_hold(total, reader)",
        "",
        MOVES,
    ),
    Fault(
        "Backward reads a variable through a view",
        "executor/compiler/passes/schedule.py",
        "source.buffer not in self.changing",
        "True",
        MOVES,
    ),
    Fault(
        "A scalar left out of a constant's name",
        "executor/compiler/constants.py",
        "repr(op.scalar_values()), ",
        "",
        MOVES,
    ),
    Fault(
        "A band reads what a later step has overwritten",
        "executor/compiler/passes/band.py",
        "written.overlaps(read)",
        "False",
        "tests/executor/compiler/test_bands.py",
    ),
    Fault(
        "Autograd misses an overwritten operand",
        "ndarray/autograd/deferred.py",
        "promise.kept_by[1].watch.has_changed()",
        "0",
        "tests/ndarray/autograd/test_autograd.py",
    ),
    Fault(
        "Autograd's second term overwrites the first",
        "ndarray/autograd/evaluation.py",
        "total.request, OpReq.kAddTo",
        "total.request, total.request",
        DESTINATIONS,
    ),
    Fault(
        "Autograd adds to a gradient that two branches share",
        "ndarray/autograd/evaluation.py",
        "term.is_writable and not term.reads",
        "term.is_writable",
        DESTINATIONS,
    ),
    Fault(
        "Autograd writes a gradient array that it has yet to read",
        "ndarray/autograd/evaluation.py",
        "_still_read(calls[risky:], leaves)",
        "set()",
        DESTINATIONS,
    ),
    Fault(
        "Overlaps left out of a function's key",
        "executor/function.py",
        "self.specs]), self.overlaps",
        "self.specs])",
        "tests/executor/test_function.py",
    ),
    Fault(
        "A Gluon parameter under 'add' is overwritten",
        "python/addback/gluon/parameter/single.py",
        "Leaf.on_demand(make, req)",
        "Leaf.on_demand(make, OpReq.kWriteTo)",
        GLUON,
    ),
    Fault(
        "A Gluon block's second call overwrites the first one's gradients",
        "executor/graph_call.py",
        "call.function if actual == call.gradients else call.function_for(actual)",
        "call.function",
        GLUON,
    ),
    Fault(
        "A Gluon block keeps what it packed from a replaced array",
        "executor/graph_call.py",
        "if any(map(operator.is_not, constants, self._packed)):",
        "if False:",
        GLUON,
    ),
    Fault(
        "A pair of int8 weights saturates",
        "ops/native/integer_weights.py",
        "> PAIR_LIMIT",
        "> PAIR_LIMIT + 1",
        f"{INTEGER}::test_no_pair_of_weights_saturates",
    ),
    Fault(
        "An int8 Winograd sum overflows",
        "ops/native/integer_algorithms.py",
        "4: 227",
        "4: 228",
        f"{INTEGER}::test_winograd_holds_the_largest_sums_of_its_most_channels",
    ),
    Fault(
        "oneDNN's int8 layer loses its residual",
        "ops/onednn/integer.py",
        "and not given.residual.coincides(outputs[0])",
        "and False",
        "tests/ops/onednn/test_onednn_integer.py::test_each_kind_of_layer",
    ),
)

# Each test's name is written before it runs, so that a crash names its test too.
RUN_TESTS = """
import pathlib, site, sys

for folder in sys.path:  # a system's oneDNN may need this hook, which -S has skipped
    site.addpackage(folder, "addback_libstdcxx.pth", set())

import addback, pytest

assert pathlib.Path.cwd() in pathlib.Path(addback.__file__).parents, addback.__file__

class Progress:
    def pytest_runtest_logstart(self, nodeid):
        pathlib.Path("running").write_text(nodeid)

sys.exit(pytest.main(["-xq", "--tb=line", "--assert=plain", sys.argv[1]], [Progress()]))
"""


class Verdict(NamedTuple):
    is_caught: bool
    text: str


def copy_project(target: Path) -> None:
    """The sources and tests, with links to the compiled libraries that are installed."""
    libraries = shutil.ignore_patterns("*.so", "*.so.*")
    for folder in COPIED:
        shutil.copytree(ROOT / folder, target / folder, symlinks=True, ignore=libraries)
    shutil.copy(ROOT / "pyproject.toml", target)
    for library in Path(_native.__file__).parent.glob("*.so*"):
        (target / "core" / library.name).symlink_to(library)


def first_failure(project: Path, tests: str) -> str | None:
    """The first of `tests` that fails or crashes in `project`."""
    # -S skips the .pth files, through which an editable install would shadow the copy.
    paths = [str(project / "python"), *(x for x in sys.path if x.endswith("-packages"))]
    # With bytecode, later copies do not compile every module again.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": ""}
    running = project / "running"
    running.unlink(missing_ok=True)
    result = subprocess.run(
        [sys.executable, "-S", "-c", RUN_TESTS, tests],
        cwd=project,
        env=env,
        capture_output=True,
        text=True,
    )
    if not running.exists():
        sys.exit(f"no test of {tests} ran:\n{result.stdout}{result.stderr}")
    return running.read_text() if result.returncode else None


def judge(fault: Fault, clean: Path) -> Verdict:
    source = (clean / fault.file).read_text(encoding="utf-8")
    if source.count(fault.correct) != 1:
        return Verdict(False, f"NOT PLANTED: the patch no longer applies to {fault.file}")
    with TemporaryDirectory() as folder:
        faulty = shutil.copytree(clean, Path(folder).resolve() / "project", symlinks=True)
        (faulty / fault.file).write_text(source.replace(fault.correct, fault.faulty), "utf-8")
        test = first_failure(faulty, fault.tests)
    if test is None:
        return Verdict(False, f"SURVIVED {fault.tests}")
    if first_failure(clean, test):
        return Verdict(False, f"UNKNOWN: {test} fails without the fault too")
    return Verdict(True, f"`{test}`")


def report(faults: Sequence[Fault]) -> bool:
    """Print a row for each fault as it is judged, and return whether all were caught."""
    print("| Fault | Caught by |\n|---|---|")
    caught = 0
    with TemporaryDirectory() as folder:
        clean = Path(folder).resolve()
        copy_project(clean)
        for fault in faults:
            verdict = judge(fault, clean)
            caught += verdict.is_caught
            print(f"| {fault.name} | {verdict.text} |", flush=True)
    print(f"\n{caught} of {len(faults)} caught")
    return caught == len(faults)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", metavar="WORD")
    words = [word.lower() for word in parser.parse_args().words] or [""]
    faults = [f for f in FAULTS if any(word in f"{f.name} {f.file}".lower() for word in words)]
    if not faults:
        parser.error(f"no fault matches {' or '.join(words)}")
    return 0 if report(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
