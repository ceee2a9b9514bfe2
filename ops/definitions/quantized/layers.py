"""The quantized forms of layers with parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, DType
from addback.ops.definitions.index.embedding import Embedding
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.definitions.nn.rnn import RNN
from addback.ops.definitions.quantized.coded import (
    Coded,
    Layer,
    call,
    coded_layer,
    decoded,
    encoded,
    number,
    own_range,
)
from addback.ops.definitions.quantized.codes import BYTES, INT8, INT32, UINT8, Ratio, Rescale
from addback.ops.definitions.quantized.quantized import Calibrated, FormOf
from addback.ops.gradient import Namespace
from addback.ops.registry import register

STORED_AS_CODES = {"data": BYTES, "weight": (INT8,), "bias": (INT8,)}


def with_ranges(names: Sequence[str]) -> tuple[str, ...]:
    return (*names, *(f"{end}_{name}" for name in names for end in ("min", "max")))


def coded(inputs: Mapping[str, Any], name: str) -> Coded:
    return Coded(*(inputs[each] for each in with_ranges([name])))


def stored_layer(
    F: Namespace[Any], layer: Convolution | FullyConnected, inputs: Mapping[str, Any]
) -> Layer:
    bias = None if layer.no_bias else decoded(F, coded(inputs, "bias"))
    return coded_layer(F, layer, coded(inputs, "data"), coded(inputs, "weight"), bias)


class _Product(FormOf):
    inputs = with_ranges(Convolution.inputs)

    def input_names(self) -> tuple[str, ...]:
        return with_ranges(self.plain.input_names())

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return STORED_AS_CODES

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return INT32

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        return stored_layer(F, self.plain, inputs).sums(F)


@register("_contrib_quantized_conv")
class QuantizedConvolution(_Product):
    """`Convolution` of int8 or uint8 codes with an int8 weight and bias, as exact int32 sums.

    Their step is the product of the data's and the weight's, and the bias is rounded to that. It
    is larger only where the bias would not fit.
    """

    base = Convolution


@register("_contrib_quantized_fully_connected")
class QuantizedFullyConnected(_Product):
    """`FullyConnected` on codes, in the way of `quantized_conv`."""

    base = FullyConnected


@register("_contrib_quantized_batch_norm")
class QuantizedBatchNorm(FormOf, Calibrated):
    """`BatchNorm` of codes by the moving statistics, as int8 codes in the calibrated range, or
    without one in that of the result."""

    base = BatchNorm
    inputs = (*BatchNorm.inputs, "min_data", "max_data")
    auxiliary = BatchNorm.auxiliary

    def validate(self) -> None:
        super().validate()
        Calibrated.validate(self)
        if self.plain.output_mean_var:
            raise MXNetError("output_mean_var is not supported on codes")

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return INT8

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        parameters = [inputs[name] for name in BatchNorm.inputs[1:]]
        data = decoded(F, coded(inputs, "data"))
        values = call(F, self.plain.replace(uses_mode=False), data, *parameters)
        return encoded(F, values, *(self.calibrated_range(F) or own_range(F, values)), dtype)


@register("_contrib_quantized_embedding")
class QuantizedEmbedding(FormOf):
    """`Embedding` in a table of int8 codes. The rows keep its range."""

    base = Embedding
    inputs = ("data", *with_ranges(["weight"]))
    own_dtype = ("data",)

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"weight": (INT8,)}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return INT8

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        table = coded(inputs, "weight")
        return table._replace(codes=call(F, self.plain, inputs["data"], table.codes))


@register("_contrib_quantized_rnn")
class QuantizedRNN(FormOf):
    """An LSTM on (data - data_shift) / data_scale, for the outputs of `quantize_asym`.

    Its parameters, states and outputs are float32, and it computes in that.
    """

    base = RNN
    inputs = (*RNN.inputs[:4], "data_scale", "data_shift")
    hints = ("quantized",)

    def validate(self) -> None:
        super().validate()
        if self.plain.mode != "lstm" or self.plain.use_sequence_length:
            raise MXNetError("takes only mode 'lstm', without use_sequence_length")

    def range_names(self) -> list[str]:
        return list(self.inputs[4:])

    def output_names(self) -> tuple[str, ...]:
        names: tuple[str, ...] = self.plain.output_names()
        return names

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": (UINT8,)}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return FLOAT32

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        codes, *others, scale, shift = inputs.values()
        step = call(F, Ratio(), number(F, 1), scale)
        data, zero = (call(F, Rescale(dtype=FLOAT32), x, step) for x in (codes, shift))
        layer = self.plain.replace(uses_mode=False, p=0.0)
        return list(F.apply(layer, [F.broadcast_sub(data, zero), *others]))
