"""`Spec`: the shape, dtype and layout of an array, without its memory."""

from __future__ import annotations

import math
from typing import Any, Final, NamedTuple, TypeAlias

from addback.core import tags
from addback.core.tags import DEFAULT
from addback.core.types import FLOAT32, DType, Shape, check_shape


class Excerpt(NamedTuple):
    """The layout of a view that is no byte range: `base`'s elements from `start` on, row-major."""

    base: Spec
    start: int


class Opaque(NamedTuple):
    """A layout that oneDNN chose for weights. No NDArray has one."""

    desc: Any

    def __repr__(self) -> str:
        return f"packed{self.desc.dims, *self.desc.blocking}"


Layout: TypeAlias = str | Excerpt | Opaque


class Spec:
    """A value: specs with equal `key` are equal, and none changes once it is made."""

    __slots__ = ("dtype", "is_plain", "key", "layout", "nbytes", "shape", "size")

    def __init__(self, shape: Shape, dtype: DType = FLOAT32, layout: Layout = DEFAULT) -> None:
        check_shape(shape)
        self.shape: Final = tuple(map(int, shape))
        self.dtype: Final = dtype
        self.layout: Final = layout
        self.size: int = math.prod(shape)
        self.nbytes: int = self.size * dtype.itemsize
        self.is_plain: bool = layout == DEFAULT  # the bytes are those of the default layout
        if isinstance(layout, Excerpt):
            self.nbytes = layout.base.nbytes
        elif isinstance(layout, Opaque):
            self.nbytes = layout.desc.nbytes
        elif not self.is_plain:
            self.nbytes = tags.stored_size(shape, layout) * dtype.itemsize
            self.is_plain = not self.size or tags.levels(shape, layout) == tags.levels(
                shape, DEFAULT
            )
        # Text, for the keys of caches: its hash is kept, and comparing it runs no Python.
        self.key: Final = f"{dtype.kind}{dtype.itemsize}{self.shape}{layout}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"{self.dtype.name}{self.shape} {self.layout}"

    @property
    def tag(self) -> str | None:
        return self.layout if isinstance(self.layout, str) else None

    @property
    def is_dense(self) -> bool:
        """Whether its bytes are its elements in some order, and nothing else."""
        return self.tag is not None and self.nbytes == self.size * self.dtype.itemsize

    def laid_out(self, layout: Layout) -> Spec:
        return self if layout is self.layout else Spec(self.shape, self.dtype, layout)

    def same_bytes(self, other: Spec) -> bool:
        """Whether equal arrays of the two specs are equal byte for byte."""
        if self.shape != other.shape or self.dtype != other.dtype:
            return False
        if self.tag is None or other.tag is None:
            return self == other
        if self.is_plain or other.is_plain:
            return self.is_plain and other.is_plain
        return tags.levels(self.shape, self.tag) == tags.levels(self.shape, other.tag)

    def describe(self) -> Any:
        """oneDNN's descriptor. An excerpt has none."""
        if isinstance(self.layout, Opaque):
            return self.layout.desc
        assert self.tag is not None
        return tags.describe(self.shape, self.tag)

    def view(self, shape: Shape, start: int) -> tuple[Spec, int]:
        """The spec and byte offset of a view of the elements from `start` on, row-major."""
        if start < 0 or start + math.prod(shape) > self.size:
            raise IndexError(f"a view of shape {shape} does not fit in shape {self.shape}")
        if self.is_plain:
            return Spec(shape, self.dtype), start * self.dtype.itemsize
        if 0 in shape:
            return Spec(shape, self.dtype), 0
        if isinstance(self.layout, Excerpt):
            return Spec(shape, self.dtype, Excerpt(self.layout.base, self.layout.start + start)), 0
        if shape == self.shape:
            return self, 0
        assert self.tag is not None
        rows, row = self.shape[0], self.size // self.shape[0]
        outermost, *inner = tags.levels(self.shape, self.tag)
        rows_are_apart = outermost == (0, rows) and all(level.axis for level in inner)
        if rows_are_apart and shape and shape[1:] == self.shape[1:] and start % row == 0:
            return Spec(shape, self.dtype, self.tag), start // row * (self.nbytes // rows)
        return Spec(shape, self.dtype, Excerpt(self, start)), 0
