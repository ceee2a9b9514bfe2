"""What lowering produces: steps that read and write tensors in buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.spec import Spec

Kind: TypeAlias = Literal["kernel", "reorder", "cast", "copy_back", "add_back"]
# A Python action is called with the scalars, then a NumPy view of each tensor read and written.
Action: TypeAlias = _native.Routine | Callable[..., None]


class Buffer:
    """Memory without an address: a slot that the caller fills, or else a piece of the arena."""

    __slots__ = ("array", "entangled", "is_slot", "nbytes")

    def __init__(self, nbytes: int, is_slot: bool = False) -> None:
        self.nbytes, self.is_slot = nbytes, is_slot
        self.array: _native.RawArray | None = None  # set if the slot always gets this array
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


def slots_for(arrays: Sequence[_native.RawArray]) -> list[Tensor]:
    """A tensor for each array, whose buffers overlap exactly as the arrays do now."""
    tensors: dict[int, Tensor] = {}
    open_slots: list[tuple[int, Buffer]] = []
    for start, index in sorted((_native.address(array), i) for i, array in enumerate(arrays)):
        spec: Spec = arrays[index]._spec
        open_slots = [(at, slot) for at, slot in open_slots if at + slot.nbytes > start]
        if spec.nbytes and open_slots and open_slots[-1][0] == start:
            buffer = open_slots[-1][1]
            buffer.nbytes = max(buffer.nbytes, spec.nbytes)
        else:
            buffer = Buffer(spec.nbytes, is_slot=True)
            for _, other in open_slots if spec.nbytes else ():
                buffer.entangled += (other,)
                other.entangled += (buffer,)
            open_slots += [(start, buffer)] if spec.nbytes else []
        tensors[index] = Tensor(buffer, spec)
    return [tensors[index] for index in range(len(arrays))]
