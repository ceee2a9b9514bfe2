"""`Function`: a graph, compiled for the specs of its arrays. It owns none of them."""

from __future__ import annotations

import time
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, Self

from addback.core import _native, settings, tracing
from addback.core._native import RawArray
from addback.core.arena import plan_arena, plan_saved
from addback.core.errors import MXNetError, OutOfMemory, culprit, naming
from addback.core.forking import cached_property
from addback.core.overlaps import Overlaps, slots_for
from addback.core.program import assemble
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Step
from addback.core.threads import get_num_threads
from addback.executor.compiler.graph import Graph, Port
from addback.executor.compiler.pipeline import Lowered, Mode, lower_graph
from addback.executor.plan import Plan
from addback.executor.profile import Profile
from addback.executor.workspace import SavedBlock, Workspace
from addback.ndarray.array import NDArray
from addback.ops.lowering.kernel import kernel_count

STEP_BYTES = 2500  # what one step's objects hold in Python and in C++, by measurement


class Conditions(NamedTuple):
    """What lowering takes from the thread and the process."""

    settings: settings.Settings
    threads: int

    @classmethod
    def now(cls) -> Self:
        return cls(settings.current.settings, get_num_threads())


class Signature:
    """All that a function assumes of its callers. It describes arrays, and keeps none of them."""

    def __init__(
        self,
        specs: Sequence[Spec],  # of each variable in the graph's order, then for each of `requests`
        overlaps: Overlaps,  # among those arrays
        requests: Mapping[str, OpReq],
        constants: frozenset[str],  # the variables whose packed forms are worth keeping
        conditions: Conditions,
    ) -> None:
        self.specs, self.overlaps = specs, overlaps
        self.requests, self.constants, self.conditions = requests, constants, conditions
        forms = " ".join([spec.key for spec in self.specs]), self.overlaps
        self.key: Hashable = forms, tuple(requests.items()), constants, conditions, kernel_count()


class Saved(NamedTuple):
    """What one forward left for backward."""

    arguments: Sequence[RawArray]
    block: SavedBlock


