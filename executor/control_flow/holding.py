"""What the operators that hold graphs share: inference through those graphs, and their gradient.

Such an operator is one step of a plan, and calls its graphs as often as it needs. Its backward runs
them again, on the same random numbers, so forward keeps nothing but a seed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Self

import numpy as np

from addback.core import randomness, settings
from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.requests import OpReq
from addback.core.types import Array, DType, Shape
from addback.executor.blueprint import Blueprint
from addback.executor.nodes.composition import numbered_variables, substituted
from addback.executor.nodes.inference import infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import Entry, Node, topological
from addback.executor.stages import graph_call
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import backprop, tape
from addback.ops.gradient import Namespace, gradient_targets
from addback.ops.operator import Op

UNREAD = -1  # in the place of a variable, for an input that the graph does not read


class Held:
    """A graph whose variables are named by their positions. `sources` has the input of each."""

    def __init__(self, heads: Sequence[Entry], sources: Sequence[int], inputs: int) -> None:
        self.blueprint = Blueprint(numbered_variables(heads))
        self.sources = {str(position): source for position, source in enumerate(sources)}
        if {*self.sources} != {*self.blueprint.variables} or not all(
            0 <= i < inputs for i in sources
        ):
            raise MXNetError("the positions of its inputs do not fit the variables of a subgraph")
        self.places = [self.sources[name] for name in self.blueprint.variables]

    def caller(self, constants: Sequence[int]) -> Callable[[Sequence[NDArray]], list[NDArray]]:
        """A function of all the operator's inputs, whose `constants` stay the same arrays."""
        call = graph_call(self.blueprint, [n for n, i in self.sources.items() if i in constants])
        return lambda inputs: call([inputs[place] for place in self.places])

    def dependents(self, trained: Collection[int]) -> set[Node]:
        """The nodes from which a gradient can flow to one of the inputs at `trained`."""
        found: set[Node] = set()
        for node in self.blueprint.nodes:
            if _trained_inputs(node, found) if node.op else self.sources[node.name] in trained:
                found.add(node)
        return found

    def frozen(self, trained: Collection[int]) -> list[Entry]:
        """A copy of the graph in which only those nodes move their statistics."""
        depends, heads = self.dependents(trained), substituted(self.blueprint.heads, {})
        for node, copy in zip(self.blueprint.nodes, topological(heads)):
            copy.op = node.op and node.op.frozen(_trained_inputs(node, depends))
        return heads

    def inferred(self, infer: Callable[..., Any], inputs: list[Any]) -> list[Any]:
        """Fill in what `infer` finds of the inputs, and return what it finds of the outputs."""
        given = {name: inputs[i] for name, i in self.sources.items() if inputs[i] is not None}
        key = infer, tuple(given.items())

        def find() -> tuple[dict[str, Any], list[Any]]:
            nodes = self.blueprint.nodes
            found = {
                e: x
                for e, x in infer(nodes, given, partial=True).items()
                if not isinstance(x, tuple) or is_known(x)
            }
            variables = {node.name: found.get(Entry(node)) for node in nodes if node.op is None}
            return variables, [found.get(head) for head in self.blueprint.heads]

        variables, outputs = self.blueprint.cached(key, find)
        for name, source in self.sources.items():
            inputs[source] = variables[name] if inputs[source] is None else inputs[source]
        return list(outputs)


def _trained_inputs(node: Node, depends: Collection[Node]) -> list[int]:
    assert node.op is not None
    return [i for i in gradient_targets(node.op) if node.inputs[i].node in depends]


