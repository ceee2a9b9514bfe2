"""`Spec`: the shape, dtype and layout of an array, without its memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Final, NamedTuple, TypeAlias

from addback.core import tags
from addback.core.errors import BadValue, MXNetError
from addback.core.strides import Region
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


class Strided(NamedTuple):
    """The layout of a slice, transposition or broadcast within a plan. No NDArray has one."""

    strides: tuple[int, ...]


class Sparse(NamedTuple):
    """The layout of a sparse array. It takes one byte, which stands for its `Entries`."""

    stype: str

    def __repr__(self) -> str:
        return self.stype


Layout: TypeAlias = str | Excerpt | Opaque | Strided | Sparse

# Storage types, in the order of MXNet's codes.
STYPES = DENSE, ROW_SPARSE, CSR = "default", "row_sparse", "csr"


def check_stype(stype: object) -> str:
    if stype not in STYPES:
        raise BadValue(f"{stype!r} is not a storage type; use {', '.join(map(repr, STYPES))}")
    return str(stype)


class Spec:
    """A value: specs with equal `key` are equal, and none changes once it is made."""

    __slots__ = (
        "dtype",
        "is_plain",
        "is_sparse",
        "key",
        "layout",
        "nbytes",
        "shape",
        "size",
        "stype",
        "stype_code",
    )

    def __init__(self, shape: Shape, dtype: DType = FLOAT32, layout: Layout = DEFAULT) -> None:
        check_shape(shape)
        self.shape: Final = tuple(map(int, shape))
        self.dtype: Final = dtype
        self.layout: Final = layout
        self.size: int = math.prod(shape)
        self.nbytes: int = self.size * dtype.itemsize
        self.is_plain: bool = layout == DEFAULT  # the bytes are those of the default layout
        self.stype: str = layout.stype if isinstance(layout, Sparse) else DENSE
        self.stype_code: int = STYPES.index(self.stype)
        self.is_sparse: bool = self.stype_code > 0
        if isinstance(layout, Sparse):
            self.nbytes = 1
            if not shape or (layout.stype == CSR and len(shape) != 2):
                needs = "two axes" if layout.stype == CSR else "an axis"
                raise BadValue(f"a {layout.stype} array needs {needs}, but the shape is {shape}")
        elif isinstance(layout, Excerpt):
            self.nbytes = layout.base.nbytes
        elif isinstance(layout, Opaque):
            self.nbytes = layout.desc.nbytes
        elif isinstance(layout, Strided):
            self.nbytes = len(Region(shape, layout.strides).bounds()) * dtype.itemsize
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

    @staticmethod
    def of_region(region: Region, dtype: DType) -> Spec:
        """The spec of a region that has elements. Its layout is a tag where one fits."""
        return _with_strides(region.shape, region.strides, dtype)

    def region(self) -> Region | None:
        """Where its elements lie, counted from its first byte, if strides can say."""
        if self.is_plain:
            return Region.row_major(self.shape)
        if isinstance(self.layout, Strided):
            region = Region(self.shape, self.layout.strides)
            return region._replace(start=-region.bounds().start)
        if self.tag is None or tags.is_blocked(self.shape, self.tag):
            return None
        return Region(self.shape, tuple(tags.strides(self.shape, self.tag)))

    def packed(self) -> Spec:
        """For a strided spec, that of the tag into which it is quickest to copy. Else itself."""
        if not isinstance(self.layout, Strided):
            return self
        steps = [abs(stride) for stride in self.layout.strides]
        is_channels_last = len(steps) > 2 and steps[1] == 1 < min(
            filter(None, steps[2:]), default=0
        )
        return self.laid_out(tags.channels_last(len(steps)) if is_channels_last else DEFAULT)

    def laid_out(self, layout: Layout) -> Spec:
        return self if layout is self.layout else Spec(self.shape, self.dtype, layout)

    def in_dtype(self, dtype: DType) -> Spec:
        """For a tag or a sparse layout."""
        return Spec(self.shape, dtype, self.layout)

    def stored_as(self, stype: str) -> Spec:
        """In a storage type. For "default", that is the default layout."""
        return self.laid_out(DEFAULT if check_stype(stype) == DENSE else Sparse(stype))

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
        return tags.describe(self.shape, self.tag, self.dtype.name)

    def view(self, shape: Shape, start: int) -> tuple[Spec, int]:
        """The spec and byte offset of a view of the elements from `start` on, row-major."""
        if start < 0 or start + math.prod(shape) > self.size:
            raise IndexError(f"a view of shape {shape} does not fit in shape {self.shape}")
        if self.is_sparse:
            if shape != self.shape:
                raise MXNetError(f"a {self.stype} array has no views; use tostype('default')")
            return self, 0
        if self.is_plain:
            return _shared(shape, self.dtype, DEFAULT), start * self.dtype.itemsize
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


# Views and the parts of a plan ask for the same few specs again and again.
_shared = lru_cache(maxsize=1024)(Spec)


@lru_cache(maxsize=1024)
def _with_strides(shape: Shape, strides: tuple[int, ...], dtype: DType) -> Spec:
    strides = _significant(shape, strides)
    for tag in (DEFAULT, tags.channels_last(len(shape))):
        if strides == _significant(shape, tags.strides(shape, tag)):
            return Spec(shape, dtype, tag)
    return Spec(shape, dtype, Strided(strides))


def _significant(shape: Shape, strides: Sequence[int]) -> tuple[int, ...]:
    return tuple(0 if size == 1 else stride for size, stride in zip(shape, strides))
