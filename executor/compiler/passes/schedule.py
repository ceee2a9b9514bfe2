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
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from addback.core.errors import blame
from addback.core.requests import OpReq
from addback.core.steps import Buffer, Step, Tensor
from addback.executor.compiler.graph import Graph, Port, Task, Value, count_reads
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
) -> tuple[list[Step], list[Step]]:
    """The steps of forward and of backward. `requests` holds those of the ports stored to."""
    scheduler = _Scheduler(builder, graph, ports, requests, preferred)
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
    ) -> None:
        self.builder, self.ports, self.preferred = builder, ports, preferred
        self.requests = dict(requests)
        self.reads = count_reads(graph.tasks)
        self.reader = {value: task for task in graph.tasks for value in task.reads()}
        self.tensors = {value: ports[port] for value, port in graph.sources.items()}
        self.unread: Counter[Buffer] = Counter()  # reads still to come, of any value in a buffer
        self.kept: set[Buffer] = set()  # forward's buffers, since backward may run twice
        self.absorbed: set[Value] = set()  # the outputs of tasks that their producer carried out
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
        if task.op.is_view and task.store is None:
            results: Sequence[Tensor | None] = [self._view(inputs[0], task.outputs[0])]
            homes: Sequence[Value] = task.outputs
        else:
            placed = [self._destination(task, value) for value in task.outputs]
            homes, destinations = [home for home, _ in placed], [d for _, d in placed]
            for state in (inputs[position] for position in task.op.updates):
                req = OpReq.kWriteInplace if state.buffer.is_slot else OpReq.kNullOp
                destinations.append(Destination(req, state.spec, state))
            expendable = {buffer for buffer in read if self._is_dead(buffer, read.count(buffer))}
            preferred = [task.library, *self.preferred] if task.library else self.preferred
            results = lower(
                self.builder, task.op, task.name, inputs, destinations, preferred, expendable
            )
        self.unread.subtract(read)
        for value, tensor in zip(homes, results):
            if tensor is not None:
                self.tensors[value] = tensor
                self.unread[tensor.buffer] += self.reads[value]

    def _view(self, source: Tensor, output: Value) -> Tensor:
        if source.spec.shape == output.shape:
            return source
        return transformed(self.builder, source, plain(source.spec)).seen_as(output.spec)

    def _destination(self, task: Task, value: Value) -> tuple[Value, Destination]:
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
            if total is not None and self._is_dead(total.buffer, 1):
                self.absorbed.update(reader.outputs)
                self.unread[total.buffer] -= 1
                return reader.outputs[0], Destination(OpReq.kAddTo, value.spec, total)
        return value, Destination(OpReq.kWriteTo, value.spec)

    def _port(self, port: Port) -> Destination:
        """The first contribution meets the user's request, and the others add to it."""
        req, self.requests[port] = self.requests[port], OpReq.kAddTo
        return Destination(req, self.ports[port].spec, self.ports[port])

    def _is_dead(self, buffer: Buffer, reads_now: int) -> bool:
        """Whether a buffer may be overwritten by the task that makes these last reads of it."""
        return not buffer.is_slot and buffer not in self.kept and self.unread[buffer] == reads_now
