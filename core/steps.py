"""What lowering produces: steps that read and write tensors in buffers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.strides import Region
from addback.core.types import Shape

Kind: TypeAlias = Literal["kernel", "reorder", "cast", "densify", "copy_back", "add_back"]
# A Python action is called with the scalars, then a NumPy view of each tensor read and written,
# or the `_native.Sparse` of one that is sparse.
Action: TypeAlias = _native.Routine | Callable[..., None]


class Buffer:
    """Memory without an address: a slot that the caller fills, or else a piece of the arena."""

    __slots__ = ("entangled", "is_slot", "is_sparse", "nbytes")

    def __init__(self, nbytes: int, is_slot: bool = False, is_sparse: bool = False) -> None:
        self.nbytes, self.is_slot, self.is_sparse = nbytes, is_slot, is_sparse
        self.entangled: tuple[Buffer, ...] = ()  # slots that start elsewhere but share bytes


class Tensor(NamedTuple):
    buffer: Buffer
    spec: Spec
    offset: int = 0

    def overlaps(self, other: Tensor) -> bool:
        if self.buffer is not other.buffer:
            return other.buffer in self.buffer.entangled
        ends = self.offset + self.spec.nbytes, other.offset + other.spec.nbytes
        return max(self.offset, other.offset) < min(ends)

    def coincides(self, other: Tensor) -> bool:
        """Whether both are the same elements at the same addresses."""
        same_start = self.buffer is other.buffer and self.offset == other.offset
        return same_start and self.spec.same_bytes(other.spec)

    def seen_as(self, spec: Spec, skip: int = 0) -> Tensor:
        return Tensor(self.buffer, spec, self.offset + skip)

    @property
    def region(self) -> Region:
        """That of its spec, which must have one."""
        region = self.spec.region()
        assert region is not None
        return region

    def part(self, region: Region) -> Tensor:
        """The elements in `region`, which was derived from its own."""
        dtype = self.spec.dtype
        return self.seen_as(Spec.of_region(region, dtype), region.bounds().start * dtype.itemsize)

    def cut(self, axis: int, begin: int, size: int) -> Tensor:
        return self.part(self.region.cut(axis, begin, size))

    def split(self, shape: Shape) -> Tensor:
        """See `Region.split`."""
        return self.part(self.region.split(shape))

    def swapped(self) -> Tensor:
        """With its last two axes exchanged."""
        return self.part(self.region.swapped())


@dataclass(eq=False, repr=False)
class Step:
    """One line of a plan."""

    node: str
    op: str
    kind: Kind
    library: str
    reqs: tuple[OpReq, ...]  # the request that each output of the kernel met
    reason: str | None  # why no faster kernel than NumPy's ran
    action: Action
    reads: tuple[Tensor, ...]
    writes: tuple[Tensor, ...]
    scratch: Buffer | None = None
    scalars: tuple[float, ...] = ()
    detail: str = ""  # which kernel of its library
    flops: int = 0

    def buffers(self) -> list[Buffer]:
        touched = [tensor.buffer for tensor in self.reads + self.writes]
        return [*touched, self.scratch] if self.scratch else touched

    def __repr__(self) -> str:
        return f"<{self.kind} step of {self.op} {self.node!r} on {self.library}>"
