"""Methods that give an array's elements another shape."""

from __future__ import annotations

import math
from typing import Any, Self

from addback.core.errors import BadValue, MXNetError
from addback.core.types import Shape, check_shape
from addback.ndarray.autograd.tape import record, state
from addback.ndarray.handle import Handle
from addback.ndarray.invoke import call
from addback.ops.registry import find


class Shaping(Handle):
    def reshape(self, *sizes: Any, shape: Any = None, reverse: bool = False) -> Self:
        """A view with another shape, given as one tuple or as separate sizes.

        Sizes may be the codes 0, -1, -2, -3 and -4 of `mx.nd.reshape`, which copies.
        """
        if bool(sizes) == (shape is not None):
            raise BadValue("reshape takes one shape, by position or as shape=")
        if sizes:
            shape = sizes[0] if len(sizes) == 1 else sizes
        if (
            type(shape) is tuple
            and all(type(size) is int and size > 0 for size in shape)
            and math.prod(shape) == self._spec.size
        ):
            check_shape(shape)
            return self._reshaped(shape)
        return self._view_as("Reshape", shape=shape, reverse=reverse)

    def flatten(self, inplace: bool = False) -> Self:
        """All axes but the first merged into one: a copy, or a view if `inplace`."""
        return self._view_as("Flatten") if inplace else self._call("Flatten")

    def expand_dims(self, axis: int, inplace: bool = False) -> Self:
        """With a new axis of size 1: a copy, or a view if `inplace`."""
        return (self._view_as if inplace else self._call)("expand_dims", axis=axis)

    def squeeze(self, axis: Any = None, inplace: bool = False) -> Self:
        """Without these axes of size 1, or without all such: a copy, or a view if `inplace`."""
        return (self._view_as if inplace else self._call)("squeeze", axis=axis)

    @property
    def T(self) -> Self:
        """A copy with the axes reversed, or this array itself if it has fewer than two."""
        return self if len(self.shape) < 2 else self._call("transpose")

    def broadcast_to(self, shape: Shape, **kwargs: Any) -> Self:
        """A copy broadcast to `shape`, which may have more axes than this array."""
        return self._with_rank(len(shape))._call("broadcast_to", shape=shape, **kwargs)

    def broadcast_like(self, other: Handle, **kwargs: Any) -> Self:
        """A copy broadcast to the shape of `other`."""
        return self.broadcast_to(other.shape, **kwargs)

    def _with_rank(self, rank: int) -> Self:
        missing = rank - len(self.shape)
        return self._reshaped((1,) * missing + self.shape) if missing > 0 else self

    def _call(self, operator: str, /, **kwargs: Any) -> Self:
        result: Self = call(type(self), operator, self, **kwargs)
        return result

    def _view_as(self, operator: str, /, **attributes: Any) -> Self:
        """A view with the shape that `operator` would give its copy."""
        try:
            (shape,) = find(operator).parse(attributes).result_shapes([self.shape])
        except MXNetError as error:
            raise BadValue(f"{operator}: {error}") from None
        return self._reshaped(shape)

    def _reshaped(self, shape: Shape) -> Self:
        view = self._view(shape)
        if state.recording:
            record(find("_reshape_exact")(shape=shape), (self,), (view,))
        return view
