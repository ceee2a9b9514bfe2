"""What training loops do to batches and gradients."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from addback.core.context import Context
from addback.core.errors import BadAssumption, BadValue
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.creation import array
from addback.ndarray.invoke import call
from addback.ndarray.kinds import in_mode, of_kind


def split_data(
    data: NDArray, num_slice: int, batch_axis: int = 0, even_split: bool = True
) -> list[NDArray]:
    """Cut a batch into parts. Without `even_split`, the first ones may have one sample more."""
    size = data.shape[batch_axis]
    if not 0 < num_slice <= size or (even_split and size % num_slice):
        hint = "; pass even_split=False" if 0 < num_slice <= size else ""
        raise BadValue(f"cannot cut axis {batch_axis} of {data.shape} into {num_slice} parts{hint}")
    each, longer = divmod(size, num_slice)
    edges = accumulate([each + (i < longer) for i in range(num_slice)], initial=0)
    if data.stype == "csr" and batch_axis == 0:  # slice_axis would make the parts dense
        return [data[a:b] for a, b in pairwise(edges)]
    return [
        call(NDArray, "slice_axis", data, axis=batch_axis, begin=a, end=b)
        for a, b in pairwise(edges)
    ]


def split_and_load(
    data: Any, ctx_list: Sequence[Context], batch_axis: int = 0, even_split: bool = True
) -> list[NDArray]:
    """`split_data`, with one part on each context."""
    whole = data if isinstance(data, NDArray) else in_mode(array(data, ctx=ctx_list[0]))
    count = len(ctx_list)
    parts = [whole] if count == 1 else split_data(whole, count, batch_axis, even_split)
    return [part.as_in_context(context) for part, context in zip(parts, ctx_list)]


def clip_global_norm(
    arrays: Sequence[NDArray], max_norm: float, check_isfinite: bool = True
) -> Any:
    """Scale the arrays in place, so that their joint 2-norm is at most `max_norm`.

    Returns the norm that they had: a number, or without `check_isfinite` an array.
    """
    if not len(arrays):
        raise BadAssumption("clip_global_norm needs at least one array")
    with modes(recording=False):
        wide = (x.astype("float32") if x._spec.dtype.itemsize < 4 else x for x in arrays)
        norm = math.hypot(*(float(x.as_nd_ndarray().norm()) for x in wide))
        if check_isfinite and not math.isfinite(norm):
            warnings.warn("nan or inf is detected: the clipped arrays are useless", stacklevel=2)
        scale = max_norm / (norm + 1e-8)
        if scale < 1:
            for x in arrays:
                x *= scale
    total = array([norm], ctx=arrays[0].context)
    return total.asscalar() if check_isfinite else of_kind(total, arrays[0]._is_numpy)
