"""The functions of `mx.nd` for optimizers that are more than an operator's name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.errors import BadType, BadValue
from addback.ndarray.array import NDArray
from addback.ndarray.creation import full, zeros
from addback.ndarray.invoke import call


def reset_arrays(*data: NDArray, num_arrays: int | None = None, name: str | None = None) -> None:
    """Set each array to 0, in place."""
    if not all(isinstance(x, NDArray) for x in data):
        raise BadType("reset_arrays: each input must be an NDArray")
    if num_arrays not in (None, len(data)):
        raise BadValue(f"reset_arrays: num_arrays is {num_arrays}, but it got {len(data)}")
    for x in data:
        if x.stype == "default":
            x[:] = 0
        else:
            zeros(x.shape, x.context, x.dtype, x.stype).copyto(x)


def _as_array(rescale_grad: NDArray | float) -> NDArray:
    return rescale_grad if isinstance(rescale_grad, NDArray) else full((1,), rescale_grad)


def _in_turn(*lists: list[NDArray]) -> list[NDArray]:
    if len(set(map(len, lists))) > 1:
        raise BadValue(f"the lists have {[len(x) for x in lists]} arrays, expected equal numbers")
    return [array for group in zip(*lists) for array in group]


def adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: Any = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """Adam with decoupled decay. Nothing changes if `rescale_grad` is 0, infinite or NaN."""
    inputs = weight, grad, mean, var, _as_array(rescale_grad)
    settings = lr, beta1, beta2, epsilon, wd, eta, clip_gradient
    return call(NDArray, "_adamw_update", *inputs, *settings, out=out, **kwargs)


def mp_adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    weight32: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: Any = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """`adamw_update` on the float32 master `weight32`."""
    inputs = weight, grad, mean, var, weight32, _as_array(rescale_grad)
    settings = lr, beta1, beta2, epsilon, wd, eta, clip_gradient
    return call(NDArray, "_mp_adamw_update", *inputs, *settings, out=out, **kwargs)


def multi_adamw_update(
    weights: list[NDArray],
    grads: list[NDArray],
    mean: list[NDArray],
    var: list[NDArray],
    rescale_grad: NDArray | float,
    lrs: Any,
    wds: Any,
    etas: Any,
    out: Any = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """`adamw_update` of several weights."""
    inputs = *_in_turn(weights, grads, mean, var), _as_array(rescale_grad)
    kwargs |= {"lrs": lrs, "wds": wds, "etas": etas, "num_weights": size or None}
    return call(NDArray, "_multi_adamw_update", *inputs, out=out, **kwargs)


def multi_mp_adamw_update(
    weights: list[NDArray],
    grads: list[NDArray],
    mean: list[NDArray],
    var: list[NDArray],
    weights32: list[NDArray],
    rescale_grad: NDArray | float,
    lrs: Any,
    wds: Any,
    etas: Any,
    out: Any = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """`mp_adamw_update` of several weights."""
    inputs = *_in_turn(weights, grads, mean, var, weights32), _as_array(rescale_grad)
    kwargs |= {"lrs": lrs, "wds": wds, "etas": etas, "num_weights": size or None}
    return call(NDArray, "_multi_mp_adamw_update", *inputs, out=out, **kwargs)


def multi_lamb_update(
    weights: list[NDArray],
    grads: list[NDArray],
    mean: list[NDArray],
    var: list[NDArray],
    step_count: Any,
    lrs: Any,
    wds: Any,
    out: Any = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """Both phases of LAMB, for several weights."""
    inputs = _in_turn(weights, grads, mean, var)
    kwargs |= {"learning_rates": lrs, "wds": wds, "num_tensors": num_tensors or None}
    return call(NDArray, "_multi_lamb_update", *inputs, step_count=step_count, out=out, **kwargs)


def multi_mp_lamb_update(
    weights: list[NDArray],
    grads: list[NDArray],
    mean: list[NDArray],
    var: list[NDArray],
    weights32: list[NDArray],
    step_count: Any,
    lrs: Any,
    wds: Any,
    out: Any = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """`multi_lamb_update` on the float32 masters `weights32`."""
    inputs = _in_turn(weights, grads, mean, var, weights32)
    kwargs |= {"learning_rates": lrs, "wds": wds, "num_tensors": num_tensors or None}
    return call(NDArray, "_multi_mp_lamb_update", *inputs, step_count=step_count, out=out, **kwargs)


UPDATES: list[Callable[..., Any]] = [
    adamw_update,
    mp_adamw_update,
    multi_adamw_update,
    multi_lamb_update,
    multi_mp_adamw_update,
    multi_mp_lamb_update,
]
