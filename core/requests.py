"""Write requests: what is to become of an output's destination."""

from __future__ import annotations

from enum import StrEnum

from addback.core.errors import MXNetError


class OpReq(StrEnum):
    """A write request. Each member equals its short spelling."""

    kNullOp = "null"
    kWriteTo = "write"
    kWriteInplace = "inplace"
    kAddTo = "add"


def as_request(value: object) -> OpReq:
    try:
        return OpReq(value)  # type: ignore[arg-type]
    except ValueError:
        raise MXNetError(
            f"{value!r} is not a write request; use 'null', 'write', 'inplace' or 'add'"
        ) from None
