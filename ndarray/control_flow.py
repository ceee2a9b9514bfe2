"""`foreach`, `while_loop` and `cond` of `mx.nd.contrib`: Python's own, which autograd records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.errors import BadAssumption, BadValue, MXNetError
from addback.core.nesting import Form, flatten, regroup
from addback.ndarray import views
from addback.ndarray.array import NDArray
from addback.ndarray.creation import zeros
from addback.ndarray.invoke import call

_GROUP = 64


def foreach(body: Any, data: Any, init_states: Any, name: Any = None) -> Any:
    """Call `outputs, states = body(row, states)` for each row of `data`, from `init_states` on.

    Each of the four is an array or a nested list of them. Returns the outputs of all steps,
    stacked along a new first axis, and the last states.
    """
    sequences, data_form = present(data, NDArray, "data")
    present(init_states, NDArray, "init_states")
    lengths = {len(x) for x in sequences}
    if len(lengths) != 1 or 0 in lengths:
        raise BadValue(f"foreach: data has the lengths {sorted(lengths)}, expected one above 0")
    steps, states = [], init_states
    for position in range(lengths.pop()):
        outputs, states = body(regroup([x[position] for x in sequences], data_form), states)
        steps.append(present(outputs, NDArray, "the body's outputs"))
    return _stacked(steps, len(steps)), states


def while_loop(
    cond: Any, func: Any, loop_vars: Any, max_iterations: Any = None, name: Any = None
) -> Any:
    """Call `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` holds.

    It stops after `max_iterations`. Returns the outputs of all steps, stacked along a new first
    axis of that size and with zeros for the steps that did not run, and the last variables.
    """
    limit = iteration_limit(max_iterations)
    steps: list[tuple[list[NDArray], Form]] = []
    variables, form = present(loop_vars, NDArray, "loop_vars")
    if not variables:
        raise BadValue("while_loop: loop_vars is empty")
    while len(steps) < limit and is_true(cond(*as_arguments(variables, form))):
        outputs, new = func(*as_arguments(variables, form))
        steps.append(present(outputs, NDArray, "the outputs of func"))
        count = len(variables)
        variables, form = present(new, NDArray, "the variables of func")
        if len(variables) != count:
            raise BadValue(f"while_loop: func gave {len(variables)} variables, expected {count}")
    return _stacked(steps, limit) if steps else [], regroup(variables, form)


def cond(pred: Any, then_func: Any, else_func: Any, name: Any = None) -> Any:
    """`then_func()` if the only element of `pred` is not zero, and else `else_func()`."""
    return then_func() if is_true(pred) else else_func()


def present(nested: Any, kind: type, what: str) -> tuple[list[Any], Form]:
    """As `flatten`, where None stands for no items, and may not be one."""
    items, form = flatten([] if nested is None else nested, kind, what)
    if any(item is None for item in items):
        raise BadAssumption(f"{what} must not hold None")
    return items, form


def as_arguments(variables: Sequence[Any], form: Form) -> list[Any]:
    grouped = regroup(variables, form)
    return grouped if isinstance(grouped, list) else [grouped]


def iteration_limit(given: Any) -> int:
    limit = given.asscalar() if isinstance(given, NDArray) else given
    if limit is None or not limit >= 0:
        raise BadValue(f"while_loop: max_iterations is {given!r}, expected a number of steps")
    return int(limit)


def is_true(condition: Any) -> bool:
    if isinstance(condition, NDArray) and condition.size != 1:
        raise BadValue(f"a condition has shape {condition.shape}, expected one element")
    return bool(condition)


def _stacked(steps: Sequence[tuple[list[NDArray], Form]], length: int) -> Any:
    if any(form != steps[0][1] for _, form in steps):
        raise BadValue("the outputs of a loop are nested differently from step to step")
    columns = zip(*(outputs for outputs, _ in steps))
    return regroup([stack_steps(column, length) for column in columns], steps[0][1])


def stack_steps(rows: Sequence[NDArray], length: int) -> NDArray:
    """Along a new first axis, which zeros fill up to `length`."""
    first = rows[0]
    if stray := next((x for x in rows if (x.shape, x.dtype) != (first.shape, first.dtype)), None):
        raise MXNetError(
            f"a loop's output is {first._spec} in one step and {stray._spec} in another"
        )

    def concat(parts: Sequence[NDArray]) -> NDArray:
        joined: NDArray = call(NDArray, "Concat", *parts, dim=0)
        return joined

    # In groups, since a call is lowered for its number of inputs, which has a limit too.
    parts = [views.reshaped(x, (1, *x.shape)) for x in rows]
    while len(parts) > _GROUP:
        parts = [concat(parts[start : start + _GROUP]) for start in range(0, len(parts), _GROUP)]
    if length > len(rows):
        parts.append(zeros((length - len(rows), *first.shape), first.context, first.dtype))
    return concat(parts)
