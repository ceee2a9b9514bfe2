"""`mx.contrib.quantization`: from a float32 network to an int8 one. See docs/int8.md."""

from addback.contrib.quantization._blocks import quantize_net, quantize_net_v2
from addback.contrib.quantization._symbols import (
    calib_graph,
    quantize_graph,
    quantize_model,
    quantize_model_mkldnn,
)
from addback.core.context import cpu  # scripts that import * from here use it
from addback.core.missing import explain_missing

__all__ = [
    "calib_graph",
    "cpu",
    "quantize_graph",
    "quantize_model",
    "quantize_model_mkldnn",
    "quantize_net",
    "quantize_net_v2",
]

explain_missing(globals())
