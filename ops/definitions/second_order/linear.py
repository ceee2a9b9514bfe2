"""Second derivatives of operators that are linear in one input, or in each of two.

They are the operator itself and its own gradients, so they run on the same kernels.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Backward, Namespace, input_gradients, second_rule
from addback.ops.operator import Op

# The attributes that take away the constant which an operator adds.
_WITHOUT_OFFSET: dict[str, dict[str, Any]] = {
    "Pad": {"constant_value": 0.0},
    "SequenceMask": {"value": 0.0},
    "_image_normalize": {"mean": (0.0,)},
}


@second_rule(*_WITHOUT_OFFSET, "diag", "tile", "repeat", "_np_cumsum", "_image_to_tensor")
@second_rule("take", "pick", "batch_take", "gather_nd", "scatter_nd", "_contrib_index_copy")
@second_rule("SequenceLast", "SequenceReverse", "_index_assign", "GridGenerator")
@second_rule("_contrib_ROIAlign", "_contrib_PSROIPooling")
@second_rule("_contrib_BilinearResize2D", "_contrib_AdaptiveAvgPooling2D")
def linear(
    F: Namespace[Any], op: Backward, heads: list[Any], inputs: list[Any], needed: Sequence[bool]
) -> list[Any]:
    """`backward` is the operator's transpose, so the operator is the gradient of `backward`."""
    forward = op.forward.replace(**_WITHOUT_OFFSET.get(op.forward.name, {}))
    reads = ("grad", *forward.input_names()) if "inputs" in op.input_names() else op.input_names()
    known = dict(zip(reads, inputs)) | dict(zip(op.output_names(), heads))

    def applied(values: dict[str, Any]) -> Any:
        operands = [
            values[name] if name in values else F._full(shape=shape, dtype=dtype, value=0)
            for name, shape, dtype in zip(forward.input_names(), op.shapes, op.dtypes)
        ]
        return F.apply(forward, operands)[0]

    result = applied(known)
    if forward.name == "GridGenerator":  # a flow is added to the pixels' own positions
        result = F.elemwise_sub(result, applied({}))
    return [result, *[None] * (len(inputs) - 1)]


@second_rule("FullyConnected", "Convolution", "Deconvolution")
def _bilinear(
    F: Namespace[Any], op: Backward, heads: list[Any], inputs: list[Any], needed: Sequence[bool]
) -> list[Any]:
    """The gradient of either factor is linear in `grad` and in the other factor."""
    known = dict(zip(op.input_names(), inputs))
    head_of = dict(zip(op.output_names(), heads))
    grad, forward = known["grad"], op.forward
    unbiased = forward.replace(no_bias=True)
    found = {}
    terms: list[Any] = []
    for side, (name, other) in enumerate([("data", "weight"), ("weight", "data")]):
        if name in head_of:
            factors = [head_of[name], known[other]][:: -1 if side else 1]
            bias = [head_of["bias"]] if side and "bias" in head_of else []
            terms += F.apply(forward if bias else unbiased, factors + bias)
            found[other] = _gradient_of_factor(F, unbiased, factors, grad, 1 - side)
    found["grad"] = reshaped(F, reduce(F.elemwise_add, terms), grad.shape)
    return [found.get(name) for name in op.input_names()]


def _gradient_of_factor(F: Namespace[Any], op: Op, factors: list[Any], grad: Any, side: int) -> Any:
    return input_gradients(F, op, factors, [grad], [grad], [side == 0, side == 1])[side]


@second_rule("UpSampling")
def _upsampling(F: Namespace[Any], op: Any, *arrays: Any) -> Sequence[Any]:
    return (_bilinear if op.forward.sample_type == "bilinear" else linear)(F, op, *arrays)
