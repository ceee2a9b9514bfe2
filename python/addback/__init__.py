"""MXNet's NDArray, Symbol and Executor, on oneDNN: `import addback as mx`."""

from addback import (
    attribute,
    autograd,
    context,
    io,
    kernels,
    model,
    name,
    ndarray,
    random,
    symbol,
    util,
)
from addback import ndarray as nd
from addback import symbol as sym
from addback.attribute import AttrScope
from addback.context import Context, cpu, cpu_pinned, current_context, gpu
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.core.threads import get_num_threads, set_num_threads
from addback.util import is_np_shape, np_shape, set_np_shape

__version__ = "0.1.0"

__all__ = [
    "AttrScope",
    "Context",
    "MXNetError",
    "OpReq",
    "attribute",
    "autograd",
    "context",
    "cpu",
    "cpu_pinned",
    "current_context",
    "get_num_threads",
    "gpu",
    "io",
    "is_np_shape",
    "kernels",
    "model",
    "name",
    "nd",
    "ndarray",
    "np_shape",
    "random",
    "set_np_shape",
    "set_num_threads",
    "sym",
    "symbol",
    "util",
]
