"""The three operators, with the attributes that MXNet's graph files give them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from addback.core import settings
from addback.core.errors import MXNetError
from addback.executor.control_flow.holding import UNREAD, Holding
from addback.executor.control_flow.scanning import Scan, first_step
from addback.executor.nodes.inference import infer_shapes
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.control_flow import is_true, stack_steps
from addback.ops.registry import register

Infer = Callable[..., Any]


def _carry(inputs: list[Any], places: Sequence[int], new: Sequence[Any]) -> list[Any]:
    """What is known of the values that a loop hands on, which keep their shape and dtype."""
    for number, (place, found) in enumerate(zip(places, new)):
        if inputs[place] is None:
            inputs[place] = found
        elif found is not None and found != inputs[place]:
            raise MXNetError(f"its body turns state {number} from {inputs[place]} into {found}")
    return [inputs[place] for place in places]


def _with_steps(infer: Infer, steps: int | None, each: Sequence[Any]) -> list[Any]:
    """What is known of stacked outputs, from that of one step's."""
    if infer is not infer_shapes:
        return list(each)
    return [None if steps is None or shape is None else (steps, *shape) for shape in each]


def _expect_outputs(op: Holding, *counts: int) -> None:
    found = tuple(len(held.blueprint.heads) for held in op.held)
    if found != counts:
        raise MXNetError(f"its subgraphs have {found} outputs, expected {counts}")


@register("_foreach")
class Foreach(Holding):
    """See `mx.sym.contrib.foreach`. Its inputs are the data, the states, and then the rest."""

    num_out_data: int
    in_state_locs: tuple[int, ...]
    in_data_locs: tuple[int, ...]
    remain_locs: tuple[int, ...]

    graph_count = 1

    @property
    def carried(self) -> range:
        return range(len(self.in_data_locs), len(self.in_data_locs) + len(self.in_state_locs))

    def sources(self) -> Sequence[Sequence[int]]:
        places = (*self.in_data_locs, *self.in_state_locs, *self.remain_locs)
        read = sorted((place, source) for source, place in enumerate(places) if place != UNREAD)
        is_whole = len(places) == len(self.input_names()) and self.in_data_locs
        if not is_whole or [place for place, _ in read] != list(range(len(read))):
            raise MXNetError(f"the positions of the inputs do not add up in {self!r}")
        return [[source for _, source in read]]

    def check_graphs(self) -> None:
        _expect_outputs(self, self.num_outputs)
        if not 0 <= self.num_out_data == self.num_outputs - len(self.carried):
            raise MXNetError(f"the outputs and states do not add up in {self!r}")

    def propagate(self, infer: Infer, inputs: list[Any]) -> list[Any]:
        count, rows, steps = len(self.in_data_locs), list(inputs), None
        if infer is infer_shapes:
            lengths = {shape[:1] for shape in inputs[:count] if shape is not None}
            if len(lengths) > 1 or () in lengths:
                raise MXNetError(f"its data has the shapes {inputs[:count]}, expected one length")
            steps = lengths.pop()[0] if lengths else None
            scalar = () if settings.current.settings.np_shape else (1,)
            rows[:count] = [shape and (shape[1:] or scalar) for shape in inputs[:count]]
        outputs = self.held[0].inferred(infer, rows)
        whole = _with_steps(infer, steps, rows[:count]) + rows[count:]
        inputs[:] = [found if x is None else x for x, found in zip(inputs, whole)]
        states = _carry(inputs, self.carried, outputs[self.num_out_data :])
        return _with_steps(infer, steps, outputs[: self.num_out_data]) + states

    def _can_scan(self, inputs: Sequence[NDArray]) -> bool:
        body = self.held[0]
        if not len(inputs[0]) or body.blueprint.is_sized_by_values or body.blueprint.is_stateful:
            return False
        first = first_step(inputs, self.carried)
        specs = [first[place]._spec for place in body.places]
        return not any(spec.is_sparse for spec in body.blueprint.typed(specs).outputs)

    def run_with_gradients(
        self, inputs: Sequence[NDArray], heads: Sequence[NDArray], wanted: Collection[int]
    ) -> tuple[Sequence[NDArray | None], Sequence[NDArray | None]]:
        if not self._can_scan(inputs):
            return super().run_with_gradients(inputs, heads, wanted)
        # The gradients of earlier steps pass through the states.
        passing = (place for place in self.carried if inputs[place]._spec.dtype.kind == "f")
        scan = Scan(self.held[0], inputs, self.carried, self.training, {*wanted, *passing})
        return scan.forward(), scan.backward(heads)

    def run(self, inputs: Sequence[NDArray]) -> Sequence[NDArray | None]:
        if self._can_scan(inputs):
            return Scan(self.held[0], inputs, self.carried, self.training).forward()
        data, carried = inputs[: self.carried.start], slice(self.carried.start, self.carried.stop)
        body, now, steps = self.held[0].caller(range(carried.stop, len(inputs))), list(inputs), []
        for position in range(len(data[0])):
            now[: len(data)] = [x[position] for x in data]
            results = body(now)
            steps.append(results[: self.num_out_data])
            now[carried] = results[self.num_out_data :]
        stacked = [stack_steps(column, len(steps)) for column in zip(*steps)]
        return [*(stacked if steps else [None] * self.num_out_data), *now[carried]]


