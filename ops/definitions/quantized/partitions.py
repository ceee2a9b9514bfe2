"""The quantized nodes of MXNet's "MKLDNN" backend, which hold the operators that they stand for.

Only graph files and `mx.contrib.quantization` make them, so they are in no namespace.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import DType, Shape
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.arithmetic import ElemwiseAdd
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import clamp_limits, has_slopes
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.definitions.quantized.coded import (
    Coded,
    Layer,
    call,
    decoded,
    own_range,
    roomy_step,
    rounded_layer,
    wide_range,
)
from addback.ops.definitions.quantized.codes import BYTES, INT8, UINT8
from addback.ops.definitions.quantized.layers import (
    STORED_AS_CODES,
    coded,
    stored_layer,
    with_ranges,
)
from addback.ops.definitions.quantized.quantized import Calibrated, MayGiveFloats
from addback.ops.gradient import Namespace
from addback.ops.operator import Op

_NORM = ("gamma", "beta", "mean", "var")


def is_never_negative(op: Op) -> bool:
    """Whether a node that ends in it gives uint8, and not int8."""
    if limits := clamp_limits(op):
        return limits[0] >= 0
    if isinstance(op, Nonlinearity):
        return op.function in ("sigmoid", "softrelu")
    return op.name in ("square", "sqrt", "exp", "abs")


class Partition(Calibrated):
    quantized: bool = True
    min_calib_range: float | None = None
    max_calib_range: float | None = None


class _Chain(Partition):
    """A layer, and then operators that each read the result so far."""

    first: ClassVar[type[Op]]
    chain: ClassVar[tuple[Any, ...]] = ()  # set on the instance

    def holding(self, subgraphs: Sequence[Any]) -> Self:
        if [len(heads) for heads in subgraphs] != [1]:
            raise MXNetError("expected one subgraph, with one output")
        chain, readers = [], [x.node for x in subgraphs[0] if x.node.op]
        while len(readers) == 1:
            chain.append(readers[0].op)
            readers = [x.node for x in readers[0].inputs if x.node.op]
        op = self.replace(subgraphs=tuple(subgraphs), chain=tuple(reversed(chain)))
        if readers or not chain or type(chain[-1]) is not self.first or not op.can_follow():
            names = ", ".join(each.name for each in op.chain)
            raise MXNetError(f"its subgraph ({names}) is no {self.first.name} with followers")
        return op

    def can_follow(self) -> bool:
        """Whether it can run what comes after the layer."""
        return all(map(_is_unary, self.chain[1:]))

    @cached_property
    def key(self) -> str:
        return f"{self!r}{self.chain}"

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        return [self.chain[0].infer_shape(shapes[0]), *[(1,)] * (len(self.output_names()) - 1)]

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return self.result_dtype(UINT8 if is_never_negative(self.chain[-1]) else INT8)

    def followed(
        self, F: Namespace[Any], layer: Layer, ops: Sequence[Op], dtype: DType, *addend: Coded
    ) -> Any:
        values = layer.values(F)
        for op in ops:
            values = call(F, op, values, *(decoded(F, x) for x in addend if not _is_unary(op)))

        def wide() -> tuple[Any, Any]:
            if not all(clamp_limits(op) or has_slopes(op) or not _is_unary(op) for op in ops):
                return own_range(F, values)
            ends = [end for x in addend for end in x[1:]]
            return wide_range(F, roomy_step(F, layer.step_of_sums(F), layer.bias, *ends))

        return self.finished(F, values, dtype, wide)


def _is_unary(op: Op) -> bool:
    is_elementwise = (op.same_shape and "dtype" not in op.fields()) or isinstance(op, LeakyReLU)
    return (
        is_elementwise and len(op.input_names()) == len(op.result_names()) == 1 and not op.uses_mode
    )


class QuantizedConvolutionChain(_Chain):
    """Its parameters are float32. BatchNorm is folded into them, and the weight is then rounded."""

    name, first = "_sg_mkldnn_conv", Convolution
    outputs = ("output", "output_min", "output_max")
    auxiliary = ("mean", "var")
    # They repeat what the subgraph says.
    hints = tuple(f"with_{x}" for x in ("bn", "act", "relu", "sum", "postsum_act", "postsum_relu"))

    @property
    def norm(self) -> BatchNorm | None:
        return next((op for op in self.chain[1:2] if type(op) is BatchNorm), None)

    @property
    def followers(self) -> Sequence[Op]:
        return self.chain[2 if self.norm else 1 :]

    @property
    def has_sum(self) -> bool:
        return not all(map(_is_unary, self.followers))

    def can_follow(self) -> bool:
        others = [type(op) for op in self.followers if not _is_unary(op)]
        channel_axes = 1, -1 - len(self.chain[0].kernel)
        return others in ([], [ElemwiseAdd]) and (not self.norm or self.norm.axis in channel_axes)

    def input_names(self) -> tuple[str, ...]:
        addend = ("sum",) * self.has_sum
        ranges = (f"{name}_{end}" for name in ("data", *addend) for end in ("min", "max"))
        return (*self.chain[0].input_names(), *_NORM * bool(self.norm), *addend, *ranges)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        layer = self.chain[0]
        shapes = layer.parameter_shapes(data) | dict.fromkeys(_NORM, (layer.num_filter,))
        return {**shapes, "sum": layer.infer_shape(data)}

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": BYTES, "sum": BYTES}

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        data, *addend = (
            Coded(inputs[name], inputs[f"{name}_min"], inputs[f"{name}_max"])
            for name in ("data", "sum")
            if name in inputs
        )
        layer = rounded_layer(F, self.chain[0], data, *self._folded(F, inputs))
        return self.followed(F, layer, self.followers, dtype, *addend)

    def _folded(self, F: Namespace[Any], inputs: Mapping[str, Any]) -> tuple[Any, Any]:
        weight, bias = inputs["weight"], inputs.get("bias")
        if not self.norm:
            return weight, bias
        gamma, beta, mean, var = (inputs[name] for name in _NORM)
        factor = F.rsqrt(F._plus_scalar(var, scalar=self.norm.eps))
        factor = factor if self.norm.fix_gamma else F.elemwise_mul(factor, gamma)
        centred = F.elemwise_sub(bias, mean) if bias else F.negative(mean)
        column = F.reshape(factor, shape=(-1, *[1] * (len(weight.shape) - 1)))
        return F.broadcast_mul(weight, column), F.elemwise_add(
            F.elemwise_mul(centred, factor), beta
        )


class QuantizedDenseChain(MayGiveFloats, _Chain):
    """Its parameters are int8 codes, or with `channel_wise_quantize` float32."""

    name, first = "_sg_mkldnn_fully_connected", FullyConnected
    hints = ("with_eltwise", "with_relu")

    channel_wise_quantize: bool | None = None

    def input_names(self) -> tuple[str, ...]:
        names = self.chain[0].input_names()
        return (
            (*names, "min_data", "max_data") if self.channel_wise_quantize else with_ranges(names)
        )

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        shapes: Mapping[str, Shape] = self.chain[0].parameter_shapes(data)
        return shapes

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": BYTES} if self.channel_wise_quantize else STORED_AS_CODES

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        dense, *followers = self.chain
        if self.channel_wise_quantize:
            data = coded(inputs, "data")
            layer = rounded_layer(F, dense, data, inputs["weight"], inputs.get("bias"))
        else:
            layer = stored_layer(F, dense, inputs)
        return self.followed(F, layer, followers, dtype)


class _AttentionProduct(MayGiveFloats, Partition):
    """It computes in float32, on the numbers that its codes stand for."""

    operator: ClassVar[str]
    operands: ClassVar[tuple[str, ...]]

    heads: int

    def holding(self, subgraphs: Sequence[Any]) -> Self:
        return self.replace(subgraphs=tuple(subgraphs))

    def input_names(self) -> tuple[str, ...]:
        return with_ranges(self.operands)

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return dict.fromkeys(self.operands, BYTES)

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return self.result_dtype(INT8)

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        operands = [decoded(F, coded(inputs, name)) for name in self.operands]
        values = getattr(F, self.operator)(*operands, heads=self.heads)
        return self.finished(F, values, dtype, lambda: own_range(F, values))


class QuantizedScores(_AttentionProduct):
    name, operator = "_sg_mkldnn_selfatt_qk", "_contrib_interleaved_matmul_selfatt_qk"
    operands = ("queries_keys_values",)


class QuantizedAttended(_AttentionProduct):
    name, operator = "_sg_mkldnn_selfatt_valatt", "_contrib_interleaved_matmul_selfatt_valatt"
    operands = ("queries_keys_values", "attention")


QUANTIZED_PARTITIONS: Mapping[str, type[Partition]] = {
    cls.name: cls
    for cls in (QuantizedConvolutionChain, QuantizedDenseChain, QuantizedScores, QuantizedAttended)
}