class Holding(Op):
    num_args: int  # as MXNet counts them: the graphs, and then the inputs
    num_outputs: int

    inputs = ()
    hidden = ("seed",)
    uses_mode = True
    keeps_float16 = True
    graph_count: ClassVar[int]
    held: ClassVar[tuple[Held, ...]] = ()  # set on the instance, as are these
    at_bind: ClassVar[settings.Settings | None] = None

    # ---- What a definition overrides ----

    def sources(self) -> Sequence[Sequence[int]]:
        """For each graph, the input that each of its variables reads."""
        raise NotImplementedError

    @property
    def carried(self) -> Sequence[int]:
        """The inputs that the last outputs of its last graph replace after each step."""
        return ()

    def propagate(self, infer: Callable[..., Any], inputs: list[Any]) -> list[Any]:
        """As `Held.inferred`, for the whole operator."""
        raise NotImplementedError

    def run(self, inputs: Sequence[NDArray]) -> Sequence[NDArray | None]:
        """The outputs, in this thread's modes. None stands for zeros."""
        raise NotImplementedError

    def run_with_gradients(
        self, inputs: Sequence[NDArray], heads: Sequence[NDArray], wanted: Collection[int]
    ) -> tuple[Sequence[NDArray | None], Sequence[NDArray | None]]:
        """The outputs, and the gradients of the inputs at `wanted`. By default under autograd."""
        for place in wanted:
            # Each step adds its part, so all share one compiled backward.
            inputs[place]._origin = tape.Leaf(NDArray._zeros(inputs[place]._spec), OpReq.kAddTo)
        with tape.modes(recording=True):
            outputs = self.run(inputs)
        pairs = [
            (y, head) for y, head in zip(outputs, heads) if y is not None and tape.origin_of(y)
        ]
        if pairs:
            backprop.backward([y for y, _ in pairs], [x for _, x in pairs], False, self.training)
        return outputs, [x.grad for x in inputs]

    # ---- The graphs ----

    def validate(self) -> None:
        if not self.graph_count <= self.num_args <= 100_000 or self.num_outputs < 1:
            raise MXNetError(f"num_args or num_outputs is out of range in {self!r}")

    def holding(self, subgraphs: Sequence[Sequence[Entry]]) -> Self:
        if len(subgraphs) != self.graph_count:
            raise MXNetError(f"holds {self.graph_count} subgraphs, got {len(subgraphs)}")
        count = len(self.input_names())
        held = tuple(Held(heads, found, count) for heads, found in zip(subgraphs, self.sources()))
        op = self.replace(subgraphs=tuple(subgraphs), held=held)
        op.check_graphs()
        return op

    def check_graphs(self) -> None:
        """Refuse graphs whose numbers of outputs do not fit the attributes."""

    def with_own_state(self) -> Self:
        op = self.holding(self.subgraphs) if self.is_stateful else self
        return op.replace(at_bind=settings.current.settings)

    def frozen(self, trained: Collection[int]) -> Self:
        if not self.states:
            return self
        # A state that is trained after some step counts as trained in all.
        reached, body = {*trained}, self.held[-1]
        handed_on = list(zip(reversed(self.carried), reversed(body.blueprint.heads)))
        for _ in handed_on:
            depends = body.dependents(reached)
            reached |= {place for place, head in handed_on if head.node in depends}
        return self.holding([held.frozen(reached) for held in self.held])

    def _any_operator(self, has: Callable[[Op], Any]) -> bool:
        return any(node.op and has(node.op) for x in self.held for node in x.blueprint.nodes)

    @property
    def is_stateful(self) -> bool:  # type: ignore[override]
        return self._any_operator(lambda op: op.is_stateful)

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self._any_operator(lambda op: op.in_mode(self.training).is_random)

    @cached_property
    def key(self) -> str:
        return f"{self!r}{self.training}{[x.blueprint.key for x in self.held]}"

    def input_names(self) -> tuple[str, ...]:
        return tuple(f"arg{i}" for i in range(self.num_args - self.graph_count))

    def output_names(self) -> tuple[str, ...]:
        return (
            self.outputs
            if self.num_outputs == 1
            else tuple(f"output{i}" for i in range(self.num_outputs))
        )

    @property
    def states(self) -> tuple[str, ...]:
        """The inputs that are auxiliary states inside. Outside they are arguments, as in MXNet."""
        found = {x.places[i] for x in self.held for i in x.blueprint.statistics}
        return tuple(f"arg{i}" for i in sorted(found))

    def updated_names(self) -> tuple[str, ...]:
        return self.states if self.training or self.is_stateful else ()

    # ---- Inference ----

    def _settled(
        self, infer: Callable[..., Any], given: Sequence[Any]
    ) -> tuple[list[Any], list[Any]]:
        if not self.held:
            raise MXNetError(
                "holds no graph; make it with mx.sym.contrib.foreach, while_loop or cond"
            )
        inputs, before = list(given), None
        while before != (before := [x is None for x in inputs]):
            outputs = self.propagate(infer, inputs)
        return inputs, outputs

    def _expected(self, infer: Callable[..., Any], given: Sequence[Any]) -> Mapping[str, Any]:
        inputs = self._settled(infer, given)[0]
        return {name: x for name, x in zip(self.input_names(), inputs) if x is not None}

    def _results(self, infer: Callable[..., Any], given: Sequence[Any], seed: Any) -> list[Any]:
        outputs = self._settled(infer, given)[1]
        if any(x is None for x in outputs):
            raise MXNetError("an output of its body has a shape that its inputs do not decide")
        return [*outputs, seed]

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        return self._expected(infer_shapes, shapes)

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        return self._results(infer_shapes, shapes, (1,))

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        return self._expected(infer_dtypes, dtypes)

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        return self._results(infer_dtypes, dtypes, np.dtype("int64"))

    # ---- Running ----

    @contextmanager
    def running(self, seed: int) -> Iterator[None]:
        """Its own settings, mode and random numbers, without recording."""
        at_bind = (self.at_bind or settings.current.settings)._asdict()
        numbers = randomness.seeded(seed) if self.is_random else nullcontext()
        with settings.changed(**at_bind), tape.modes(False, self.training), numbers:
            yield

    def reference(self, *values: Array) -> list[Any]:
        seed = int(randomness.generator().integers(2**63)) if self.is_random else 0
        inputs = list(map(NDArray._copy_of, values))
        with self.running(seed):
            outputs = self.run(inputs)
        results = [None if y is None else y._elements() for y in outputs]
        return [*results, np.array([seed]), *(inputs[i]._elements() for i in self.updates)]

    def gradient(
        self,
        F: Namespace[Any],
        grads: list[Any],
        inputs: list[Any],
        results: list[Any],
        needed: tuple[bool, ...],
    ) -> Sequence[Any]:
        # A user's code may not repeat itself, which only its outputs can show.
        compared = results[:-1] if self.is_stateful else []
        backward = _Backward(forward=self, needed=needed, compares=bool(compared))
        return F.apply(backward, [results[-1], *grads, *compared, *inputs])


