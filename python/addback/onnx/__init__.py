"""`mx.onnx`: export to ONNX. It needs the package `onnx`, which is the extra of that name."""

from addback.core.missing import explain_missing
from addback.onnx._export import export_model

__all__ = ["export_model"]

explain_missing(globals())
