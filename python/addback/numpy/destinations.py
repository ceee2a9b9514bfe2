"""The keywords that say where and how a result is stored."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from addback.core.errors import BadType, MXNetError, blame
from addback.core.types import DType
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import invoke, parsed_call
from addback.ops.definitions.numpy.promotion import Converted
from addback.ops.operator import Op
from addback.ops.registry import find

# The further keywords of NumPy's elementwise functions. Only their defaults are taken.
_DEFAULTS = {"where": True, "subok": True, "dtype": None, "casting": "same_kind", "order": "K"}


class Unimplemented(MXNetError, NotImplementedError):
    """An argument that NumPy takes and `mx.np` does not."""


def without_defaults(function: str, keywords: dict[str, Any]) -> dict[str, Any]:
    for name in keywords.keys() & _DEFAULTS:
        value, default = keywords[name], _DEFAULTS[name]
        if type(value) is type(default) and value == default:
            continue
        try:
            np.dtype(keywords.get("dtype"))
            np.can_cast(bool, bool, keywords.get("casting", "no"))
        except (TypeError, ValueError) as error:
            raise BadType(f"{function}: {error}") from None
        raise Unimplemented(f"{function}: {name} is {value!r}, but only {default!r} is implemented")
    return {name: value for name, value in keywords.items() if name not in _DEFAULTS}


def apply_into(
    operator: str,
    inputs: Sequence[NDArray],
    /,
    out: NDArray,
    req: Any = None,
    name: str | None = None,  # only symbols have names
    **attributes: Any,
) -> NDArray:
    """Store the result in `out`, which may have another dtype."""
    op, operands = parsed_call(NDArray, find(operator), tuple(inputs), attributes)
    return invoke_into(op, operands, out, req)


def invoke_into(op: Op, operands: tuple[NDArray, ...], out: NDArray, req: Any = None) -> NDArray:
    op = _giving(op.literal, out._spec.dtype, *[x._spec.dtype for x in operands])
    return invoke(type(operands[0]), op, operands, (out,), req)[0]


@lru_cache(1024)
def _giving(op: Op, wanted: DType, *dtypes: DType) -> Op:
    if op.sized_by_values or op.updates or op.uses_mode:
        return op
    with blame(op.name):
        found = op.result_dtypes(dtypes)
    if len(found) == 1 and found != [wanted]:
        op = Converted(op=op, dtype=wanted)
    return op
