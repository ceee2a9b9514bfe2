"""`mx.nd`: arrays, and every operator as a function that runs at once."""

# ruff: noqa: F405 (`install`, at the end, makes `contrib` and the other namespaces)

import builtins as _builtins
import typing as _typing

import addback.ndarray.custom.operator
import addback.ndarray.params.pickles  # noqa: F401
from addback.ndarray import sparse, utils
from addback.ndarray.array import NDArray
from addback.ndarray.binary import (
    add,
    divide,
    equal,
    greater,
    greater_equal,
    lesser,
    lesser_equal,
    logical_and,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    modulo,
    multiply,
    not_equal,
    power,
    subtract,
    true_divide,
)
from addback.ndarray.creation import (
    arange,
    array,
    concatenate,
    empty,
    eye,
    from_dlpack,
    from_numpy,
    full,
    linspace,
    moveaxis,
    ones,
    zeros,
)
from addback.ndarray.functions import FRONT_END as _FRONT_END
from addback.ndarray.functions import histogram, onehot_encode
from addback.ndarray.images import imdecode
from addback.ndarray.params.files import load, load_frombuffer, save
from addback.ndarray.sparse_arrays import BaseSparseNDArray, CSRNDArray, RowSparseNDArray
from addback.ndarray.updates import reset_arrays
from addback.ops.functions.namespaces import install as _install

if _typing.TYPE_CHECKING:
    from addback.ndarray._operators import *  # noqa: F403 (a generated stub)

# The operators are left out, so that `import *` does not replace `sum`, `max` or `slice`.
__all__ = [
    "BaseSparseNDArray",
    "CSRNDArray",
    "NDArray",
    "RowSparseNDArray",
    "add",
    "arange",
    "array",
    "concatenate",
    "contrib",
    "divide",
    "empty",
    "equal",
    "eye",
    "from_dlpack",
    "from_numpy",
    "full",
    "greater",
    "greater_equal",
    "histogram",
    "image",
    "imdecode",
    "lesser",
    "lesser_equal",
    "linalg",
    "linspace",
    "load",
    "load_frombuffer",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "modulo",
    "moveaxis",
    "multiply",
    "not_equal",
    "onehot_encode",
    "ones",
    "op",
    "power",
    "random",
    "reset_arrays",
    "save",
    "sparse",
    "split_v2",
    "subtract",
    "to_dlpack_for_read",
    "to_dlpack_for_write",
    "true_divide",
    "utils",
    "waitall",
    "zeros",
]

py_slice = _builtins.slice  # here `slice` is the operator
split_v2 = NDArray.split_v2
to_dlpack_for_read = NDArray.to_dlpack_for_read
to_dlpack_for_write = NDArray.to_dlpack_for_write


def waitall() -> None:
    """Returns at once, because calls are synchronous."""


# `CachedOp` runs a graph, of which arrays know nothing.
__getattr__, __dir__ = _install(globals(), _FRONT_END, CachedOp="addback.executor.cached_op")
