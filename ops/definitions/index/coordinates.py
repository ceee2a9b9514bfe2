"""Reading and writing at coordinates, which an index array lists along its first axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import MAX_ELEMENTS, Array, Shape, check_shape
from addback.ops.definitions.index.indexing import IndexAssign
from addback.ops.definitions.shared.positions import as_indices, positions, sum_rows
from addback.ops.operator import Op
from addback.ops.registry import register

Shapes = tuple[Shape, ...]


def _gathered_shape(data: Shape, indices: Shape) -> Shape:
    if len(indices) < 2 or not 1 <= indices[0] <= len(data):
        raise MXNetError(
            f"indices has shape {indices}, expected at least 2 axes, "
            f"the first of which lists 1 to {len(data)} coordinates in shape {data}"
        )
    return indices[1:] + data[indices[0] :]


def _flat_positions(coordinates: Array, shape: Shape, mode: str) -> Any:
    """Where the points lie in the flattened leading axes of `shape`."""
    flat: Any = 0
    for along_axis, size in zip(coordinates, shape):
        flat = flat * size + positions(np.asarray(along_axis), size, mode)
    return flat


def _as_rows(array: Array, leading: int) -> Array:
    return array.reshape((math.prod(array.shape[:leading]), *array.shape[leading:]))


@register("gather_nd")
class GatherND(Op):
    """y[j..., k...] = data[indices[0, j...], ..., indices[M - 1, j...], k...].

    Negative indices count from the end.
    """

    inputs = ("data", "indices")
    own_dtype = no_gradient = ("indices",)

    def infer_shape(self, data: Shape, indices: Shape) -> Shape:
        return _gathered_shape(data, indices)

    def reference(self, data: Array, indices: Array) -> Any:
        return _as_rows(data, len(indices)).take(_flat_positions(indices, data.shape, "signed"), 0)

    def backward(self, grad: Array, indices: Array, shapes: Shapes) -> Any:
        index = _flat_positions(indices, shapes[0], "signed").reshape(-1)
        count = math.prod(shapes[0][: len(indices)])
        return sum_rows(_as_rows(grad, indices.ndim - 1), index, count)


@register("scatter_nd")
class ScatterND(Op):
    """Zeros of `shape`, with y[indices[0, j...], ..., indices[M - 1, j...]] = data[j...].

    Negative indices count from the end. Of several writes to one element, the last one stays.
    """

    inputs = ("data", "indices")
    own_dtype = no_gradient = ("indices",)

    shape: tuple[int, ...]

    def infer_shape(self, data: Shape, indices: Shape) -> Shape:
        expected = _gathered_shape(self.shape, indices)
        if data != expected:
            raise MXNetError(f"data has shape {data}, expected {expected} for indices {indices}")
        return self.shape

    def reference(self, data: Array, indices: Array) -> Any:
        result = _as_rows(np.zeros(self.shape, data.dtype), len(indices))
        result[_flat_positions(indices, self.shape, "signed")] = data
        return result

    def backward(self, grad: Array, data: Array, indices: Array) -> Any:
        index = _flat_positions(indices, self.shape, "signed")
        return _assignment_gradients(_as_rows(grad, len(indices)), data, index)[1]


def _assignment_gradients(grad: Array, rows: Array, index: Array) -> Any:
    """The gradients of x and `rows` in x[index] = rows."""
    return IndexAssign(num_args=3, key_text="@").backward(grad, [grad, rows, index])


@register("_contrib_index_copy")
class IndexCopy(Op):
    """A copy of `old_tensor` with y[index_vector[i]] = new_tensor[i].

    Of several writes to one row, the last one stays.
    """

    inputs = ("old_tensor", "index_vector", "new_tensor")
    own_dtype = no_gradient = ("index_vector",)

    def infer_shape(self, old: Shape, index: Shape, new: Shape) -> Shape:
        if not old or len(index) != 1 or new != index + old[1:]:
            raise MXNetError(f"cannot copy shape {new} into {old} by indices of shape {index}")
        return old

    def reference(self, old_tensor: Array, index_vector: Array, new_tensor: Array) -> Any:
        result = old_tensor.copy()
        result[positions(index_vector, len(result), "raise")] = new_tensor
        return result

    def backward(self, grad: Array, index_vector: Array, new_tensor: Array) -> Any:
        return _assignment_gradients(grad, new_tensor, index_vector)


class _Raveling(Op):
    differentiable = False
    keeps_float16 = True

    shape: tuple[int, ...]

    def validate(self) -> None:
        if not self.shape or min(self.sizes()) < 1:
            raise MXNetError(f"shape is {self.shape}, expected positive sizes, or -1 for the first")
        check_shape(self.sizes())

    def sizes(self) -> Shape:
        first, *rest = self.shape
        return (MAX_ELEMENTS // max(math.prod(rest), 1) if first == -1 else first, *rest)


@register("_ravel_multi_index", "ravel_multi_index")
class RavelMultiIndex(_Raveling):
    """The flat index in `shape` of each point x[:, j...]. The first size may be -1."""

    def infer_shape(self, data: Shape) -> Shape:
        if data[:1] != (len(self.shape),):
            raise MXNetError(
                f"data has shape {data}, expected {len(self.shape)} rows of coordinates"
            )
        return data[1:]

    def reference(self, data: Array) -> Any:
        return as_indices(np.asarray(_flat_positions(data, self.sizes(), "raise")), data.dtype)


@register("_unravel_index", "unravel_index")
class UnravelIndex(_Raveling):
    """y[:, j...] = the coordinates in `shape` of flat index x[j...]. The first size may be -1."""

    def infer_shape(self, data: Shape) -> Shape:
        return (len(self.shape), *data)

    def reference(self, data: Array) -> Any:
        flat = positions(data.reshape(-1), math.prod(self.sizes()), "raise")
        return as_indices(np.stack(np.unravel_index(flat, self.sizes())), data.dtype)
