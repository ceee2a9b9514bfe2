"""`mx.npx`: the operators of neural networks for `mx.np` arrays, and the switch of NumPy mode."""

import typing as _typing

from addback.context import (
    Context,
    cpu,
    cpu_pinned,
    current_context,
    gpu,
    gpu_memory_info,
    num_gpus,
)
from addback.core.missing import explain_missing as _explain_missing
from addback.ndarray import waitall
from addback.numpy.arrays import ndarray as _ndarray
from addback.numpy.namespace import fill as _fill
from addback.numpy.namespace import submodule as _submodule
from addback.numpy_extension import image
from addback.numpy_extension import layers as _layers
from addback.numpy_extension import reshaping as _reshaping
from addback.numpy_extension import samplers as _samplers
from addback.numpy_extension.files import load, save
from addback.random import seed
from addback.util import is_np_array, is_np_shape, reset_np, set_np

if _typing.TYPE_CHECKING:
    from addback.numpy_extension._functions import *  # noqa: F403 (a generated stub)

__all__ = [
    "Context",
    "cpu",
    "cpu_pinned",
    "current_context",
    "gpu",
    "gpu_memory_info",
    "image",
    "is_np_array",
    "is_np_shape",
    "load",
    "num_gpus",
    "reset_np",
    "save",
    "seed",
    "set_np",
    "waitall",
]

_fill(globals(), [_layers, _reshaping], _ndarray)
random = _submodule(f"{__name__}.random", [_samplers], _ndarray)
_explain_missing(globals())
