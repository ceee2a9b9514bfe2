"""Writing to the elements that a mask selects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from addback.core.errors import BadIndex, BadValue
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.operator import Op
from addback.ops.registry import register


class _MaskAssign(Op):
    is_literal = True
    no_gradient = ("mask",)

    if TYPE_CHECKING:  # each subclass declares it, as its last attribute
        start_axis: int

    def infer_shape(self, data: Shape, mask: Shape, *value: Shape) -> Shape:
        start = self.start_axis
        if not 0 <= start <= len(data) or data[start : start + len(mask)] != mask:
            raise BadIndex(f"a mask of shape {mask} does not fit {data} at axis {start}")
        return data

    def infer_dtype(self, data: DType, *others: DType) -> DType:
        return data

    def selection(self, mask: Array) -> tuple[Any, ...]:
        return *[slice(None)] * self.start_axis, mask != 0

    def assigned(self, data: Array, mask: Array, value: Any) -> Array:
        result = data.copy()
        try:
            result[self.selection(mask)] = value
        except (TypeError, ValueError, OverflowError) as error:
            raise BadValue(f"the value does not fit what the mask selects: {error}") from None
        return result


@register("_npi_boolean_mask_assign_scalar")
class MaskAssignScalar(_MaskAssign):
    """A copy of data with `value` wherever the mask, whose axes begin at `start_axis`, is set."""

    inputs = ("data", "mask")
    own_dtype = ("mask",)

    value: float
    start_axis: int = 0

    def reference(self, data: Array, mask: Array) -> Any:
        return self.assigned(data, mask, self.value)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        return self.assigned(grad, inputs[1], 0)


@register("_npi_boolean_mask_assign_tensor")
class MaskAssignTensor(_MaskAssign):
    """The same with an array, which broadcasts to what the mask selects."""

    inputs = ("data", "mask", "value")
    own_dtype = ("mask",)

    start_axis: int = 0

    def reference(self, data: Array, mask: Array, value: Array) -> Any:
        return self.assigned(data, mask, value)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        _, mask, value = inputs
        return self.assigned(grad, mask, 0), sum_to_shape(grad[self.selection(mask)], value.shape)
