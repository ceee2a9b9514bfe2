"""The three operators that draw from a distribution with real parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.shape.creation import Source
from addback.ops.definitions.shared.templates import define
from addback.ops.operator import Op

Draw = Callable[..., Any]  # takes the shape, the dtype and then the parameters


def _float_dtype(dtype: DType | None) -> DType:
    if dtype is not None and dtype.kind != "f":
        raise MXNetError(f"dtype is {dtype}, expected float16, float32 or float64")
    return FLOAT32 if dtype is None else dtype


class _Random(Source):
    """Draws an array of `shape`, with attributes as the parameters."""

    is_random = True
    draw: ClassVar[Draw]

    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None

    def infer_shape(self) -> Shape:
        return self.shape or ()

    def infer_dtype(self) -> DType:
        return _float_dtype(self.dtype)

    def reference(self) -> Any:
        return type(self).draw(self.infer_shape(), self.infer_dtype(), *self.scalar_values())


class _RandomLike(Op):
    """Draws in the shape and dtype of its input, with attributes as the parameters."""

    is_random = True
    same_shape = True
    floats_only = True
    differentiable = False
    shape_only = ("data",)
    draw: ClassVar[Draw]

    def reference(self, data: Array) -> Any:
        return type(self).draw(data.shape, data.dtype, *self.scalar_values())


class _Sample(Op):
    """Draws an array of `shape` for each element of the inputs, which are the parameters."""

    is_random = True
    differentiable = False
    draw: ClassVar[Draw]

    shape: tuple[int, ...] = ()
    dtype: DType | None = None

    def parameter_shapes(self, first: Shape) -> Mapping[str, Shape]:
        return dict.fromkeys(self.inputs, first)

    def infer_shape(self, *shapes: Shape) -> Shape:
        return shapes[0] + self.shape

    def infer_dtype(self, *dtypes: DType) -> DType:
        return _float_dtype(self.dtype)

    def reference(self, *arrays: Array) -> Any:
        padded = arrays[0].shape + (1,) * len(self.shape)
        parameters = (array.astype(np.float64).reshape(padded) for array in arrays)
        return type(self).draw(arrays[0].shape + self.shape, self.infer_dtype(), *parameters)


def distribution(
    about: str, *aliases: str, inputs: tuple[str, ...] = (), **defaults: float
) -> Callable[[Draw], Draw]:
    """Register `_random_NAME`, `_random_NAME_like` and `_sample_NAME` for the function NAME.

    `defaults` are its parameters, and `aliases` further names of `_random_NAME`. `_sample_NAME`
    calls the parameters `inputs`, if given. A {} in `about` stands for a parameter's name.
    """
    scalars = tuple(defaults)
    inputs = inputs or scalars
    annotations = dict.fromkeys(defaults, float)
    # The attributes of the last base come first, so these precede `shape`, as in MXNet.
    parameters = type(
        "Parameters", (Op,), {"__annotations__": annotations, "scalars": scalars, **defaults}
    )

    def add(draw: Draw) -> Draw:
        name, doc = draw.__name__, about.format(*scalars)
        names = [f"_random_{name}", f"random_{name}", *aliases]
        define(names, f"{doc}.", _Random, parameters, draw=draw)
        names = [f"_random_{name}_like"]
        define(names, f"{doc}, shaped like x.", _RandomLike, parameters, draw=draw)
        names, doc = [f"_sample_{name}", f"sample_{name}"], about.format(*inputs)
        define(names, f"{doc}, `shape` for each element.", _Sample, inputs=inputs, draw=draw)
        return draw

    return add
