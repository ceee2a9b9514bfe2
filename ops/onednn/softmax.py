"""softmax and log_softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.nn.softmax import LogSoftmax, Softmax
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last
from addback.ops.onednn.elementwise import copy_nan
from addback.ops.onednn.primitive import primitive


def _problem(op: Softmax | LogSoftmax, call: Call) -> tuple[Spec, tuple[Any, Any, int]]:
    """The operands' spec, and the algorithm, memory desc and axis."""
    require(op.divisor == 1 and not op.use_length, "it has no temperature or length")
    spec = call.outputs[0]
    axis = op.axis % len(spec.shape)
    size, inner = spec.shape[axis], math.prod(spec.shape[axis + 1 :])
    if axis == 1 and any(x.same_bytes(channels_last(spec)) for x in call.inputs):
        spec, inner = channels_last(spec), 1 if len(spec.shape) <= 5 else inner
    rows = (spec.size // size // inner, size)
    desc = dnnl.Desc(rows, "ab") if inner == 1 else dnnl.Desc((*rows, inner), "abc")
    is_log = isinstance(op, LogSoftmax)
    return spec, (
        dnnl.Algorithm.softmax_log if is_log else dnnl.Algorithm.softmax_accurate,
        desc,
        1,
    )


@kernel("onednn", Softmax, LogSoftmax)
def forward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    inner = primitive(dnnl.softmax(*problem), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})
    sizes = dict(zip(("outer", "size", "inner"), (*problem[1].dims, 1)))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        inner.emit(builder, inputs, outputs, adds)
        # oneDNN leaves plausible numbers beside a NaN.
        builder.helper(
            *_native.kernel("spread_nan", sizes, x=outputs[0], out=outputs[0]), "NaN check"
        )

    return inner._replace(emit=emit)


@kernel("onednn", Softmax, LogSoftmax, method="backward")
def backward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    descriptor = dnnl.softmax_backward(dnnl.softmax(*problem), *problem)
    takes = {dnnl.DIFF_DST: spec, dnnl.DST: spec}
    inner = primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        inner.emit(builder, inputs, outputs, adds)
        copy_nan(builder, inputs[1], outputs[0])  # on AVX-512, oneDNN's exp makes it infinite

    return inner._replace(emit=emit) if isinstance(op, LogSoftmax) else inner
