"""Sorting. Equal elements keep their order, and NaN counts as the largest value."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.positions import as_indices
from addback.ops.operator import Op
from addback.ops.registry import register


def _first_in_order(data: Array, k: int, ascending: bool) -> Any:
    """The positions of the first `k` elements in order along the last axis."""
    keys: Any = data
    if data.dtype.kind == "f" and np.isnan(data).any():
        keys = np.unique(data, return_inverse=True)[1].reshape(data.shape)
    if not ascending:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    if k == 1:
        return keys.argmin(-1, keepdims=True)
    if 4 * k >= keys.shape[-1]:
        return keys.argsort(-1, kind="stable")[..., :k]
    # Only the k chosen are sorted. `argpartition` would choose among equal elements at random.
    last = np.partition(keys, k - 1, -1)[..., k - 1 : k]
    chosen = keys <= last
    surplus = np.count_nonzero(chosen, -1, keepdims=True) - k
    if surplus.any():
        tied = keys == last
        chosen &= ~tied | (tied[..., ::-1].cumsum(-1)[..., ::-1] > surplus)
    found = (np.flatnonzero(chosen) % keys.shape[-1]).reshape((*keys.shape[:-1], k))
    order = np.take_along_axis(keys, found, -1).argsort(-1, kind="stable")
    return np.take_along_axis(found, order, -1)


class _Ordering(Op):
    axis: int | None = -1

    def lined_shape(self, data: Shape) -> Shape:
        """The shape in which x is ordered: flat if there is no axis."""
        if self.axis is None:
            return (math.prod(data),)
        normalize_axis(self.axis, data)
        return data

    def lines(self, array: Array) -> Array:
        """`array` with the ordered axis last."""
        return array.reshape(-1) if self.axis is None else np.moveaxis(array, self.axis, -1)

    def restored(self, lines: Array) -> Array:
        return lines if self.axis is None else np.moveaxis(lines, -1, self.axis)

    def order(self, data: Array, ascending: bool, k: int = 0) -> Any:
        lines = self.lines(data)
        return _first_in_order(lines, k if k > 0 else lines.shape[-1], ascending)

    def scattered(self, values: Any, order: Array, data: Array) -> Array:
        """Zeros like `data`, with `values` at the positions in `order`."""
        result = np.zeros(self.lines(data).shape, data.dtype)
        np.put_along_axis(result, order, values, -1)
        return self.restored(result)


@register("sort")
class Sort(_Ordering):
    """x sorted along `axis` (None: the flat array). NaN counts as the largest value."""

    outputs = ("output0",)

    is_ascend: bool = True

    def infer_shape(self, data: Shape) -> Shape:
        return self.lined_shape(data)

    def reference(self, data: Array) -> Any:
        ascending = np.sort(data, self.axis)
        return ascending if self.is_ascend else np.flip(ascending, self.axis)

    def backward(self, grad: Array, data: Array) -> Any:
        return self.scattered(self.lines(grad), self.order(data, self.is_ascend), data)


@register("argsort")
class Argsort(_Ordering):
    """The indices that sort x along `axis` (None: the flat array), as `dtype`.

    Equal elements keep their order, and NaN counts as the largest value.
    """

    differentiable = False

    is_ascend: bool = True
    dtype: DType = FLOAT32

    def infer_shape(self, data: Shape) -> Shape:
        return self.lined_shape(data)

    def infer_dtype(self, data: DType) -> DType:
        return self.dtype

    def reference(self, data: Array) -> Any:
        return as_indices(self.restored(self.order(data, self.is_ascend)), self.dtype)


@register("topk")
class TopK(_Ordering):
    """The `k` largest (`is_ascend`: smallest) elements along `axis` (None: the flat array).

    `ret_typ` asks for their "value", their "indices" as `dtype`, "both", or a "mask" like x with
    ones at their positions. k < 1 means all. Equal elements keep their order, and NaN counts as the
    largest value.
    """

    k: int = 1
    ret_typ: Literal["both", "indices", "mask", "value"] = "indices"
    is_ascend: bool = False
    dtype: DType = FLOAT32

    @property
    def differentiable(self) -> bool:  # type: ignore[override]
        return self.ret_typ in ("both", "value")

    def output_names(self) -> tuple[str, ...]:
        return {"both": ("output0", "output1"), "value": ("output0",)}.get(
            self.ret_typ, self.outputs
        )

    def infer_shape(self, data: Shape) -> Shape:
        shape, axis = list(self.lined_shape(data)), self.axis or 0
        if self.k > shape[axis]:
            raise MXNetError(
                f"k is {self.k}, but axis {self.axis} of {data} has {shape[axis]} elements"
            )
        if self.k > 0:
            shape[axis] = self.k
        return data if self.ret_typ == "mask" else tuple(shape)

    def infer_dtype(self, data: DType) -> list[DType]:
        return {"both": [data, self.dtype], "indices": [self.dtype]}.get(self.ret_typ, [data])

    def reference(self, data: Array) -> Any:
        order = self.order(data, self.is_ascend, self.k)
        if self.ret_typ == "mask":
            return self.scattered(1, order, data)
        results = (
            [] if self.ret_typ == "indices" else [np.take_along_axis(self.lines(data), order, -1)]
        )
        if self.ret_typ != "value":
            results.append(as_indices(order, self.dtype))
        return [self.restored(result) for result in results]

    def backward(self, grad: Array, data: Array) -> Any:
        return self.scattered(self.lines(grad), self.order(data, self.is_ascend, self.k), data)
