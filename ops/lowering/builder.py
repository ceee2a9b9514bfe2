"""`Builder` collects the steps of one program."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from addback.core import _native
from addback.core.arena import plan_arena
from addback.core.forking import fork_safe
from addback.core.program import assemble
from addback.core.requests import OpReq
from addback.core.slabs import Slabs
from addback.core.spec import Spec
from addback.core.steps import Action, Buffer, Kind, Step, Tensor

Recipe = Callable[["Builder", Sequence[Tensor], Tensor], None]  # emits sources -> result


class Label(NamedTuple):
    """What the steps that are being emitted say of themselves."""

    node: str = ""
    op: str = ""
    kind: Kind = "kernel"
    library: str = "native"
    reqs: tuple[OpReq, ...] = (OpReq.kWriteTo,)
    reason: str | None = None
    scalars: tuple[float, ...] = ()
    detail: str = ""
    flops: int = 0


class Builder:
    def __init__(self, threads: int, keeps_derived: bool = False) -> None:
        self.threads = threads
        self.keeps_derived = keeps_derived  # pays only where parameters seldom change
        self.steps: list[Step] = []
        self.label = Label()
        self.derived: dict[Hashable, tuple[Derived, Tensor]] = {}
        self.slabs = Slabs()
        self._written: set[Buffer] = set()
        self._made: dict[Hashable, Tensor] = {}
        self._made_from: dict[Buffer, list[Hashable]] = {}

    def temporary(self, spec: Spec) -> Tensor:
        return Tensor(Buffer(spec.nbytes), spec)

    def run(
        self, action: Action, reads: Sequence[Tensor], writes: Sequence[Tensor], **label: Any
    ) -> None:
        """Emit a step. `label` overrides fields of the current label."""
        nbytes = action.scratch_bytes if isinstance(action, _native.Routine) else 0
        fields = self.label._asdict() | label
        scratch = Buffer(nbytes) if nbytes else None
        self.steps.append(
            Step(action=action, reads=tuple(reads), writes=tuple(writes), scratch=scratch, **fields)
        )
        for tensor in writes:
            for buffer in (tensor.buffer, *tensor.buffer.entangled):
                self._written.add(buffer)
                for key in self._made_from.pop(buffer, ()):
                    self._made.pop(key, None)

    def helper(
        self,
        action: Action,
        reads: Sequence[Tensor],
        writes: Sequence[Tensor],
        detail: str,
        kind: Kind = "kernel",
    ) -> None:
        """Emit a native step that serves the current kernel."""
        plain = Label(self.label.node, self.label.op, kind, detail=detail)
        self.run(action, reads, writes, **plain._asdict())

    def once(self, name: Hashable, sources: Sequence[Tensor], spec: Spec, recipe: Recipe) -> Tensor:
        """The result of `recipe`, which is emitted again only after it or a source was written."""
        key = (name, spec.key, *((x.buffer, x.offset, x.spec.key) for x in sources))
        if key not in self._made:
            result = self.temporary(spec)
            recipe(self, sources, result)
            self._made[key] = result
            for tensor in (*sources, result):  # a view of the result may be overwritten in place
                self._made_from.setdefault(tensor.buffer, []).append(key)
        return self._made[key]

    def derive(
        self, name: Hashable, sources: Sequence[Tensor], spec: Spec, recipe: Recipe
    ) -> Tensor:
        """Like `once`, but a result of bound arrays is kept between runs and among executors.

        `name` holds all that the recipe depends on besides the sources and `spec`. Other threads
        may be reading the result, so the recipe writes no value to it but the final one.
        """
        arrays = [
            _native.view(_native.RawArray, x.buffer.array, x.spec, x.offset)
            for x in sources
            if x.buffer.array is not None and x.buffer not in self._written
        ]
        if not self.keeps_derived or len(arrays) < len(sources):
            return self.once(name, sources, spec, recipe)
        key = (name, spec.key, *((_native.address(x), x._spec.key) for x in arrays))
        if key not in self.derived:
            with _DERIVED_LOCK:
                derived = _DERIVED.get(key) or Derived(self, arrays, spec, recipe)
                _DERIVED[key] = derived
            buffer = Buffer(spec.nbytes, is_slot=True)
            buffer.array = derived.result
            self.derived[key] = derived, Tensor(buffer, spec)
            label = Label(self.label.node, self.label.op, "reorder", detail="weights, if changed")
            self.run(derived.refresh, sources, (), **label._asdict())
        return self.derived[key][1]


class Derived:
    """Packed, folded or transformed weights, and the step that keeps them current."""

    def __init__(
        self, parent: Builder, arrays: Sequence[_native.RawArray], spec: Spec, recipe: Recipe
    ) -> None:
        self.result = parent.slabs.allocate(spec)
        specs = [*(array._spec for array in arrays), spec]
        slots = [Tensor(Buffer(s.nbytes, is_slot=True), s) for s in specs]
        builder = Builder(parent.threads)
        builder.label = parent.label
        recipe(builder, slots[:-1], slots[-1])
        program = assemble(builder.steps, slots, plan_arena(builder.steps), builder.threads)
        self.refresh = _native.refresh(program, arrays, self.result)


# An entry holds its sources, so no other array can come to have their addresses.
_DERIVED: WeakValueDictionary[Hashable, Derived] = WeakValueDictionary()
_DERIVED_LOCK = fork_safe(threading.Lock())
