"""RNN: a few large products for each layer and direction, and a loop over time between them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.strides import Region
from addback.ops import formula
from addback.ops.definitions.nn.rnn import RNN
from addback.ops.definitions.shared import masks
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import copying, evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain
from addback.ops.native import multiply as products
from addback.ops.native.dropout import draw_mask
from addback.ops.native.multiply import Finish, multiply, packed


def _item(tensor: Tensor, index: int) -> Tensor:
    return tensor.cut(0, index, 1).split(tensor.spec.shape[1:])


class _Layers:
    """One call's operands. A run is one direction of one layer; sequences are matrices of rows."""

    def __init__(self, builder: Builder, op: RNN, inputs: Tensors, mask: Tensor | None) -> None:
        self.builder, self.op, self.size, self.mask = builder, op, op.hidden_size, mask
        data, self.parameters, *self.states = inputs
        self.steps, self.batch, self.features = data.spec.shape
        self.rows, self.gates = self.steps * self.batch, op.gates * op.state_size
        self.data = data.split((self.rows, self.features))
        self.sequence_spec = Spec((self.rows, op.directions * self.size))
        self._layout = op.layout(self.features)[0]

    def runs(self, layer: int) -> range:
        return range(layer * self.op.directions, (layer + 1) * self.op.directions)

    def reverses(self, run: int) -> bool:
        return run % self.op.directions == 1

    def weights(self, flat: Tensor, run: int) -> list[Tensor]:
        """W_i, W_h, b_i, b_h and perhaps W_p, within the parameters or their gradient."""
        parts = self._layout[run]
        return [flat.part(Region.row_major(shape)._replace(start=start)) for start, shape in parts]

    def new_sequence(self) -> Tensor:
        return self.builder.temporary(self.sequence_spec)

    def half(self, sequence: Tensor, run: int) -> Tensor:
        return sequence.cut(1, run % self.op.directions * self.size, self.size)

    def state_of(self, history: Tensor, which: int) -> Tensor:
        """h (0) or c (1) after each step."""
        if which:
            return history.cut(1, self.gates, self.op.state_size)
        return history.cut(1, history.spec.shape[1] - self.size, self.size)

    def at_time(self, sequence: Tensor, time: int, count: int = 1) -> Tensor:
        return sequence.cut(0, time * self.batch, count * self.batch)

    def copy(self, source: Tensor, target: Tensor, adds: bool = False) -> None:
        self.builder.run(*copying(source, target, adds, self.builder.threads))

    def masked(self, source: Tensor, layer: int, target: Tensor, run: int | None = None) -> None:
        """Emit target = source times the dropout after `layer`, or that of one of its runs."""
        if self.mask is None or layer == self.op.num_layers - 1:
            return None if source is target else self.copy(source, target)
        mask = _item(self.mask, layer).split(self.sequence_spec.shape)
        factors = [source, mask if run is None else self.half(mask, run)]
        x, kept = formula.inputs(2)
        return self.builder.run(*evaluation(x * kept, factors, target, False, self.builder.threads))

    def output(self, layer: int, histories: Sequence[Tensor], target: Tensor) -> Tensor:
        for run in self.runs(layer):
            self.masked(self.state_of(histories[run], 0), layer, self.half(target, run), run)
        return target

    def loop(self, name: str, run: int, extra: dict[str, int], **operands: Tensor | None) -> None:
        flops = 2 * self.batch * self.size * self.gates
        parameters = {
            "mode": self.op.mode,
            "steps": self.steps,
            "batch": self.batch,
            "size": self.op.state_size,
            "projected": self.op.projection_size or 0,
            **extra,
        }
        parameters["threads"] = self.builder.threads if flops > products.SERIAL_FLOPS else 1
        parameters["reverses"] = self.reverses(run)
        operands |= dict(zip(("state", "cell"), (_item(x, run) for x in self.states)))
        self.builder.run(
            *_native.kernel(name, parameters, **operands),
            flops=flops * self.steps,
            detail="recurrence",
        )

    def histories(self, whole: Tensor | None) -> list[Tensor]:
        """That of each run: parts of `whole`, or without it new."""
        spec = Spec((self.rows, self.op.history_shape(self.steps, self.batch)[-1]))
        runs = range(len(self._layout))
        return [
            _item(whole, run).seen_as(spec) if whole else self.builder.temporary(spec)
            for run in runs
        ]

    def forward(self, histories: Sequence[Tensor]) -> None:
        sequence = self.data
        for layer in range(self.op.num_layers):
            if layer:
                sequence = self.output(layer - 1, histories, self.new_sequence())
            for run in self.runs(layer):
                of_input, of_state, input_bias, state_bias, *rest = self.weights(
                    self.parameters, run
                )
                x = histories[run].cut(1, 0, self.gates)
                multiply(
                    self.builder, sequence, of_input.swapped(), x, finish=Finish(bias=input_bias)
                )
                weights = self.packed([each.swapped() for each in (of_state, *rest)])
                self.loop("recurrence", run, {}, **weights, bias=state_bias, history=histories[run])

    def packed(self, matrices: Sequence[Tensor]) -> dict[str, Any]:
        return {
            name: packed(self.builder, x) for name, x in zip(("weights", "projection"), matrices)
        }


def _check(op: RNN, data: Spec) -> None:
    require(op.is_plain, "no lengths or clipping")
    mask_size = op.num_layers * data.shape[0] * data.shape[1] * op.directions * op.state_size
    require(not op.is_random or mask_size <= masks.PERIOD, "the mask is too large")


