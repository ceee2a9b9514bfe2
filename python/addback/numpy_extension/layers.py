"""Operators of `mx.nd` under their names in `mx.npx`, for arrays and symbols alike."""

from __future__ import annotations

from typing import Any

from addback.core.settings import current
from addback.ndarray.autograd.tape import state
from addback.ndarray.functions import bare_default
from addback.numpy.applying import kind_of
from addback.numpy.arrays import ndarray
from addback.ops.functions.documenting import document
from addback.ops.lowering.cache import shortcut
from addback.ops.registry import find

_OPERATORS = {
    **{
        x: x for x in ("batch_dot", "erf", "erfinv", "gamma", "gammaln", "gather_nd", "log_softmax")
    },
    **{x: x for x in ("one_hot", "pick", "reshape_like", "shape_array", "slice", "smooth_l1")},
    **{x: x for x in ("softmax", "topk")},
    "activation": "Activation",
    "arange_like": "_contrib_arange_like",
    "batch_flatten": "Flatten",
    "batch_norm": "BatchNorm",
    "cast": "Cast",
    "constraint_check": "_npx_constraint_check",
    "convolution": "Convolution",
    "deconvolution": "Deconvolution",
    "dropout": "Dropout",
    "embedding": "Embedding",
    "fully_connected": "FullyConnected",
    "layer_norm": "LayerNorm",
    "leaky_relu": "LeakyReLU",
    "multibox_detection": "_contrib_MultiBoxDetection",
    "multibox_prior": "_contrib_MultiBoxPrior",
    "multibox_target": "_contrib_MultiBoxTarget",
    "nonzero": "_npx_nonzero",
    "pooling": "Pooling",
    "relu": "_npx_relu",
    "rnn": "RNN",
    "roi_pooling": "ROIPooling",
    "sequence_mask": "SequenceMask",
    "sigmoid": "_npx_sigmoid",
}


def renamed(name: str, operator: str) -> Any:
    default = bare_default(find(operator))
    quickly = default and shortcut(default.literal)

    def function(*args: Any, **kwargs: Any) -> Any:
        is_bare = not kwargs and len(args) == 1 and type(args[0]) is ndarray
        if quickly and is_bare and not state.recording:
            return quickly(current.settings, args[0])
        return kind_of(*args, *kwargs.values())._apply(operator, *args, **kwargs)

    document(function, name, find(operator), ("out", "req", "name"))
    return function


globals().update({name: renamed(name, operator) for name, operator in _OPERATORS.items()})

__all__ = [*_OPERATORS]
