"""Checking a symbol against expected values, and against other symbols or dtypes."""

from __future__ import annotations

import json
import time
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadValue
from addback.executor.executor import Executor
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array
from addback.test_utils.binding import bind_copies, by_name
from addback.test_utils.comparisons import assert_almost_equal


def simple_forward(
    sym: Symbol, ctx: Context | None = None, is_train: bool = False, **inputs: Any
) -> Any:
    """The output for these inputs as a NumPy array, or a list if there are several."""
    executor = bind_copies(sym, ctx, inputs, None, np.float32)
    outputs = [y.asnumpy() for y in executor.forward(is_train)]
    return outputs[0] if len(outputs) == 1 else outputs


def check_symbolic_forward(
    sym: Symbol,
    location: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    ctx: Context | None = None,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> list[NDArray]:
    """Assert the outputs of inference, and return them. Arrays come as lists, or dicts by name."""
    outputs = bind_copies(sym, ctx, location, aux_states, dtype).forward()
    names = sym.list_outputs()
    wanted = [expected[name] for name in names] if isinstance(expected, Mapping) else expected
    for name, found, value in zip(names, outputs, wanted):
        assert_almost_equal(found, value, rtol, atol, (name, "what is expected"), equal_nan)
    return outputs


def check_symbolic_backward(
    sym: Symbol,
    location: Any,
    out_grads: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    grad_req: Any = "write",
    ctx: Context | None = None,
    grad_stypes: Any = None,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> dict[str, NDArray]:
    """Assert the gradients, which start as random numbers, and return them by name."""
    names = sym.list_arguments()
    reqs = by_name(grad_req, names)
    executor = bind_copies(sym, ctx, location, aux_states, dtype, reqs, grad_stypes)
    grads = {name: executor.grad_dict[name] for name in names}
    before = {name: grad.asnumpy() for name, grad in grads.items()}
    outputs = executor.forward(is_train=True)
    if isinstance(out_grads, Mapping):
        out_grads = [out_grads[name] for name in sym.list_outputs()]
    heads = zip([] if out_grads is None else out_grads, outputs)
    executor.backward([array(head, ctx, y.dtype) for head, y in heads] or None)
    given = expected if isinstance(expected, Mapping) else list(expected)[: len(names)]
    for name, value in by_name(given, names).items():
        req, found = reqs.get(name, "null"), grads[name].asnumpy()
        found = found - before[name] if req == "add" else found
        wanted = before[name] if req == "null" else value
        labels = f"the gradient of {name}", "what is expected"
        assert_almost_equal(found, wanted, rtol, atol, labels, equal_nan)
    return grads


def check_consistency(
    sym: Symbol | Sequence[Symbol],
    ctx_list: Sequence[Mapping[str, Any]],
    scale: float = 1.0,
    grad_req: Any = "write",
    arg_params: Mapping[str, Any] | None = None,
    aux_params: Mapping[str, Any] | None = None,
    rtol: Any = None,
    atol: Any = None,
    raise_on_err: bool = True,
    ground_truth: Mapping[str, Any] | None = None,
    equal_nan: bool = False,
    use_uniform: bool = False,
    rand_type: Any = np.float64,
) -> Mapping[str, Any]:
    """Assert that several bindings agree with `ground_truth`, or else with the most precise one.

    Each item of `ctx_list` holds the arguments of `simple_bind`. Returns the reference by name.
    """
    symbols = [sym] * len(ctx_list) if isinstance(sym, Symbol) else sym
    if len(symbols) != len(ctx_list) or len(ctx_list) < 2:
        raise BadValue("expected two bindings or more, and one symbol or as many as bindings")
    executors = [s.simple_bind(grad_req=grad_req, **kw) for s, kw in zip(symbols, ctx_list)]

    def drawn(like: NDArray) -> Any:
        if use_uniform:
            return np.random.uniform(-0.92 * scale, 0.92 * scale, like.shape).astype(rand_type)
        return np.random.normal(0, scale, like.shape).astype(rand_type)

    values = {name: drawn(x) for name, x in executors[0].arg_dict.items()}
    values |= {**(arg_params or {}), **(aux_params or {})}
    # Every dtype holds these exactly, so all bindings get the same head gradients.
    heads = [np.random.normal(size=y.shape).astype(np.float16) for y in executors[0].outputs]
    results = [
        _results(executor, symbols[0].list_outputs(), values, None if grad_req == "null" else heads)
        for executor in executors
    ]
    precisions = [np.dtype(executor.outputs[0].dtype).itemsize for executor in executors]
    truth = results[np.argmax(precisions)] if ground_truth is None else ground_truth
    for number, result in enumerate(results):
        for name in (name for name in result if name in truth):
            labels = f"{name} of binding {number}", "the reference"
            try:
                assert_almost_equal(result[name], truth[name], rtol, atol, labels, equal_nan)
            except AssertionError:
                if raise_on_err:
                    raise
                traceback.print_exc()
    return truth


def check_speed(
    sym: Symbol,
    location: Mapping[str, Any] | None = None,
    ctx: Context | None = None,
    N: int = 20,
    grad_req: Any = None,
    typ: str = "whole",
    **kwargs: Any,
) -> float:
    """The mean seconds of a "forward" or "whole" pass, on `location` or on shapes in `kwargs`."""
    if typ not in ("whole", "forward"):
        raise BadValue(f"typ is {typ!r}, expected 'whole' or 'forward'")
    shapes = {name: x.shape for name, x in (location or {}).items()}
    executor = sym.simple_bind(ctx, grad_req or "write", **kwargs, **shapes)
    for name, x in executor.arg_dict.items():
        x[:] = location[name] if location and name in location else np.random.normal(size=x.shape)

    def seconds() -> float:
        start = time.perf_counter()
        outputs = executor.forward(is_train=typ == "whole")
        if typ == "whole":
            executor.backward(outputs)
        return time.perf_counter() - start

    seconds()  # compiles
    return sum(seconds() for _ in range(N)) / N


def same_symbol_structure(sym1: Symbol, sym2: Symbol) -> bool:
    """Whether two graphs have the same operators in the same order."""
    first, second = ([n["op"] for n in json.loads(s.tojson())["nodes"]] for s in (sym1, sym2))
    return first == second


def _results(
    executor: Executor, names: Sequence[str], values: Mapping[str, Any], heads: Any
) -> dict[str, Any]:
    """The outputs of inference, and with `heads` those of training and the gradients."""
    for name, x in {**executor.arg_dict, **executor.aux_dict}.items():
        if name in values:
            x[:] = values[name]
    found = {name: y.asnumpy() for name, y in zip(names, executor.forward())}
    if heads is not None:
        outputs = executor.forward(is_train=True)
        executor.backward([array(head, dtype=y.dtype) for head, y in zip(heads, outputs)])
        found |= {f"{name} in training": y.asnumpy() for name, y in zip(names, outputs)}
        found |= {name: g.asnumpy() for name, g in executor.grad_dict.items() if g is not None}
    return found
