"""The passes in their order: from a typed graph and the specs of its arrays to steps."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from addback.core import settings
from addback.core.overlaps import slots_for
from addback.core.requests import OpReq
from addback.core.steps import Buffer, Step, Tensor
from addback.executor.compiler.graph import Graph, Port
from addback.executor.compiler.passes.band import band
from addback.executor.compiler.passes.differentiate import differentiate
from addback.executor.compiler.passes.freeze import freeze
from addback.executor.compiler.passes.fuse import fuse, join_formulas
from addback.executor.compiler.passes.prune import prune
from addback.executor.compiler.passes.schedule import schedule
from addback.executor.compiler.passes.specialize import in_mode
from addback.executor.compiler.uses import parameter_variables
from addback.ops.lowering.builder import Builder, Derivation


class Mode(NamedTuple):
    training: bool  # how BatchNorm and Dropout behave
    has_backward: bool
    freezes: bool | None = None  # see passes/freeze.py. By default, if it has a backward.


class Lowered(NamedTuple):
    forward: Sequence[Step]
    backward: Sequence[Step]
    ports: Mapping[Port, Tensor]  # those given, then the outputs and the heads that are read
    derivations: Sequence[Derivation]


def lower_graph(
    graph: Graph,
    mode: Mode,
    given: Mapping[Port, Tensor],
    requests: Mapping[str, OpReq],
    constants: Collection[str],
    threads: int,
) -> Lowered:
    """`given` has a slot for each variable, and for each gradient in `requests`."""
    preferred, fuses = settings.current.settings.preferred, settings.current.settings.fuses
    graph = in_mode(graph, mode.training)
    if mode.has_backward if mode.freezes is None else mode.freezes:
        graph = freeze(graph, requests)
    is_native = preferred[:1] in ((), ("native",))
    optimizes = fuses and preferred[:1] != ("numpy",)
    if optimizes:
        graph = fuse(graph._replace(tasks=prune(graph).tasks), mode.has_backward, is_native)
    if mode.has_backward:
        graph = differentiate(graph, requests)
    graph = prune(graph)
    if fuses and is_native:
        graph = join_formulas(graph)

    outputs = {t.store: t.outputs[0] for t in graph.tasks if t.store and not t.is_backward}
    apart = outputs | {port: x for x, port in graph.sources.items() if port.kind == "head"}
    ports = {**given, **dict(zip(apart, slots_for([value.spec for value in apart.values()])))}
    stores = dict.fromkeys(outputs, OpReq.kWriteTo)
    stores |= {Port("gradient", name): req for name, req in requests.items()}
    # Where weights change on every step, keeping their packed forms would only cost memory.
    builder = Builder(
        threads, () if mode.training or mode.has_backward else _unchanged(graph, given, constants)
    )
    if all(port.key in constants for port in given):  # the caller has not told which are the data
        constants = parameter_variables(graph)
    parameters = [x for x, port in graph.sources.items() if port.key in constants]
    forward, backward = schedule(
        builder,
        graph,
        ports,
        stores,
        preferred,
        parameters if optimizes else None,
        fuses and is_native,
    )
    if fuses and not mode.has_backward:
        forward = band(forward, threads)
    return Lowered(forward, backward, ports, builder.derivations())


def _unchanged(
    graph: Graph, given: Mapping[Port, Tensor], constants: Collection[str]
) -> set[Buffer]:
    """The buffers that hold nothing but constants, and that no task updates."""
    updated = {graph.sources.get(task.inputs[i]) for task in graph.tasks for i in task.op.updates}
    variables = {port: x.buffer for port, x in given.items() if port.kind == "variable"}
    changing = [b for port, b in variables.items() if port in updated or port.key not in constants]
    return {*variables.values()} - {b for own in changing for b in (own, *own.entangled)}
