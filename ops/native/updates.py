"""The optimizers' steps, each in one pass over memory, and the forms that are made of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops import formula
from addback.ops.definitions.optimizer import gradients, lamb, updates
from addback.ops.definitions.optimizer.forms import Form
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, scalar_positions
from addback.ops.lowering.evaluate import NativeStep, evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import plain, shared_layout
from addback.ops.lowering.transfer import transfer

NATIVE_UPDATES = (
    updates.SgdUpdate,
    updates.SgdMomUpdate,
    updates.NagMomUpdate,
    updates.AdamUpdate,
    updates.RmsPropUpdate,
    updates.CenteredRmsPropUpdate,
    updates.AdaGradUpdate,
    updates.AdaDeltaUpdate,
    updates.FtrlUpdate,
    updates.SignSgdUpdate,
    updates.SignumUpdate,
    updates.FtmlUpdate,
    updates.AdamWUpdate,
    lamb.LambDirection,
    lamb.LambStep,
    lamb.LambUpdate,
)

Step = type[updates.Update]
_NUMBER = Spec((1,))
(_X,) = formula.inputs(1)


def update_step(op: updates.Update, inputs: Tensors, outputs: Tensors) -> NativeStep:
    return _routine(type(op), scalar_positions(op), dict(zip(op.inputs, inputs)), outputs)


def _routine(
    step: Step, scalars: Mapping[str, int], inputs: Mapping[str, Tensor], outputs: Tensors
) -> NativeStep:
    """An input that is named like a common setting replaces that scalar."""
    parameters = {"size": outputs[0].spec.size, **scalars}
    if "clip_grad" in parameters:
        parameters["clip_gradient"] = parameters.pop("clip_grad")
    if step is not lamb.LambStep:
        parameters = dict.fromkeys(updates.COMMON, -1) | parameters
    operands = {f"loaded_{n}" if n in updates.COMMON else n: x for n, x in inputs.items()}
    operands |= zip(["out", *(f"new_{state}" for state in step.auxiliary)], outputs, strict=True)
    return _native.kernel(step.name, parameters, **operands)


def _emit_step(
    builder: Builder,
    step: Step,
    scalars: Mapping[str, int],
    inputs: Mapping[str, Tensor],
    outputs: Tensors,
) -> None:
    if step is not lamb.LambUpdate:
        return builder.run(*_routine(step, scalars, inputs, outputs))
    first, second = (
        {n: scalars[n] for n in x.scalars} for x in (lamb.LambDirection, lamb.LambStep)
    )
    weight, direction = inputs["weight"], builder.temporary(outputs[0].spec)
    builder.run(*_routine(lamb.LambDirection, first, inputs, [direction, *outputs[1:]]))
    operands = {"weight": weight, "g": direction}
    for name, tensor in (("r1", weight), ("r2", direction)):
        squares, operands[name] = builder.temporary(_NUMBER), builder.temporary(_NUMBER)
        _sum_squares(builder, tensor, squares)
        builder.run(*evaluation(formula.sqrt(_X), [squares], operands[name], False, 1))
    builder.run(*_routine(lamb.LambStep, second, operands, outputs[:1]))


def _sum_squares(builder: Builder, tensor: Tensor, out: Tensor) -> None:
    flat = tensor.seen_as(Spec((tensor.spec.size,)))
    builder.run(*evaluation(_X * _X, [flat], out, False, builder.threads, "sum", flat.spec.shape))


def _element(tensor: Tensor, index: int) -> Tensor:
    return Tensor(tensor.buffer, _NUMBER, tensor.offset + index * _NUMBER.nbytes)


def _taken(step: Step, inputs: Mapping[str, Spec]) -> dict[str, Spec]:
    layout = shared_layout([x for name, x in inputs.items() if name not in step.numbers])
    return {n: plain(x) if n in step.numbers else x.laid_out(layout) for n, x in inputs.items()}


@kernel("native", *NATIVE_UPDATES)
def update(op: updates.Update, call: Call) -> Kernel:
    takes = _taken(type(op), dict(zip(op.inputs, call.inputs)))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        _emit_step(builder, type(op), scalar_positions(op), dict(zip(takes, inputs)), outputs)

    arrays = [i for i, name in enumerate(takes) if name not in op.numbers]
    in_place = dict.fromkeys(range(len(call.outputs)), arrays)
    if isinstance(op, lamb.LambUpdate):  # its last step reads the weight again
        in_place |= {index: [position] for index, position in enumerate(op.updates, 1)}
    return Kernel(list(takes.values()), [takes["weight"]] * len(call.outputs), emit, in_place)


@kernel("native", Form)
def form(op: Form, call: Call) -> Kernel:
    step, count = op.step, op.count
    takes: list[Spec | None] = [None] * len(call.inputs)  # a weight with a master is never read
    for part in op.parts:
        given = {name: call.inputs[part.inputs[name]] for name in step.inputs}
        for name, spec in _taken(step, given).items():
            takes[part.inputs[name]] = spec
    for position in range(len(takes) - len(op.shared), len(takes)):
        takes[position] = plain(call.inputs[position])
    read = [position for position, spec in enumerate(takes) if spec is not None]
    output_of = {position: index for index, position in enumerate(op.updates, count)}

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        at = dict(zip(read, inputs))
        for i, part in enumerate(op.parts):
            operands = {name: at[part.inputs[name]] for name in step.inputs}
            if op.is_preloaded:
                operands |= {n: _element(at[part.inputs[x]], i) for n, x in op.listed.items()}
            stepped = outputs[output_of.get(part.inputs["weight"], i)]
            states = [outputs[output_of[part.inputs[name]]] for name in step.auxiliary]
            _emit_step(builder, step, part.scalars, operands, [stepped, *states])
            if stepped is not outputs[i]:
                transfer(builder, stepped, outputs[i], "kernel")

    weights = [part.inputs["weight"] for part in op.parts]
    gives = [takes[position] for position in (*weights, *op.updates)]
    in_place = {index: {position} for index, position in enumerate((*weights, *op.updates))}
    return Kernel(takes, gives, emit, in_place)


@kernel("native", gradients.SumsOfSquares)
def sums_of_squares(op: gradients.SumsOfSquares, call: Call) -> Kernel:
    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        for index, tensor in enumerate(inputs):
            _sum_squares(builder, tensor, _element(outputs[0], index))

    return Kernel([x.laid_out(shared_layout([x])) for x in call.inputs], call.outputs, emit)