@kernel("native", RNN)
def forward(op: RNN, call: Call) -> Kernel:
    _check(op, call.inputs[0])
    gives = {
        name: spec
        for name, spec, wanted in zip(op.result_names(), call.outputs, call.wanted)
        if wanted or name == "mask"
    }

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        named = dict(zip(gives, outputs))
        if "mask" in named:
            draw_mask(builder, op.p, named["mask"])
        layers = _Layers(builder, op, inputs, named.get("mask"))
        histories = layers.histories(named.get("history"))
        layers.forward(histories)
        if "output" in named:
            layers.output(
                op.num_layers - 1, histories, named["output"].seen_as(layers.sequence_spec)
            )
        for which, name in enumerate(op.output_names()[1:]):
            for run, history in enumerate(histories if name in named else ()):
                time = 0 if layers.reverses(run) else layers.steps - 1
                layers.copy(
                    layers.at_time(layers.state_of(history, which), time), _item(named[name], run)
                )

    results = [gives.get(name) for name in op.result_names()]
    return Kernel([plain(spec) for spec in call.inputs], results, emit, detail="product")


@kernel("native", RNN, method="backward")
def backward(op: RNN, call: Call) -> Kernel:
    names, count = call.op.input_names(), len(op.output_names())
    _check(op, call.inputs[count])
    # The gradients of the states are worked in, so they exist whether they are wanted or not.
    gives = [spec if i > 1 or call.wanted[i] else None for i, spec in enumerate(call.outputs)]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        named, given = dict(zip(names, inputs)), iter(zip(outputs, adds))
        for_data, for_parameters = (next(given) if wanted else None for wanted in call.wanted[:2])
        for_states = [tensor for tensor, _ in given]
        layers = _Layers(
            builder, op, inputs[count : count + len(op.input_names())], named.get("mask")
        )
        histories = layers.histories(named.get("history"))
        if "history" not in named:  # outside training none is kept
            layers.forward(histories)
        for which, target in enumerate(for_states):
            last = formula.inputs(1)[0] if op.state_outputs else formula.as_term(0)
            builder.run(*evaluation(last, inputs[1 + which :], target, False, call.threads))
        grad = inputs[0].seen_as(layers.sequence_spec)
        for layer in reversed(range(op.num_layers)):
            below = (layers.new_sequence(), False) if layer else for_data
            sequence = (
                layers.output(layer - 1, histories, layers.new_sequence())
                if layer and for_parameters
                else layers.data
            )
            for run in layers.runs(layer):
                found = _through_time(
                    layers, run, layers.half(grad, run), histories[run], for_states
                )
                if for_parameters:
                    _weight_gradients(layers, run, sequence, histories[run], found, *for_parameters)
                if below:
                    of_input = layers.weights(layers.parameters, run)[0]
                    target = below[0].seen_as(Spec((layers.rows, of_input.spec.shape[1])))
                    multiply(builder, found.x, of_input, target, below[1] or layers.reverses(run))
            if layer and below:
                grad = below[0]
                layers.masked(grad, layer - 1, grad)

    return Kernel(
        [plain(spec) for spec in call.inputs], gives, emit, accumulates={0, 1}, detail="product"
    )


class _StepGradients(NamedTuple):
    """Those of the results of each step's products."""

    x: Tensor  # with the input
    u: Tensor  # with the state
    h: Tensor | None  # of the projection


def _through_time(
    layers: _Layers, run: int, grad: Tensor, history: Tensor, for_states: Tensors
) -> _StepGradients:
    builder, op, spec = layers.builder, layers.op, Spec((layers.rows, layers.gates))
    for_x = builder.temporary(spec)
    for_u = builder.temporary(spec) if op.mode == "gru" else None
    for_h = builder.temporary(Spec((layers.rows, layers.size))) if op.projection_size else None
    _, of_state, _, _, *rest = layers.weights(layers.parameters, run)
    layers.loop(
        "recurrence_backward",
        run,
        {"grad_pitch": op.directions * layers.size},
        grad=grad,
        history=history,
        for_x=for_x,
        for_u=for_u,
        for_h=for_h,
        **layers.packed([of_state, *rest]),
        **dict(zip(("state_grad", "cell_grad"), (_item(x, run) for x in for_states))),
    )
    return _StepGradients(for_x, for_u or for_x, for_h)


def _weight_gradients(
    layers: _Layers,
    run: int,
    sequence: Tensor,
    history: Tensor,
    grads: _StepGradients,
    flat: Tensor,
    adds: bool,
) -> None:
    builder, later = layers.builder, layers.steps - 1
    of_input, of_state, input_bias, state_bias, *rest = layers.weights(flat, run)
    multiply(builder, grads.x.swapped(), sequence, of_input, adds)
    # Each step read the state of the one before, and the first the given one.
    olds = builder.temporary(Spec((layers.rows, layers.size)))
    first, others, before = (later, 0, 1) if layers.reverses(run) else (0, 1, 0)
    layers.copy(_item(layers.states[0], run), layers.at_time(olds, first))
    if later:
        layers.copy(
            layers.at_time(layers.state_of(history, 0), before, later),
            layers.at_time(olds, others, later),
        )
    multiply(builder, grads.u.swapped(), olds, of_state, adds)
    sum_channels(builder, grads.x, input_bias, adds)
    sum_channels(builder, grads.u, state_bias, adds)
    if grads.h:
        size = layers.op.state_size
        multiply(
            builder,
            grads.h.swapped(),
            history.cut(1, layers.gates + size, size),
            rest[0],
            adds,
        )
