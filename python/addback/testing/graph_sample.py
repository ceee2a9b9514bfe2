"""A graph with its inputs. Its reference runs node by node in float64, unfused and unplanned."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import addback.ndarray as nd
from addback.autograd import backward
from addback.core.spec import Spec
from addback.core.types import Array
from addback.executor.compiler.graph import Value
from addback.executor.compiler.passes.specialize import specialize_entries
from addback.executor.nodes.node import topological
from addback.executor.symbol.symbol import Symbol
from addback.ndarray import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.invoke import invoke
from addback.ops.attributes import is_unread
from addback.testing.comparison import GRAPH_TOLERANCES, OfLargest, tolerance_of
from addback.testing.guards import copied
from addback.testing.sample import OperatorSample, Sample, widened, widest_dtypes
from addback.testing.trials import grad_of


class GraphSample(Sample):
    """`gradients` has the reference's by input position; in inference it is empty."""

    def __init__(
        self,
        symbol: Symbol,
        inputs: Mapping[str, Array],
        training: bool,
        tolerance: float | None,
        np_shape: bool,
    ) -> None:
        super().__init__(list(inputs.values()), training, np_shape)
        self._symbol, self.names, self.states = symbol, list(inputs), symbol.list_auxiliary_states()
        with self.running_on(None):
            graph, self._entries = specialize_entries(
                symbol._heads, {n: Spec(x.shape, x.dtype) for n, x in inputs.items()}
            )
        self._tasks, self._variables = graph.tasks, list(graph.sources)
        self._results = [task.outputs[0] for task in graph.tasks if task.store]
        self.shapes, self.dtypes = (
            [y.shape for y in self._results],
            [y.dtype for y in self._results],
        )
        if tolerance is None:
            dtypes = (x.dtype for task in graph.tasks for x in task.inputs)
            tolerance = tolerance_of(dtypes, GRAPH_TOLERANCES)
        self.tolerance = OfLargest(tolerance)
        self._run_reference()

    def symbol(self) -> Symbol:
        return self._symbol

    def apply(self, arrays: Sequence[NDArray]) -> list[NDArray]:
        values = self._interpret(arrays, widens=False)
        return [values[y] for y in self._results]

    def operators(self) -> Iterator[tuple[str, OperatorSample]]:
        """Each different call in the graph, by its node's name, on the inputs that it gets."""
        seen = set()
        for node in topological(self._symbol._heads):
            if not (node.op and node.inputs and hasattr(nd, node.op.name)):
                continue
            attrs = {name: text for name, text in node.attrs.items() if not is_unread(name)}
            read = [self._entries[entry] for entry in node.inputs]
            key = node.op.name, *attrs.items(), *((x.shape, x.dtype) for x in read)
            if key not in seen:
                seen.add(key)
                inputs = [self._values[x].astype(x.dtype) for x in read]
                options = self.training, self.tolerance, self.np_shape
                yield node.name, OperatorSample(node.op.name, attrs, inputs, *options)

    def _run_reference(self) -> None:
        arrays = list(map(copied, widened(self.inputs)))
        trained = self.arguments if self.training else []
        for i in trained:
            arrays[i].attach_grad()
        with self.running_on("numpy"):
            with modes(recording=bool(trained), training=self.training):
                values = self._interpret(arrays, widens=True)
            results = [values[y] for y in self._results]
            self._values = {value: array.asnumpy() for value, array in values.items()}
            if trained:
                backward(results, [copied(h.astype(y.dtype)) for h, y in zip(self.heads, results)])
        self.outputs = [self._values[y] for y in self._results]
        self.gradients = {i: grad_of(arrays[i]).asnumpy() for i in trained}
        changed = {t.inputs[i] for t in self._tasks for i in t.op.in_mode(self.training).updates}
        self.updates = {
            i: values[x].asnumpy() for i, x in enumerate(self._variables) if x in changed
        }
        self._values.update(zip(self._variables, self.inputs))

    def _interpret(self, arrays: Sequence[NDArray], widens: bool) -> dict[Value, NDArray]:
        values = dict(zip(self._variables, arrays))
        for task in self._tasks:
            op, operands = task.op.with_own_state(), [values[x] for x in task.inputs]
            if widens:
                dtypes = widest_dtypes(op, [x.dtype for x in task.inputs])
                operands = [x.astype(dtype, copy=False) for x, dtype in zip(operands, dtypes)]
            values.update(zip(task.outputs, invoke(NDArray, op, tuple(operands))))
            values.update((task.inputs[i], operands[i]) for i in op.in_mode(self.training).updates)
        return values
