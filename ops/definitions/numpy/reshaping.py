"""The same elements in another shape or order of axes."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Literal

from addback.core.errors import BadValue
from addback.core.types import DType, Shape
from addback.ops.composite import Composite
from addback.ops.definitions.numpy.promotion import Promoting
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def resolved_shape(shape: Shape, wanted: Shape) -> Shape:
    """`wanted`, with the size that is left in place of its -1."""
    size, known = math.prod(shape), math.prod(n for n in wanted if n != -1)
    found = tuple(size // known if n == -1 and known else n for n in wanted)
    if wanted.count(-1) > 1 or min(found, default=0) < 0 or math.prod(found) != size:
        raise BadValue(f"cannot reshape an array of shape {shape} to {wanted}")
    return found


@register("_np_reshape")
class Reshape(Composite):
    """`np.reshape`."""

    inputs = ("a",)

    newshape: tuple[int, ...]
    order: Literal["C"] = "C"

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        return F._reshape_exact(a, shape=resolved_shape(a.shape, self.newshape))


def _decoded(codes: Shape, shape: Shape) -> Shape:
    """The sizes that `codes` stand for, -1 excepted. StopIteration if either runs out."""
    sizes: list[int] = []
    source, rest = iter(shape), iter(codes)
    for code in rest:
        if code == -2:
            sizes.append(next(source))
        elif code == -3:
            if (size := next(source)) != 1:
                raise BadValue(f"code -3 drops an axis of size 1, but meets one of size {size}")
        elif code == -4:
            sizes.extend(source)
        elif code == -5:
            sizes.append(next(source) * next(source))
        elif code == -6:
            sizes.extend(resolved_shape((next(source),), (next(rest), next(rest))))
        else:
            sizes.append(code)
            next(source, None)
    return tuple(sizes)


@register("_npx_reshape", "_npi_reshape")
class ReshapeByCodes(Composite):
    """`npx.reshape`."""

    inputs = ("a",)

    newshape: tuple[int, ...]
    reverse: bool = False
    order: Literal["C"] = "C"

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        step = -1 if self.reverse else 1
        try:
            sizes = _decoded(self.newshape[::step], a.shape[::step])[::step]
        except StopIteration:
            raise BadValue(f"the codes in {self.newshape} do not fit shape {a.shape}") from None
        return F._reshape_exact(a, shape=resolved_shape(a.shape, sizes))


@register("_np_squeeze")
class Squeeze(Composite):
    """`np.squeeze`."""

    inputs = ("a",)

    axis: tuple[int, ...] | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        if not a.shape and self.axis in ((0,), (-1,)):  # as NumPy allows
            return a
        return F.squeeze(a, axis=self.axis)


def at_least(rank: int, shape: Shape) -> Shape:
    """The shape that `np.atleast_1d`, `_2d` or `_3d` gives."""
    if rank == 3 and len(shape) < 3:
        return (*at_least(2, shape), 1)
    return (1,) * (rank - len(shape)) + shape


class OneForEach(Promoting):
    """Each input gives an output of its own dtype."""

    variadic = "num_args"

    num_args: int

    def output_names(self) -> tuple[str, ...]:
        count = self.num_args
        return self.outputs if count == 1 else tuple(f"output{i}" for i in range(count))

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        return list(dtypes)


class _AtLeast(OneForEach):
    rank: ClassVar[int]

    def expand(self, F: Namespace[Any], *arrays: Any) -> Any:
        return [reshaped(F, x, at_least(self.rank, x.shape)) for x in arrays]


for _rank in (1, 2, 3):
    define([f"_np_atleast_{_rank}d"], f"`np.atleast_{_rank}d`.", _AtLeast, rank=_rank)


@register("_np_transpose")
class Transpose(Composite):
    """`np.transpose`."""

    inputs = ("a",)

    axes: tuple[int, ...] | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        rank = len(a.shape)
        axes = tuple(reversed(range(rank))) if self.axes is None else self.axes
        if len(axes) != rank:
            raise BadValue(f"axes {axes} do not fit an array of shape {a.shape}")
        return F.transpose(a, axes=normalize_axes(axes, a.shape)) if rank > 1 else a


@register("_np_moveaxis")
class MoveAxis(Composite):
    """`np.moveaxis`."""

    inputs = ("a",)

    source: tuple[int, ...]
    destination: tuple[int, ...]

    def validate(self) -> None:
        if len(self.source) != len(self.destination):
            raise BadValue(
                f"source {self.source} and destination {self.destination} differ in length"
            )

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        source = normalize_axes(self.source, a.shape)
        moved = dict(zip(normalize_axes(self.destination, a.shape), source))
        axes = range(len(a.shape))
        others = (axis for axis in axes if axis not in source)
        return F._np_transpose(a, axes=[moved[i] if i in moved else next(others) for i in axes])
