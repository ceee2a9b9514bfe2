"""`mx.test_utils`: comparing arrays, making random ones, and checking a symbol's numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.context import Context, check_context, current_context
from addback.core.errors import MXNetError
from addback.core.missing import explain_missing
from addback.core.types import Array, Shape
from addback.executor.executor import Executor
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array

__all__ = [
    "almost_equal",
    "assert_allclose",
    "assert_almost_equal",
    "assert_exception",
    "check_numeric_gradient",
    "check_symbolic_backward",
    "check_symbolic_forward",
    "default_context",
    "default_dtype",
    "list_gpus",
    "rand_ndarray",
    "rand_shape_2d",
    "rand_shape_3d",
    "rand_shape_nd",
    "random_arrays",
    "same",
    "set_default_context",
    "simple_forward",
]

# MXNet's defaults, by dtype. Integers must be equal.
_RTOL = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-5}
_ATOL = {"float16": 1e-1, "float32": 1e-3, "float64": 1e-20}
_STEP = {"float16": 2**-6, "float32": 2**-9, "float64": 2**-14}

default_context = current_context


def set_default_context(ctx: Context) -> None:
    """Check `ctx`. Nothing else changes, because every context is the CPU."""
    check_context(ctx)


def default_dtype() -> type:
    return np.float32


def list_gpus() -> range:
    """The indices of the GPUs that addback can use: none."""
    return range(0)


def same(a: Any, b: Any) -> bool:
    """Whether two arrays have equal shapes and elements."""
    return np.array_equal(_host(a), _host(b))


def almost_equal(
    a: Any,
    b: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Whether `assert_almost_equal` passes."""
    try:
        assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan, use_broadcast=use_broadcast)
    except AssertionError:
        return False
    return True


