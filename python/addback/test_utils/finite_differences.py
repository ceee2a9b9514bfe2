"""Checking gradients against central differences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core import _native
from addback.core.context import Context
from addback.core.types import Array
from addback.executor.executor import Executor
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.creation import array
from addback.test_utils.binding import bind_copies, by_name
from addback.test_utils.comparisons import assert_almost_equal, default_numeric_eps, on_host


def numeric_grad(
    executor: Executor,
    location: Any,
    aux_states: Any = None,
    eps: float = 1e-4,
    use_forward_train: bool = True,
    dtype: Any = np.float32,
) -> dict[str, Array]:
    """The gradient of the sum of the first output at `location`, by name."""
    points = by_name(location, list(executor.arg_dict))
    executor.copy_params_from(points, by_name(aux_states, list(executor.aux_dict)))
    weights = [np.ones(executor.outputs[0].shape)]
    return {
        name: _slopes(executor, name, weights, eps, use_forward_train).astype(dtype)
        for name in points
    }


def check_numeric_gradient(
    sym: Symbol,
    location: Any,
    aux_states: Any = None,
    numeric_eps: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    grad_nodes: Sequence[str] | Mapping[str, str] | None = None,
    use_forward_train: bool = True,
    ctx: Context | None = None,
    grad_stype_dict: Mapping[str, str] | None = None,
    dtype: Any = np.float32,
) -> None:
    """Assert that backward matches central differences of a random projection of the outputs."""
    nodes = sym.list_arguments() if grad_nodes is None else grad_nodes
    reqs = nodes if isinstance(nodes, Mapping) else dict.fromkeys(nodes, "write")
    executor = bind_copies(sym, ctx, location, aux_states, dtype, reqs, grad_stype_dict)
    weights = [np.random.uniform(0.1, 1.1, y.shape).astype(y.dtype) for y in executor.outputs]
    probed = executor
    if any(x.stype != "default" for x in executor.arg_arrays):  # whose every write converts it all
        dense = {name: x.tostype("default") for name, x in executor.arg_dict.items()}
        probed = bind_copies(sym, ctx, dense, aux_states, dtype)
    numeric = {
        name: _slopes(probed, name, weights, numeric_eps, use_forward_train)
        for name, req in reqs.items()
        if req != "null" and np.dtype(executor.arg_dict[name].dtype).kind == "f"
    }
    before = {name: executor.grad_dict[name].asnumpy() for name in numeric}
    executor.forward(use_forward_train)
    executor.backward([array(weight, ctx, weight.dtype) for weight in weights])
    for name, slopes in numeric.items():
        found = executor.grad_dict[name].asnumpy() - (before[name] if reqs[name] == "add" else 0)
        labels = f"the numeric gradient of {name}", "that of backward"
        assert_almost_equal(slopes, found, rtol, atol, labels)


def _slopes(
    executor: Executor, name: str, weights: Sequence[Array], step: float | None, is_train: bool
) -> Array:
    """The slope of the weighted outputs along each element of an argument, which is restored."""
    argument = executor.arg_dict[name]
    kept, point = argument.copy(), on_host(argument)
    states = [(state, state.copy()) for state in executor.aux_dict.values()]
    slopes = np.zeros_like(point)
    if point.dtype.kind != "f":
        return slopes
    step = step or default_numeric_eps()[point.dtype]
    # Close floats have an exact difference, so the outputs' own precision is enough.
    wide = np.result_type(np.float32, *(y.dtype for y in executor.outputs))
    weights = [weight.astype(wide) for weight in weights]
    memory = argument._stored() if argument._spec.is_plain else None  # to write one element only

    def probe(index: int, value: float) -> tuple[float, list[Array]]:
        point.flat[index] = value
        if memory is None:
            argument[...] = point
        else:
            memory[index] = value
            _native.mark_written(argument)
        outputs = [y.asnumpy() for y in executor.forward(is_train)]
        for state, start in states:
            state[...] = start
        return float(point.flat[index]), outputs  # as rounded

    for index, center in enumerate(point.ravel().tolist()):
        (high, above), (low, below) = (
            probe(index, center + step / 2),
            probe(index, center - step / 2),
        )
        point.flat[index] = center
        if memory is not None:
            memory[index] = center
        rises = (np.subtract(a, b, dtype=wide) for a, b in zip(above, below))
        slopes.flat[index] = sum(np.vdot(r, w) for r, w in zip(rises, weights)) / (high - low)
    argument[...] = kept
    return slopes
