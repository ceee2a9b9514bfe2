"""Joining arrays, which may differ in dtype, and splitting them."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.ndarray.array import NDArray
from addback.numpy.applying import OPERANDS, Operand, apply, kind_of
from addback.ops.definitions.numpy.joining import check_sections
from addback.ops.python_operators import SCALAR_TYPES

__all__ = [
    "append",
    "array_split",
    "column_stack",
    "concatenate",
    "dsplit",
    "dstack",
    "hsplit",
    "hstack",
    "row_stack",
    "split",
    "stack",
    "vsplit",
    "vstack",
]


def _joined(operator: str, parts: Any, **options: Any) -> Operand:
    parts = list(parts)
    if not parts:
        raise BadValue("there is no array to join")
    kind = kind_of(*parts)
    if any(type(x) is not kind for x in parts):
        like = next(x for x in parts if isinstance(x, OPERANDS))
        parts = [_beside(like, x) for x in parts]
    return apply(operator, *parts, **options)


def _beside(like: Operand, part: Any) -> Operand:
    """Python's floats take the dtype of a float array, so that float64 does not round them."""
    if isinstance(like, NDArray) and isinstance(part, (list, tuple, *SCALAR_TYPES)):
        part = np.asarray(part)
        if part.dtype.kind == "f":
            part = part.astype(like.dtype if np.dtype(like.dtype).kind == "f" else np.float32)
    return like._operand(part)


def concatenate(seq: Any, axis: int | None = 0, out: Any = None, **kwargs: Any) -> Operand:
    """The arrays joined along one of their axes, or with None flat."""
    return _joined("_npi_concatenate", seq, axis=axis, out=out, **kwargs)


def append(arr: Any, values: Any, axis: int | None = None, **kwargs: Any) -> Operand:
    """A copy with `values` at the end of `axis`. By default both are flattened."""
    return concatenate([arr, values], axis, **kwargs)


def stack(arrays: Any, axis: int = 0, out: Any = None, **kwargs: Any) -> Operand:
    """Arrays of one shape joined along a new axis, which is `axis` of the result."""
    return _joined("_npi_stack", arrays, axis=axis, out=out, **kwargs)


def vstack(arrays: Any, out: Any = None, **kwargs: Any) -> Operand:
    """The arrays joined along axis 0, with vectors as rows."""
    return _joined("_npi_vstack", arrays, out=out, **kwargs)


def hstack(arrays: Any, **kwargs: Any) -> Operand:
    """The arrays joined along axis 1, or vectors end to end."""
    return _joined("_npi_hstack", arrays, **kwargs)


def dstack(arrays: Any, **kwargs: Any) -> Operand:
    """The arrays joined along axis 2, each as `atleast_3d` gives it."""
    return _joined("_npi_dstack", arrays, **kwargs)


def column_stack(tup: Any, **kwargs: Any) -> Operand:
    """The arrays joined along axis 1, with vectors as columns."""
    return _joined("_npi_column_stack", tup, **kwargs)


row_stack = vstack


def _parts(operator: str, ary: Operand, cuts: Any, axis: int, is_even: bool = False) -> list[Any]:
    cuts = cuts.asnumpy().tolist() if isinstance(cuts, NDArray) else cuts
    sections, indices = (0, (0, *cuts)) if np.iterable(cuts) else (cuts, ())
    if not indices and sections < 1:
        raise BadValue(f"cannot split into {sections} parts")
    if is_even and isinstance(ary, NDArray):
        check_sections(sections, ary.shape, axis)
    made = apply(operator, ary, indices=indices, axis=axis, sections=sections)
    return [made] if isinstance(made, OPERANDS) else list(made)


def split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Operand]:
    """Copies of so many equal parts along `axis`, or of the parts between ascending positions."""
    return _parts("_split_v2", ary, indices_or_sections, axis, is_even=True)


def array_split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Operand]:
    """As `split`, but if the parts cannot be equal, the first are longer by 1."""
    return _parts("_split_v2", ary, indices_or_sections, axis)


def vsplit(ary: Operand, indices_or_sections: Any) -> list[Operand]:
    """`split` along axis 0."""
    return split(ary, indices_or_sections)


def hsplit(ary: Operand, indices_or_sections: Any) -> list[Operand]:
    """`split` along axis 1, or along a vector."""
    return _parts("_npi_hsplit", ary, indices_or_sections, 1)


def dsplit(ary: Operand, indices_or_sections: Any) -> list[Operand]:
    """`split` along axis 2."""
    return _parts("_npi_dsplit", ary, indices_or_sections, 2)