@register("_while_loop")
class WhileLoop(Holding):
    """See `mx.sym.contrib.while_loop`. It holds the condition, and then the body."""

    num_out_data: int
    max_iterations: int
    cond_input_locs: tuple[int, ...]
    func_input_locs: tuple[int, ...]
    func_var_locs: tuple[int, ...]  # among the body's variables; ~i for input i if it has none

    graph_count = 2

    @property
    def carried(self) -> list[int]:
        return [self.func_input_locs[i] if i >= 0 else ~i for i in self.func_var_locs]

    def sources(self) -> Sequence[Sequence[int]]:
        return self.cond_input_locs, self.func_input_locs

    def check_graphs(self) -> None:
        _expect_outputs(self, 1, self.num_outputs)
        places = range(-len(self.input_names()), len(self.func_input_locs))
        is_whole = 0 <= self.num_out_data == self.num_outputs - len(self.func_var_locs)
        if (
            not is_whole
            or self.max_iterations < 0
            or any(i not in places for i in self.func_var_locs)
        ):
            raise MXNetError(f"the outputs and variables do not add up in {self!r}")

    def propagate(self, infer: Infer, inputs: list[Any]) -> list[Any]:
        _, outputs = (held.inferred(infer, inputs) for held in self.held)
        states = _carry(inputs, self.carried, outputs[self.num_out_data :])
        return _with_steps(infer, self.max_iterations, outputs[: self.num_out_data]) + states

    def run(self, inputs: Sequence[NDArray]) -> Sequence[NDArray | None]:
        carried, now = self.carried, list(inputs)
        steps: list[list[NDArray]] = []
        constants = [i for i in range(len(inputs)) if i not in carried]
        condition, body = (held.caller(constants) for held in self.held)
        while len(steps) < self.max_iterations and _holds(condition, now):
            results = body(now)
            steps.append(results[: self.num_out_data])
            for place, value in zip(carried, results[self.num_out_data :]):
                now[place] = value
        stacked = [stack_steps(column, self.max_iterations) for column in zip(*steps)]
        return [*(stacked if steps else [None] * self.num_out_data), *(now[i] for i in carried)]


@register("_cond")
class Cond(Holding):
    """See `mx.sym.contrib.cond`. It holds the condition, and then each branch."""

    cond_input_locs: tuple[int, ...]
    then_input_locs: tuple[int, ...]
    else_input_locs: tuple[int, ...]

    graph_count = 3

    def sources(self) -> Sequence[Sequence[int]]:
        return self.cond_input_locs, self.then_input_locs, self.else_input_locs

    def check_graphs(self) -> None:
        _expect_outputs(self, 1, self.num_outputs, self.num_outputs)

    def propagate(self, infer: Infer, inputs: list[Any]) -> list[Any]:
        _, first, second = (held.inferred(infer, inputs) for held in self.held)
        for number, (a, b) in enumerate(zip(first, second)):
            if a is not None and b is not None and a != b:
                raise MXNetError(f"output {number} is {a} in one branch and {b} in the other")
        return [b if a is None else a for a, b in zip(first, second)]

    def run(self, inputs: Sequence[NDArray]) -> Sequence[NDArray | None]:
        branch = self.held[1 if _holds(self.held[0].caller(()), inputs) else 2]
        return branch.caller(())(inputs)


def _holds(
    condition: Callable[[Sequence[NDArray]], list[NDArray]], inputs: Sequence[NDArray]
) -> bool:
    with modes(recording=False):
        return is_true(condition(inputs)[0])