class _Backward(Op):
    forward: Holding
    needed: tuple[bool, ...]
    compares: bool

    keeps_float16 = True

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.forward.name}.backward"

    @property
    def is_stateful(self) -> bool:  # type: ignore[override]
        return self.compares

    @property
    def auxiliary(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.forward.updated_names()

    @cached_property
    def key(self) -> str:
        return f"{self.forward.key}.backward{self.needed}"

    def __repr__(self) -> str:
        return f"{self.forward!r}.backward"

    def input_names(self) -> tuple[str, ...]:
        outputs = self.forward.output_names()
        heads = (f"{name}_gradient" for name in outputs)
        return ("seed", *heads, *outputs * self.compares, *self.forward.input_names())

    def output_names(self) -> tuple[str, ...]:
        return self.forward.input_names()

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return list(shapes[len(shapes) - len(self.needed) :])

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return list(dtypes[len(dtypes) - len(self.needed) :])

    def reference(self, seed: Array, *values: Array) -> list[Any]:
        count = self.forward.num_outputs
        inputs = list(map(NDArray._copy_of, values[len(values) - len(self.needed) :]))
        heads, states = list(map(NDArray._copy_of, values[:count])), self.forward.states
        named = enumerate(zip(self.output_names(), self.needed))
        wanted = {place for place, (name, is_needed) in named if is_needed and name not in states}
        with self.forward.running(int(seed[0])):
            outputs, gradients = self.forward.run_with_gradients(inputs, heads, wanted)
        for again, first in zip(outputs, values[count : 2 * count] if self.compares else ()):
            if again is not None and not np.allclose(again._elements(), first, 1e-3, 1e-5, True):
                raise MXNetError("a custom operator inside gave other results when it ran again")
        return [None if x is None else x._elements() for x in gradients]
