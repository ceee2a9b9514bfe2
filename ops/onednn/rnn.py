"""RNN inference, a layer at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Opaque, Spec
from addback.core.steps import Tensor
from addback.ops.definitions.nn.rnn import RNN
from addback.ops.lowering.builder import Builder, Recipe
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain
from addback.ops.lowering.transfer import reorder_routine, transfer
from addback.ops.onednn import faults

# For each of oneDNN's gates, MXNet's.
_GATES = {"rnn_tanh": (0,), "lstm": (0, 1, 2, 3), "gru": (1, 0, 2)}


def _part(tensor: Tensor, start: int, size: int) -> Tensor:
    return tensor.seen_as(Spec((size,)), 4 * start)


class _Layer:
    def __init__(self, op: RNN, number: int, data: Spec) -> None:
        steps, batch, features = data.shape
        self.op, self.hidden, self.gates = op, op.state_size, _GATES[op.mode]
        self.offsets = op.parameter_slices(features)[number]
        ways = len(self.offsets)
        self.name = op.key, features, number
        self.widths = ways * self.hidden if number else features, self.hidden
        self.output = Spec((steps, batch, ways * self.hidden))
        self.state_size = ways * batch * self.hidden
        # GRU's last gate keeps its two biases apart, because the reset gate scales one of them.
        self.bias = Spec((1, ways, len(self.gates) + (op.mode == "gru"), self.hidden))
        self.weight_dims = [(1, ways, n, len(self.gates), self.hidden) for n in self.widths]
        self.descriptor: Any = dnnl.rnn(
            op.mode,
            ways == 2,
            Spec((steps, batch, self.widths[0])).describe(),
            Spec((1, ways, batch, self.hidden)).describe(),
            *(dnnl.Desc(dims, "any") for dims in self.weight_dims),
            self.bias.describe(),
            self.output.describe(),
        )

    def derive(self, builder: Builder, parameters: Tensor) -> list[Tensor]:
        """The input weights, the state weights and the bias, as oneDNN takes them."""
        descs = [self.descriptor.desc(number) for number in (dnnl.WEIGHTS, dnnl.WEIGHTS_ITER)]
        specs = [Spec(dims, layout=Opaque(desc)) for dims, desc in zip(self.weight_dims, descs)]
        recipes: list[Recipe] = [partial(self._pack, 0), partial(self._pack, 1), self._sum_biases]
        return [
            builder.derive((self.name, part), [parameters], spec, recipe)
            for part, (spec, recipe) in enumerate(zip([*specs, self.bias], recipes))
        ]

    def _pack(self, which: int, builder: Builder, sources: Tensors, result: Tensor) -> None:
        gathered, size = builder.temporary(plain(result.spec)), self.hidden * self.widths[which]
        starts = [offsets[which] + gate * size for offsets in self.offsets for gate in self.gates]
        for position, start in enumerate(starts):
            transfer(
                builder,
                _part(sources[0], start, size),
                _part(gathered, position * size, size),
                "reorder",
            )
        by_gate = dnnl.Desc(self.weight_dims[which], "abdec")
        routine = reorder_routine(by_gate, result.spec.describe(), adds=False)
        builder.run(routine, [gathered], [result], kind="reorder", detail="weights")

    def _sum_biases(self, builder: Builder, sources: Tensors, result: Tensor) -> None:
        size, total = self.hidden, builder.temporary(self.bias)
        for way, (_, _, *biases) in enumerate(self.offsets):
            for side, start in enumerate(biases):
                for position, gate in enumerate(self.gates):
                    is_apart = self.op.mode == "gru" and (side, gate) == (1, 2)
                    target = _part(
                        total, (way * self.bias.shape[2] + position + is_apart) * size, size
                    )
                    source = _part(sources[0], start + gate * size, size)
                    transfer(builder, source, target, "reorder", adds=side == 1 and not is_apart)
        transfer(builder, total, result, "reorder")


@kernel("onednn", RNN)
def forward(op: RNN, call: Call) -> Kernel:
    faults.decline_rnn(op)
    require(op.is_plain and not op.projection_size, "no lengths, projection or clipping")
    require(not op.is_random, "no kernel with dropout")
    require(not op.training, "it keeps no history for backward")
    layers = [_Layer(op, number, call.inputs[0]) for number in range(op.num_layers)]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        data, parameters, *states = inputs
        finals = outputs[1:] or [builder.temporary(state.spec) for state in states]
        numbers = [
            *(dnnl.SRC, dnnl.WEIGHTS, dnnl.WEIGHTS_ITER, dnnl.BIAS),
            *(dnnl.SRC_ITER, dnnl.SRC_ITER_C)[: len(states)],
            *(dnnl.DST, dnnl.DST_ITER, dnnl.DST_ITER_C)[: 1 + len(states)],
        ]
        for number, layer in enumerate(layers):
            result = outputs[0] if layer is layers[-1] else builder.temporary(layer.output)
            own = partial(_part, start=number * layer.state_size, size=layer.state_size)
            reads = [data, *layer.derive(builder, parameters), *map(own, states)]
            builder.run(layer.descriptor.routine(numbers), reads, [result, *map(own, finals)])
            data = result

    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, call.outputs, emit, detail=layers[0].descriptor.implementation)
