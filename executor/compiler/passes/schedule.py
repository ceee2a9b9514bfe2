"""Lowering a whole graph. Liveness decides each output's destination and write request.

Take these tasks, where each value is read only as shown:

    a = conv(x)        New memory, since `relu` is to read it.
    b = relu(a)        This is the last read of a's buffer, so the kernel may run in place.
    c = dot(y, w)      Its one reader merges it into b, whose buffer has no other read to come.
    d = b + c  (merge)   So `dot` gets that buffer under kAddTo, and the merge emits nothing.
    e = exp(d)         Its one reader stores it.
    store e -> port      So `exp` gets the port under its request, and the store emits nothing.

`reads` counts the reads of each value, and never changes. `unread` counts those still to come for
each buffer, since a view shares its buffer with its source. `absorbed` gets d and the store's
result, which marks their tasks as done.

Some tasks emit nothing either: slices, transpositions and broadcasts become strides of their
readers, a Concat may find its parts in place (joins.py), and constants are derived (constants.py).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from addback.core.errors import blame
from addback.core.requests import OpReq
from addback.core.spec import Strided
from addback.core.steps import Buffer, Step, Tensor
from addback.core.types import FLOAT32
from addback.executor.compiler.constants import Constants
from addback.executor.compiler.graph import Graph, Port, Task, Value, count_reads
from addback.executor.compiler.joins import Joins
from addback.ops.definitions.elementwise.unary import Cast
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedConvolution
from addback.ops.definitions.shape.views import Copy
from addback.ops.lowering.builder import Builder, Label
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.layouts import plain
from addback.ops.lowering.lower import lower
from addback.ops.lowering.transfer import transformed


def schedule(
    builder: Builder,
    graph: Graph,
    ports: Mapping[Port, Tensor],
    requests: Mapping[Port, OpReq],
    preferred: Sequence[str],
    parameters: Collection[Value] | None,
    saves_moves: bool,
) -> tuple[list[Step], list[Step]]:
    """The steps of forward and of backward. `requests` holds those of the ports stored to.

    Given the `parameters`, which seldom change, what follows from them alone is computed once.
    Without `saves_moves`, every other task but a reshape runs a kernel of its own.
    """
    scheduler = _Scheduler(builder, graph, ports, requests, preferred, parameters, saves_moves)
    scheduler.lower_phase([task for task in graph.tasks if not task.is_backward])
    count = len(builder.steps)
    scheduler.lower_phase([task for task in graph.tasks if task.is_backward])
    return builder.steps[:count], builder.steps[count:]


class _Scheduler:
    def __init__(
        self,
        builder: Builder,
        graph: Graph,
        ports: Mapping[Port, Tensor],
        requests: Mapping[Port, OpReq],
        preferred: Sequence[str],
        parameters: Collection[Value] | None,
        saves_moves: bool,
    ) -> None:
        self.builder, self.ports, self.preferred = builder, ports, preferred
        self.requests = dict(requests)
        self.reads = count_reads(graph.tasks)
        self.reader = {value: task for task in graph.tasks for value in task.reads()}
        self.tensors = {value: ports[port] for value, port in graph.sources.items()}
        self.unread: Counter[Buffer] = Counter()  # reads still to come, of any value in a buffer
        self.kept: set[Buffer] = set()  # forward's buffers, since backward may run twice
        self.absorbed: set[Value] = set()  # the outputs of tasks that their producer carried out
        self.saves_moves, self.folds = saves_moves, parameters is not None
        self.joins = Joins(graph.tasks if self.saves_moves else (), self.reads)
        self.constants = Constants(builder, parameters or ())
        # A view of one of these could be read after the caller or an operator has changed it.
        states = {task.inputs[i] for task in graph.tasks for i in task.op.updates}
        has_backward = any(task.is_backward for task in graph.tasks)
        changing = (
            x.buffer
            for value, x in self.tensors.items()
            if value in states or (has_backward and graph.sources[value].kind != "head")
        )
        self.changing = {buffer for own in changing for buffer in (own, *own.entangled)}
        # A port that shares memory with a source is stored to only after the last read.
        read = {tensor.buffer for tensor in self.tensors.values()}
        self.late = {
            port
            for port in requests
            if not read.isdisjoint((ports[port].buffer, *ports[port].buffer.entangled))
        }

    def lower_phase(self, tasks: Sequence[Task]) -> None:
        self.kept = {buffer for step in self.builder.steps for buffer in step.buffers()}
        late = [task for task in tasks if task.store in self.late]
        for task in tasks:
            if task.store not in self.late and self.absorbed.isdisjoint(task.outputs):
                with blame(task.op.culprit(task.name)):
                    self._lower(task)
        for task in late:
            self._lower(task)

    def _lower(self, task: Task) -> None:
        self.builder.label = Label(task.name, task.op.name)
        inputs = [self.tensors.get(x) or self.builder.temporary(x.spec) for x in task.inputs]
        read = [self.tensors[value].buffer for value in task.reads()]
        preferred = [task.library, *self.preferred] if task.library else self.preferred
        homes: Sequence[Value] = task.outputs
        results: Sequence[Tensor | None] | None = (
            None if task.store else self._without_kernel(task, inputs, preferred)
        )
        if results is None:
            placed = [self._destination(task, value, inputs) for value in task.outputs]
            homes, destinations = [home for home, _ in placed], [d for _, d in placed]
            for state in (inputs[position] for position in task.op.updates):
                req = OpReq.kWriteInplace if state.buffer.is_slot else OpReq.kNullOp
                destinations.append(Destination(req, state.spec, state))
            expendable = {
                buffer for buffer, count in Counter(read).items() if self._is_dead(buffer, count)
            }
            results = lower(
                self.builder, task.op, task.name, inputs, destinations, preferred, expendable
            )
        self.unread.subtract(read)
        for value, tensor in zip(homes, results):
            if tensor is not None:
                self.tensors[value] = tensor
                self.unread[tensor.buffer] += self.reads[value]

    def _without_kernel(
        self, task: Task, inputs: Sequence[Tensor], preferred: Sequence[str]
    ) -> list[Tensor] | None:
        if views := self._views(task, inputs):
            for value in task.outputs:
                self.constants.note_view(task.inputs[0], value)
            return views
        if begun := self.joins.begun(task, inputs):
            for part, place in zip(inputs, begun[1]):
                if not part.coincides(place):
                    home = Destination(OpReq.kWriteTo, place.spec, place)
                    lower(self.builder, Copy(), task.name, [part], [home], preferred)
            return [begun[0]]
        read = [self.tensors[value] for value in task.reads()]
        is_stored = all(self.reads[y] == 1 and self.reader[y].store for y in task.outputs)
        if self.folds and not is_stored and (kept := self.constants.fold(task, read, preferred)):
            return [kept]
        is_dense = not task.outputs[0].spec.is_sparse if task.outputs else False
        if task.op.is_view and is_dense and not isinstance(inputs[0].spec.layout, Strided):
            source = transformed(self.builder, inputs[0], plain(inputs[0].spec))
            return [source.seen_as(task.outputs[0].spec)]
        return None

    def _views(self, task: Task, inputs: Sequence[Tensor]) -> list[Tensor] | None:
        """The outputs as parts of input 0, if strides can describe them."""
        op = task.op
        if type(op) is Cast and op.dtype == inputs[0].spec.dtype and not inputs[0].spec.is_sparse:
            return [inputs[0]]
        if not op.is_view and not hasattr(op, "regions"):
            return None
        source, shapes = inputs[0], [value.shape for value in task.outputs]
        if source.spec.stype != task.outputs[0].spec.stype:
            return None
        if op.is_view and source.spec.shape == shapes[0]:
            return [source]
        if op.is_view and source.spec.is_plain:
            return [source.seen_as(task.outputs[0].spec)]
        whole = source.spec.region()
        may_stride = (
            self.saves_moves and task.library is None and source.buffer not in self.changing
        )
        if not may_stride or whole is None or source.spec.dtype != FLOAT32:
            return None
        if any(0 in shape for shape in (whole.shape, *shapes)):
            return None
        selected = (
            op.regions(whole, *(x.shape for x in task.inputs[1:]))
            if hasattr(op, "regions")
            else [whole]
        )
        regions = [
            found for region, shape in zip(selected, shapes) if (found := region.reshaped(shape))
        ]
        return list(map(source.part, regions)) if len(regions) == len(shapes) else None

    def _destination(
        self, task: Task, value: Value, inputs: Sequence[Tensor]
    ) -> tuple[Value, Destination]:
        """Where an output goes, and the value that is there afterwards."""
        if task.store is not None:
            return value, self._port(task.store)
        if not self.reads[value]:
            return value, Destination(OpReq.kNullOp, value.spec)
        reader = self.reader[value]
        if self.reads[value] == 1 and reader.is_backward == task.is_backward:
            if reader.store is not None and reader.store not in self.late:
                self.absorbed.update(reader.outputs)
                return reader.outputs[0], self._port(reader.store)
            total = self.tensors.get(reader.inputs[0]) if reader.merges else None
            if total is not None and _can_hold(total, reader) and self._is_dead(total.buffer, 1):
                self.absorbed.update(reader.outputs)
                self.unread[total.buffer] -= 1
                return reader.outputs[0], Destination(OpReq.kAddTo, value.spec, total)
        is_image = isinstance(task.op, Convolution | FusedConvolution) or any(
            len(x.spec.shape) == len(value.shape) and not x.spec.packed().is_plain for x in inputs
        )
        window = self.joins.window(value, task.is_backward, is_image)
        offer = None if window is None or any(map(window.overlaps, inputs)) else window
        return value, Destination(OpReq.kWriteTo, value.spec, offer=offer)

    def _port(self, port: Port) -> Destination:
        """The first contribution meets the user's request, and the others add to it."""
        req, self.requests[port] = self.requests[port], OpReq.kAddTo
        return Destination(req, self.ports[port].spec, self.ports[port])

    def _is_dead(self, buffer: Buffer, reads_now: int) -> bool:
        """Whether a buffer may be overwritten by the task that makes these last reads of it."""
        return not buffer.is_slot and buffer not in self.kept and self.unread[buffer] == reads_now


def _can_hold(total: Tensor, merge: Task) -> bool:
    """Whether a partial sum can become the whole, which a dense term makes dense."""
    return bool(total.spec.tag or total.spec.same_bytes(merge.outputs[0].spec))