def assert_almost_equal(
    a: Any,
    b: Any,
    rtol: float | None = None,
    atol: float | None = None,
    names: tuple[str, str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> None:
    """Assert `|a - b| <= atol + rtol * |b|`. The defaults suit the less precise dtype."""
    a, b = _host(a), _host(b)
    rtol, atol = (
        max(defaults.get(x.dtype.name, 0) for x in (a, b)) if given is None else given
        for given, defaults in ((rtol, _RTOL), (atol, _ATOL))
    )
    if a.shape != b.shape:
        pairs = zip(a.shape[::-1], b.shape[::-1])
        if not use_broadcast or any(m != n and 1 not in (m, n) for m, n in pairs):
            raise AssertionError(f"{names[0]} has shape {a.shape}, {names[1]} has {b.shape}")
        a, b = np.broadcast_arrays(a, b)
    np.testing.assert_allclose(a, b, rtol, atol, equal_nan, f"{names[0]} differs from {names[1]}")


def assert_allclose(
    a: Any, b: Any, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True
) -> None:
    """`assert_almost_equal` with NumPy's defaults."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def assert_exception(
    f: Callable[..., Any], exception_type: type[BaseException], *args: Any, **kwargs: Any
) -> None:
    """Assert that `f(*args, **kwargs)` raises that exception."""
    np.testing.assert_raises(exception_type, f, *args, **kwargs)


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> Shape:
    return _random_shape((dim0, dim1), allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> Shape:
    return _random_shape((dim0, dim1, dim2), allow_zero_size)


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> Shape:
    return _random_shape((dim,) * num_dim, allow_zero_size)


def rand_ndarray(
    shape: Shape, stype: str = "default", *, dtype: Any = None, ctx: Context | None = None
) -> NDArray:
    """An array drawn evenly from [-1, 1) by NumPy's global generator."""
    return array(np.random.uniform(-1, 1, shape), ctx, dtype)


def random_arrays(*shapes: Shape) -> Any:
    """A normally distributed NumPy array of float32, or a list if there are several shapes."""
    arrays = [np.asarray(np.random.standard_normal(shape), np.float32) for shape in shapes]
    return arrays[0] if len(arrays) == 1 else arrays


def simple_forward(
    sym: Symbol, ctx: Context | None = None, is_train: bool = False, **inputs: Any
) -> Any:
    """The output for these inputs as a NumPy array, or a list if there are several."""
    outputs = [y.asnumpy() for y in _bind(sym, ctx, inputs, None, np.float32).forward(is_train)]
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
    outputs = _bind(sym, ctx, location, aux_states, dtype).forward()
    names = sym.list_outputs()
    for name, value in _by_name(expected, names).items():
        found = outputs[names.index(name)]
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
    *,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> dict[str, Array]:
    """Assert the gradients, which start as random numbers, and return them by name."""
    names = sym.list_arguments()
    reqs = _by_name([grad_req] * len(names) if isinstance(grad_req, str) else grad_req, names)
    executor = _bind(sym, ctx, location, aux_states, dtype, reqs)
    before = {name: executor.grad_dict[name].asnumpy() for name in names}
    executor.forward(is_train=True)
    heads = _by_name({} if out_grads is None else out_grads, sym.list_outputs())
    executor.backward({name: _host(value) for name, value in heads.items()})
    grads = {name: executor.grad_dict[name].asnumpy() for name in names}
    for name, value in _by_name(expected, names).items():
        req = reqs.get(name, "null")
        found = grads[name] - before[name] if req == "add" else grads[name]
        wanted = before[name] if req == "null" else value
        labels = f"the gradient of {name}", "what is expected"
        assert_almost_equal(found, wanted, rtol, atol, labels, equal_nan)
    return grads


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
    *,
    dtype: Any = np.float32,
) -> None:
    """Assert that backward matches central differences of a random projection of the outputs."""
    nodes = sym.list_arguments() if grad_nodes is None else grad_nodes
    reqs = nodes if isinstance(nodes, Mapping) else dict.fromkeys(nodes, "write")
    executor = _bind(sym, ctx, location, aux_states, dtype, reqs)
    states = {name: state.copy() for name, state in executor.aux_dict.items()}
    weights = [np.random.uniform(0.1, 1.1, y.shape).astype(y.dtype) for y in executor.outputs]

    def projected(name: str, value: Array) -> float:
        executor.copy_params_from({name: value}, states)
        outputs = executor.forward(use_forward_train)
        return sum(np.sum(y.asnumpy().astype(float) * w) for y, w in zip(outputs, weights))

    for name in (name for name, req in reqs.items() if req != "null"):
        point = executor.arg_dict[name].asnumpy()
        if point.dtype.kind != "f":
            continue
        step, numeric = numeric_eps or _STEP[point.dtype.name], np.empty_like(point)
        for index in np.ndindex(point.shape):
            low, high = point.copy(), point.copy()
            low[index] -= step / 2
            high[index] += step / 2
            rise = projected(name, high) - projected(name, low)
            numeric[index] = rise / (float(high[index]) - float(low[index]))
        projected(name, point)
        if reqs[name] == "add":
            executor.grad_dict[name][...] = 0
        executor.backward(weights)
        labels = f"the numeric gradient of {name}", "that of backward"
        assert_almost_equal(numeric, executor.grad_dict[name], rtol, atol, labels)


def _host(value: Any) -> Array:
    return value.asnumpy() if isinstance(value, NDArray) else np.asarray(value)


def _random_shape(limits: Shape, allow_zero_size: bool) -> Shape:
    return tuple(np.random.randint(0 if allow_zero_size else 1, most + 1) for most in limits)


def _by_name(values: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(values, Mapping):
        if unknown := [name for name in values if name not in names]:
            raise MXNetError(f"{unknown[0]!r} is none of {', '.join(names)}")
        return dict(values)
    if len(values) > len(names):
        raise MXNetError(f"got {len(values)} values for {', '.join(names)}")
    return dict(zip(names, values))


def _bind(
    sym: Symbol, ctx: Any, location: Any, aux_states: Any, dtype: Any, grad_req: Any = "null"
) -> Executor:
    """An executor on copies of the values. NDArrays, and all for "asnumpy", keep their dtypes."""

    def copies(values: Any, names: Sequence[str]) -> dict[str, NDArray]:
        keeps_all = isinstance(dtype, str) and dtype == "asnumpy"
        return {
            name: array(x, dtype=x.dtype if keeps_all or isinstance(x, NDArray) else dtype)
            for name, x in _by_name({} if values is None else values, names).items()
        }

    args = copies(location, sym.list_arguments())
    grads = {name: rand_ndarray(x.shape, dtype=x.dtype) for name, x in args.items()}
    return sym.bind(ctx, args, grads, grad_req, copies(aux_states, sym.list_auxiliary_states()))


explain_missing(globals())
