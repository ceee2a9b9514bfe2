"""How the arrays of a call share memory. Steps hold for all arrays that overlap in the same way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Buffer, Tensor

# From `_native.overlaps`: two positions in ascending order, and whether both start at one address.
Overlaps: TypeAlias = tuple[tuple[int, int, bool], ...]


def slots_for(specs: Sequence[Spec], overlaps: Overlaps = ()) -> list[Tensor]:
    """A tensor for each spec. Those that start at one address share a buffer."""
    leader = list(range(len(specs)))

    def leader_of(position: int) -> int:
        while leader[position] != position:
            position = leader[position]
        return position

    for first, second, same_start in overlaps:
        if same_start:
            low, high = sorted((leader_of(first), leader_of(second)))
            leader[high] = low
    own = [Buffer(spec.nbytes, True, spec.is_sparse) for spec in specs]
    buffers = [own[leader_of(position)] for position in range(len(specs))]
    for buffer, spec in zip(buffers, specs):
        buffer.nbytes = max(buffer.nbytes, spec.nbytes)
    for first, second, same_start in overlaps:
        if not same_start:
            buffers[first].entangled += (buffers[second],)
            buffers[second].entangled += (buffers[first],)
    return list(map(Tensor, buffers, specs))


def check_apart(gradients: Mapping[str, tuple[_native.RawArray, OpReq]]) -> None:
    """Refuse gradient arrays that share elements, unless all of them are added to."""
    wanted = [(name, *pair) for name, pair in gradients.items() if pair[1] is not OpReq.kNullOp]
    for first, second, _ in _native.overlaps([array for _, array, _ in wanted], 0):
        (name, array, req), (other_name, other, other_req) = wanted[first], wanted[second]
        # The excerpts of one array all span its bytes, whichever elements they select.
        meet = array._spec == other._spec or (array._spec.tag and other._spec.tag)
        if meet and {req, other_req} != {OpReq.kAddTo}:
            raise MXNetError(
                f"the gradient arrays of {name} and {other_name} share memory; "
                "give each its own, or the request 'add'"
            )
