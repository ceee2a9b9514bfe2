"""`addback check --verify`: finding the first node where the fast path leaves the reference.

Each node's reference gets the inputs that the fast path gave that node. So rounding does not pile
up with depth, and the tolerance can be that of a single step.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from addback.cli.checkpoint import Checkpoint
from addback.core import settings
from addback.core.context import cpu
from addback.core.randomness import reseed
from addback.core.types import Shape
from addback.executor.compiler.graph import Task, Value
from addback.executor.compiler.passes.fuse import fuse
from addback.executor.compiler.passes.specialize import in_mode, specialize_entries
from addback.executor.nodes.node import Entry, label, output_entries
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import invoke
from addback.ops.composite import Composite
from addback.ops.definitions.quantized.quantized import Quantized
from addback.ops.definitions.shape.views import Copy
from addback.testing.comparison import (
    GRAPH_TOLERANCES,
    OfLargest,
    has_no_finite_value,
    largest,
    mismatch,
    tolerance_of,
)

SEED = 0


def first_parting(checkpoint: Checkpoint, shapes: Mapping[str, Shape]) -> str | None:
    """Where and how the two first differ on random inputs, or None if they agree throughout."""
    with settings.changed(preferred=(), fuses=True):
        executor, rng = checkpoint.bind(shapes), np.random.default_rng(SEED)
        variables = {**executor.arg_dict, **executor.aux_dict}
        for name, shape in shapes.items():
            is_float = variables[name]._spec.dtype.kind == "f"
            variables[name][...] = rng.random(shape) if is_float else rng.integers(0, 2, shape)
        runs = _Runs(checkpoint, variables)
        return runs.parting_in_a_kernel() or runs.parting_as_served()


class _Runs:
    """The graph, and what the fast path gives for each value that fusion leaves in it."""

    def __init__(self, checkpoint: Checkpoint, variables: Mapping[str, NDArray]) -> None:
        self._heads, self._variables = checkpoint.symbol._heads, variables
        specs = {name: x._spec for name, x in variables.items()}
        graph, values = specialize_entries(self._heads, specs)
        graph = in_mode(graph, training=False)
        self._sources = {x: variables[str(port.key)] for x, port in graph.sources.items()}
        # To ask for a value inside a fused chain would undo the fusion.
        # Joined formulas are taken apart, to name the very node, and checked with the whole.
        fused = fuse(graph, has_backward=False, is_native=True)
        kept = {y for task in fused.tasks for y in task.outputs}
        producers = {task.outputs[0]: task for task in graph.tasks}
        self._tasks: list[Task] = []  # one for each node
        self._entries: dict[Value, Entry] = {}
        for node in checkpoint.nodes:
            if node.op is None:
                continue
            entries, task = output_entries(node), producers[values[Entry(node)]]
            result = task.outputs[0]
            if isinstance(node.op, Composite):
                result = task.inputs[0] if type(task.op) is Copy else result
                inputs, outputs = (tuple(values[x] for x in xs) for xs in (node.inputs, entries))
                task = Task(node.op, node.name, inputs, outputs)
            self._tasks.append(task)
            if result in kept:
                self._entries.update(zip(task.outputs, entries))
        self._fast = dict(zip(self._entries, self._run(list(self._entries.values()))))

    def parting_in_a_kernel(self) -> str | None:
        values = self._sources | self._fast
        chains: dict[Value, list[Task]] = {}  # what leads to each value that is fused away
        reseed(SEED)
        for task in self._tasks:
            chain = [*(part for x in task.inputs for part in chains.pop(x, ())), task]
            operands = tuple(values[x] for x in task.inputs)
            with settings.changed(preferred=("numpy",)):
                results = invoke(NDArray, task.op, operands)
            if task.outputs[0] not in self._fast:
                values.update(zip(task.outputs, results))
                chains[task.outputs[0]] = chain
                continue
            # A result may be small because large terms cancel.
            floor = min(1, max((largest(x.asnumpy()) for x in operands), default=1))
            for y, result in zip(task.outputs, results):
                dtypes = [x.dtype for x in (*task.inputs, y)]
                tolerance = OfLargest(tolerance_of(dtypes, GRAPH_TOLERANCES), floor)
                found, wanted = self._fast[y].asnumpy(), result.asnumpy()
                if isinstance(task.op, Quantized) and y.dtype.kind != "f":
                    # What lies halfway between two codes may be rounded to either.
                    found = np.where(abs(found.astype(float) - wanted) <= 1, wanted, found) * 1.0
                if fault := mismatch(found, wanted, tolerance):
                    first, *rest = (part.op.culprit(part.name) for part in chain)
                    fused = f", fused with {' and '.join(rest)}" if rest else ""
                    return f"the fast path and the reference part at {first}{fused}: {fault}"
            for part in chain[:-1]:
                del values[part.outputs[0]]
        return None

    def parting_as_served(self) -> str | None:
        """With only its own outputs, the graph also reuses memory and works in place."""
        tolerance = tolerance_of((y.dtype for y in self._fast), GRAPH_TOLERANCES)
        checked = {self._entries[y]: array for y, array in self._fast.items()}

        def fault_in(entry: Entry, array: NDArray) -> str | None:
            fault = mismatch(array.asnumpy(), checked[entry].asnumpy(), OfLargest(tolerance))
            where = f"{label(entry.node)}, once memory is reused"
            return fault and f"the fast path and the reference part at {where}: {fault}"

        for head, output in zip(self._heads, self._run(self._heads)):
            if head in checked and (fault := fault_in(head, output)):
                # A graph that is cut short draws other random numbers.
                cuts = [] if any(task.op.is_random for task in self._tasks) else checked
                earlier = (fault_in(entry, self._run([entry])[0]) for entry in cuts)
                return next(filter(None, earlier), fault)
            if has_no_finite_value(output.asnumpy()):
                return f"{label(head.node)} gives no finite value, so there is nothing to compare"
        return None

    def _run(self, heads: Sequence[Entry]) -> list[NDArray]:
        if not heads:
            return []
        reseed(SEED)
        return Symbol(heads).bind(cpu(), self._variables, None, "null", self._variables).forward()
