"""`Builder` collects the steps of one program."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.arena import plan_arena
from addback.core.overlaps import slots_for
from addback.core.program import assemble
from addback.core.requests import OpReq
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


class Derivation(NamedTuple):
    """How to compute packed, folded or transformed weights, apart from the steps that read them."""

    name: Hashable
    sources: Sequence[Tensor]
    result: Tensor  # a slot
    program: _native.Program  # on the sources, the result and an arena
    steps: Sequence[Step]


class _Constant(NamedTuple):
    """A request to derive, whose sources may be the results of earlier ones."""

    number: int
    name: Hashable
    sources: Sequence[Tensor]
    result: Tensor
    recipe: Recipe
    label: Label


class Builder:
    """`constants` are slots that no step writes and that seldom change between runs."""

    def __init__(self, threads: int, constants: Collection[Buffer] = ()) -> None:
        self.threads = threads
        self.constants = constants
        self.steps: list[Step] = []
        self.label = Label()
        self._derived: dict[Hashable, Tensor] = {}
        self._recipes: dict[Buffer, _Constant] = {}
        self._made: dict[Hashable, Tensor] = {}
        self._made_from: dict[Buffer, list[Hashable]] = {}

    def temporary(self, spec: Spec) -> Tensor:
        return Tensor(Buffer(spec.nbytes, is_sparse=spec.is_sparse), spec)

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
        key = name, spec, *sources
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
        """Like `once`, but a result of constants is kept between runs and among functions.

        `name` holds all that the recipe depends on besides the sources and `spec`. Other threads
        may be reading the result, so the recipe writes no value to it but the final one.
        """
        if not self.constants or not all(map(self.is_constant, sources)):
            return self.once(name, sources, spec, recipe)
        key = name, spec, *sources
        if key not in self._derived:
            (result,) = slots_for([spec])
            self._derived[key] = result
            self._recipes[result.buffer] = _Constant(
                len(self._recipes), name, sources, result, recipe, self.label
            )
        return self._derived[key]

    def is_constant(self, tensor: Tensor) -> bool:
        return tensor.buffer in self.constants or tensor.buffer in self._recipes

    def derivations(self) -> list[Derivation]:
        """One for each derived result that a step reads. The results on its way are not kept."""
        read = {tensor.buffer for step in self.steps for tensor in step.reads}
        return [self._derivation(x) for buffer, x in self._recipes.items() if buffer in read]

    def _derivation(self, last: _Constant) -> Derivation:
        found, stack = {last.number: last}, [last]
        while stack:
            for source in stack.pop().sources:
                if (earlier := self._recipes.get(source.buffer)) and earlier.number not in found:
                    found[earlier.number] = earlier
                    stack.append(earlier)
        parts = [found[number] for number in sorted(found)]
        sources = list(
            dict.fromkeys(
                x for part in parts for x in part.sources if x.buffer not in self._recipes
            )
        )
        slots = [*slots_for([x.spec for x in sources]), last.result]
        apart, given = Builder(self.threads), dict(zip(sources, slots))
        buffers = {part.result.buffer: Buffer(part.result.spec.nbytes) for part in parts[:-1]}
        buffers[last.result.buffer] = last.result.buffer
        numbers = {
            buffer: i
            for i, buffer in enumerate([*(x.buffer for x in slots[:-1]), *buffers.values()])
        }
        names = []
        for part in parts:
            inputs = [given.get(x) or x._replace(buffer=buffers[x.buffer]) for x in part.sources]
            apart.label = part.label
            part.recipe(apart, inputs, part.result._replace(buffer=buffers[part.result.buffer]))
            names.append(
                (part.name, part.result.spec, *((numbers[x.buffer], *x[1:]) for x in inputs))
            )
        program = assemble(apart.steps, slots, [plan_arena(apart.steps)], self.threads)
        return Derivation(tuple(names), sources, last.result, program, apart.steps)
