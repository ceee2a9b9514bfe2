"""A layer with a channels-last `layout`, on a library's kernels for the usual one.

Its arrays are the very bytes that those kernels work on, so only a weight is ever moved.
"""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.ops.definitions.nn.channels_last import ChannelsLast, to_first
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.choice import choose
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.lowering.lower import lower
from addback.ops.lowering.transfer import reorder


def _as_first(spec: Spec) -> Spec:
    """The bytes of a plain array, as the layer sees them."""
    return channels_last(Spec(to_first(spec.shape), spec.dtype))


def register_channels_last(library: str) -> None:
    @kernel(library, ChannelsLast)
    def forward(op: ChannelsLast, call: Call) -> Kernel:
        specs, result = list(map(_as_first, call.inputs)), _as_first(call.outputs[0])
        inner = call._replace(op=op.layer, inputs=specs, outputs=[plain(result)], homes=())
        choice = choose(inner, [library, "numpy"])
        require(choice.library == library, "it has no kernel for this layer")

        def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
            data, *parameters = (x.seen_as(spec) for x, spec in zip(inputs, specs))
            if parameters:  # derived, so that a constant weight is still packed only once
                weight = parameters[0]
                parameters[0] = builder.derive("plain", [weight], plain(weight.spec), reorder)
            req = OpReq.kAddTo if adds[0] else OpReq.kWriteTo
            target = Destination(req, result, outputs[0].seen_as(result))
            lower(builder, op.layer, builder.label.node, [data, *parameters], [target], [library])

        return Kernel(list(map(plain, call.inputs)), call.outputs, emit, accumulates={0})
