"""Checking one optimizer against another."""

from __future__ import annotations

from typing import Any

from addback.ndarray.creation import array
from addback.test_utils.comparisons import compare_ndarray_tuple
from addback.test_utils.dense_samples import random_uniform_arrays
from addback.test_utils.sparse_samples import rand_ndarray


def compare_optimizer(
    opt1: Any,
    opt2: Any,
    shape: Any,
    dtype: Any,
    w_stype: str = "default",
    g_stype: str = "default",
    rtol: float = 1e-4,
    atol: float = 1e-5,
    compare_states: bool = True,
    ntensors: int = 1,
) -> None:
    """Assert that one update by `opt2` matches that by `opt1`, which gets dense copies.

    With a list of shapes, or `ntensors` above 1, `opt2` updates all weights in one call.
    """

    def drawn(size: Any, stype: str, density: float | None) -> Any:
        if stype == "default":
            return array(random_uniform_arrays(size)[0], dtype=dtype)
        return rand_ndarray(size, stype, density, dtype)

    shapes = shape if isinstance(shape, list) else [shape] * ntensors
    weights = [drawn(size, w_stype, 1) for size in shapes]
    grads = [drawn(size, g_stype, None) for size in shapes]
    states = [opt2.create_state_multi_precision(i, w) for i, w in enumerate(weights)]
    dense = [weight.tostype("default") for weight in weights]
    dense_states = [opt1.create_state_multi_precision(i, w) for i, w in enumerate(dense)]
    if compare_states:
        compare_ndarray_tuple(dense_states, states)
    for i, grad in enumerate(grads):
        opt1.update_multi_precision(i, dense[i], grad.tostype("default"), dense_states[i])
    if isinstance(shape, list) or ntensors > 1:
        opt2.update_multi_precision(list(range(len(shapes))), weights, grads, states)
    else:
        opt2.update_multi_precision(0, weights[0], grads[0], states[0])
    if compare_states:
        compare_ndarray_tuple(dense_states, states, rtol, atol)
    compare_ndarray_tuple(dense, weights, rtol, atol)
