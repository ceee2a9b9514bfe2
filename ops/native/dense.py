"""FullyConnected in inference, as a 1x1 convolution: its weights are packed once."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain
from addback.ops.native import convolution

MIN_ROWS = 4  # below, the product only streams the weights, and a second copy of them gains nothing


@kernel("native", FullyConnected)
def forward(op: FullyConnected, call: Call) -> Kernel:
    hidden, features = call.inputs[1].shape
    rows = call.inputs[0].size // features
    require(call.keeps_derived and rows >= MIN_ROWS, "packing the weights would not pay")
    image, result = (Spec((1, width, 1, rows), layout="nhwc") for width in (features, hidden))
    specs = [image, Spec((hidden, features, 1, 1)), Spec((hidden,))][: len(call.inputs)]
    pointwise = Convolution(kernel=(1, 1), num_filter=hidden, no_bias=op.no_bias)
    inner = convolution.forward(pointwise, call._replace(inputs=specs, outputs=[result]))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        inner.emit(builder, list(map(Tensor.seen_as, inputs, specs)), outputs, adds)

    return inner._replace(
        takes=[plain(spec) for spec in call.inputs], gives=call.outputs, emit=emit
    )
