"""MXNet's int8 operators. Each expands into the few of codes.py, rounding.py and integer.py."""

from addback.ops.definitions.quantized import calibration, conversions, layers, partitions, tensors