class Function:
    """Its calls share nothing, so several forwards may come before any backward.

    Callers pass arrays that fit the signature. Outputs and head gradients have the default layout,
    and share no memory with an argument or a gradient, nor outputs with each other.
    """

    def __init__(self, graph: Graph, signature: Signature, mode: Mode) -> None:
        self.mode, threads = mode, signature.conditions.threads
        variables = list(graph.sources.values())
        gradients = [Port("gradient", name) for name in signature.requests]
        given = dict(zip(variables + gradients, slots_for(signature.specs, signature.overlaps)))

        def lower() -> Lowered:
            return lower_graph(graph, mode, given, signature.requests, signature.constants, threads)

        with settings.changed(**signature.conditions.settings._asdict()):
            self._lowered = forward, backward, ports, derivations = _native.with_threads(
                threads, lower
            )
        outputs, heads = (sorted(p for p in ports if p.kind == kind) for kind in ("output", "head"))
        self.outputs = [ports[port].spec for port in outputs]
        self.heads = {int(port.key): ports[port].spec for port in heads}  # those that are read
        self._arguments = [ports[port] for port in variables]
        read = {tensor.buffer for step in backward for tensor in step.reads}
        self.read_by_backward = {str(port.key) for port in variables if ports[port].buffer in read}
        self._saved = plan_saved(forward, backward)
        self._scratch = [plan_arena(steps, self._saved.offsets) for steps in (forward, backward)]
        self._scratch_bytes = max(arena.nbytes for arena in self._scratch)
        slots = (
            [*(ports[port] for port in outputs), *(each.result for each in derivations)],
            [ports[port] for port in heads + gradients],
        )
        self._forward, self._backward = (
            assemble(steps, self._arguments + own, [self._saved, scratch], threads)
            for steps, own, scratch in zip((forward, backward), slots, self._scratch)
        )

    def forward(
        self,
        arguments: Sequence[RawArray],
        outputs: Sequence[RawArray],
        workspace: Workspace,
        seconds: list[float] | None = None,  # receives the time of each step
    ) -> Saved:
        derivations = self._lowered.derivations
        derived = workspace.packings.results(self, derivations, self._arguments, arguments)
        try:
            block = workspace.saved_block(self._saved.nbytes)
            arrays = [*arguments, *outputs, *derived, block.memory]
            self._run(self._forward, self._lowered.forward, arrays, workspace, seconds)
        except OutOfMemory as error:
            raise naming(self._hungriest(), error) from None
        return Saved(arguments, block)

    def backward(
        self,
        saved: Saved,
        heads: Sequence[RawArray],
        gradients: Sequence[RawArray],
        workspace: Workspace,
        seconds: list[float] | None = None,
    ) -> None:
        """Write or add each gradient under its request. `saved` stays as it is."""
        arrays = [*saved.arguments, *heads, *gradients, saved.block.memory]
        self._run(self._backward, self._lowered.backward, arrays, workspace, seconds)

    def saved_without_forward(
        self, arguments: Sequence[RawArray], workspace: Workspace
    ) -> Saved | None:
        """What backward can go on from if it reads no value of forward's, as that of a copy."""
        if self.read_by_backward or self._saved.offsets:
            return None
        return Saved(arguments, workspace.saved_block(self._saved.nbytes))

    def _run(
        self,
        program: _native.Program,
        steps: Sequence[Step],
        arrays: list[RawArray],
        workspace: Workspace,
        seconds: list[float] | None,
    ) -> None:
        if (listener := tracing.on_step) is None or seconds is not None:
            return workspace.run(program, arrays, self._scratch_bytes, seconds)
        start, seconds = time.perf_counter(), []
        workspace.run(program, arrays, self._scratch_bytes, seconds)
        for step, taken in zip(steps, seconds):
            listener(step.op or step.kind, start, taken, step)
            start += taken

    def saves_like(self, other: Function) -> bool:
        """Whether its backward can go on from the other's forward."""
        return other is self or self._saved_form == other._saved_form

    @cached_property
    def _saved_form(self) -> object:
        offsets = self._saved.offsets
        return frozenset(self.read_by_backward), *(
            (step.node, step.op, x.spec, offsets[x.buffer] + x.offset)
            for step in self._lowered.forward
            for x in step.writes
            if x.buffer in offsets
        )

    def profile(
        self,
        arguments: Sequence[RawArray],
        gradients: Sequence[RawArray],
        workspace: Workspace,
        runs: int,
    ) -> Profile:
        """The median time of each step. Head gradients are all ones."""
        if runs < 1:
            raise MXNetError(f"runs is {runs}, expected at least 1")
        outputs = list(map(RawArray, self.outputs))
        heads = [
            NDArray._zeros(x) if x.is_sparse else NDArray._zeros(x) + 1 for x in self.heads.values()
        ]

        def timed() -> list[float]:
            seconds: list[float] = []
            saved = self.forward(arguments, outputs, workspace, seconds)
            self.backward(saved, heads, gradients, workspace, seconds)
            return seconds

        timed()  # the first run also touches new memory
        return Profile(self.plan().steps, [timed() for _ in range(runs)])

    def _hungriest(self) -> str:
        """The operator with the largest result, which may be the dense form of a sparse input."""
        steps = [*self._lowered.forward, *self._lowered.backward]
        step = max(steps, key=lambda step: sum(x.spec.nbytes for x in step.writes), default=None)
        return culprit(step.op, step.node) if step else "forward"

    def plan(self) -> Plan:
        return Plan(self._lowered, self._saved, self._scratch)

    def nbytes(self) -> int:
        """About how much memory this object holds."""
        forward, backward, ports, derivations = self._lowered
        steps = [*forward, *backward, *(step for each in derivations for step in each.steps)]
        return (len(steps) + len(ports) // 4 + 1) * STEP_BYTES + sum(map(_table_bytes, steps))


def _table_bytes(step: Step) -> int:
    return step.action.table_bytes if isinstance(step.action, _native.Routine) else 0
