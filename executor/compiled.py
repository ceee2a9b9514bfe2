"""Running the passes, and holding the programs that come out of them."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import NamedTuple

from addback.core import _native
from addback.core.arena import plan_arena
from addback.core.program import assemble
from addback.core.requests import OpReq
from addback.core.settings import Settings, changed
from addback.core.spec import Spec
from addback.core.steps import Buffer, Tensor, slots_for
from addback.executor.compiler.graph import Graph, Port
from addback.executor.compiler.passes.band import band
from addback.executor.compiler.passes.differentiate import differentiate
from addback.executor.compiler.passes.freeze import freeze
from addback.executor.compiler.passes.fuse import fuse
from addback.executor.compiler.passes.prune import prune
from addback.executor.compiler.passes.schedule import schedule
from addback.executor.compiler.passes.specialize import in_mode
from addback.executor.plan import Plan
from addback.ndarray.array import NDArray
from addback.ops.lowering.builder import Builder


class Mode(NamedTuple):
    training: bool  # how BatchNorm and Dropout behave
    has_backward: bool


class Bound(NamedTuple):
    """All that `bind` settles."""

    graph: Graph
    arrays: Mapping[Port, NDArray]  # variables, gradients and outputs
    requests: Mapping[Port, OpReq]  # of the gradients that are wanted, and of the outputs
    settings: Settings
    threads: int


class Compiled:
    """The forward and backward programs of one mode."""

    def __init__(self, bound: Bound, mode: Mode) -> None:
        with changed(**bound.settings._asdict()):
            _native.with_threads(bound.threads, lambda: self._compile(bound, mode))

    def _compile(self, bound: Bound, mode: Mode) -> None:
        graph = in_mode(bound.graph, mode.training)
        wanted = {str(port.key) for port in bound.requests if port.kind == "gradient"}
        if mode.has_backward:
            graph = freeze(graph, wanted)
        if bound.settings.fuses and bound.settings.preferred[:1] != ("numpy",):
            graph = fuse(graph, mode.has_backward)
        if mode.has_backward:
            graph = differentiate(graph, wanted)
        graph = prune(graph)

        arrays: list[_native.RawArray] = [*bound.arrays.values()]
        ports = dict(zip(bound.arrays, slots_for(arrays)))
        for tensor, array in zip(ports.values(), arrays):
            if tensor.spec.nbytes == tensor.buffer.nbytes:
                tensor.buffer.array = array
        # Copies of the head gradients that backward reads, so that no user's array overlaps them.
        self.heads: dict[int, NDArray] = {}
        for value, port in graph.sources.items():
            if port.kind == "head":
                spec = Spec(value.shape, value.dtype)
                self.heads[int(port.key)] = NDArray(spec)
                ports[port] = Tensor(Buffer(spec.nbytes, is_slot=True), spec)

        builder = Builder(bound.threads, keeps_derived=not (mode.training or mode.has_backward))
        phases = schedule(builder, graph, ports, bound.requests, bound.settings.preferred)
        if bound.settings.fuses and not mode.has_backward:
            phases = band(phases[0], bound.threads), phases[1]
        self._derived = list(builder.derived.values())
        slots = [*ports.values(), *(tensor for _, tensor in self._derived)]
        self._arrays = [*arrays, *self.heads.values(), *(d.result for d, _ in self._derived)]
        arena = plan_arena(*phases)
        self._programs = [assemble(steps, slots, arena, bound.threads) for steps in phases]
        self.plan = Plan(phases[0], phases[1], arena)

    def run(self, backward: bool, arena: _native.RawArray) -> None:
        # Python handles signals in the main thread only.
        is_main = threading.current_thread() is threading.main_thread()
        self._programs[backward].run([*self._arrays, arena], is_main)

    def time(self, arena: _native.RawArray) -> list[float]:
        """Run forward and backward, and return the seconds of each step."""
        return [t for program in self._programs for t in program.time([*self._arrays, arena])]
