"""Running a Sample in one way. Each trial yields a line for each fault that it finds."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from addback.autograd import backward
from addback.core.context import cpu
from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.executor.executor import Executor
from addback.ndarray import NDArray
from addback.ndarray.autograd.tape import modes
from addback.testing.comparison import mismatch
from addback.testing.guards import (
    SPARSE,
    Guarded,
    applies,
    guarded,
    guarded_overlapping,
    memory_faults,
    poison,
    thinned,
)
from addback.testing.sample import OperatorSample, Sample

T = TypeVar("T")
S = TypeVar("S", bound=Sample)
Gradients = Mapping[int, Array]  # by input position


class Alias(NamedTuple):
    """An output in the memory of an input."""

    output: int
    source: int
    shift: int | None  # how far from the input it starts; None: it is that very array


class Combination(NamedTuple):
    """`layouts` are repeated over the inputs, and `reqs` over the outputs or the gradients."""

    library: str | None = None
    layouts: tuple[str, ...] = ("default",)
    reqs: tuple[str, ...] = ()  # none: the outputs are new
    alias: Alias | None = None


def call(sample: OperatorSample, how: Combination) -> Iterator[str]:
    """One imperative call, whose destinations have the last of the layouts."""
    layouts, out_layout = _repeated(how.layouts, len(sample.inputs)), how.layouts[-1]
    if how.alias:
        layouts[how.alias.source] = out_layout
    sample = _as_stored(sample, layouts)
    inputs = _guarded_inputs(sample, layouts)
    reqs = _repeated(how.reqs, len(sample.outputs))
    before = list(map(_old_contents, sample.shapes, sample.dtypes, reqs))
    outs = [_destination(values, out_layout) for values in before]
    if how.alias:
        output, source, shift = how.alias
        if shift is None:
            inputs[source] = outs[output] = guarded(sample.inputs[source], out_layout)
        else:
            pair = sample.inputs[source], before[output]
            inputs[source], outs[output] = guarded_overlapping(*pair, out_layout, shift)
    for out, req, values in zip(outs, reqs, sample.outputs):
        out.expect(req, values, sample.tolerance)

    options = {"out": [out.array for out in outs], "req": reqs} if outs else {}
    with sample.running_on(how.library), modes(training=sample.training):
        results = sample.apply([x.array for x in inputs], **options)
    if not outs:
        yield from _output_faults(sample, results)
    elif any(y is not out.array for y, out in zip(results, outs, strict=True)):
        yield "did not return the arrays given as out"
    named = dict(zip(sample.names, inputs)) | {f"out {i}": y for i, y in enumerate(outs)}
    yield from memory_faults(named)


def executor(sample: Sample, how: Combination, gradients: Gradients) -> Iterator[str]:
    """Forward and backward in a graph. `gradients` has those expected."""
    sample = _as_stored(sample, how.layouts)
    inputs = _guarded_inputs(sample, how.layouts)
    reqs = dict(zip(gradients, _repeated(how.reqs, len(gradients))))
    grads = {}
    for i, layout in zip(gradients, _repeated(how.layouts[::-1], len(gradients))):
        like = sample.inputs[i]
        grads[i] = _destination(_old_contents(like.shape, like.dtype, reqs[i]), layout)
        grads[i].expect(reqs[i], gradients[i], sample.tolerance)
    with sample.running_on(how.library):
        bound = bind(sample, [x.array for x in inputs], {i: grads[i].array for i in grads}, reqs)
        yield from _output_faults(sample, bound.forward(is_train=sample.training))
        bound.backward(_guarded_heads(sample, how.layouts[0]))
    named = {f"gradient of {sample.names[i]}": grad for i, grad in grads.items()}
    yield from memory_faults(dict(zip(sample.names, inputs)) | named)


def autograd(sample: Sample, how: Combination, gradients: Gradients) -> Iterator[str]:
    """As `executor`, on the tape."""
    sample = _as_stored(sample, how.layouts)
    inputs = _guarded_inputs(sample, how.layouts)
    reqs = dict(zip(gradients, _repeated(how.reqs, len(gradients))))
    with sample.running_on(how.library):
        results, found = recorded(sample, [x.array for x in inputs], reqs, how.layouts[0])
    yield from _output_faults(sample, results)
    for i, req in reqs.items():
        old = _old_contents(found[i].shape, found[i].dtype, req)
        wanted = {"write": gradients[i], "add": old + gradients[i], "null": old}[req]
        if fault := mismatch(found[i], np.asarray(wanted), sample.tolerance):
            yield f"gradient of {sample.names[i]}: {fault}"
    yield from memory_faults(dict(zip(sample.names, inputs)))


def bind(
    sample: Sample, arrays: Sequence[NDArray], grads: Mapping[int, NDArray], reqs: Mapping[int, str]
) -> Executor:
    names = sample.names
    variables = dict(zip(names, arrays))
    named_grads, named_reqs = {names[i]: grads[i] for i in grads}, {names[i]: reqs[i] for i in reqs}
    return sample.symbol().bind(cpu(), variables, named_grads, named_reqs, variables)


def recorded(
    sample: Sample, arrays: Sequence[NDArray], reqs: Mapping[int, str], head_layout: str
) -> tuple[list[NDArray], Gradients]:
    """The outputs and gradients that the tape gives."""
    for i, req in reqs.items():
        arrays[i].attach_grad(req)
        grad_of(arrays[i])[...] = _old_contents(arrays[i].shape, arrays[i]._spec.dtype, req)
    with modes(recording=True, training=sample.training):
        results = sample.apply(arrays)
    backward(results, _guarded_heads(sample, head_layout), train_mode=sample.training)
    return results, {i: grad_of(arrays[i]).asnumpy() for i in reqs}


def grad_of(array: NDArray) -> NDArray:
    grad: NDArray = array.grad
    return grad


def _as_stored(sample: S, layouts: Sequence[str]) -> S:
    if set(layouts).isdisjoint(SPARSE):
        return sample
    specs = [Spec(x.shape, x.dtype) for x in sample.inputs]
    for i, layout in enumerate(_repeated(layouts, len(specs))):
        if layout in SPARSE and applies(layout, specs[i].shape):
            specs[i] = specs[i].stored_as(layout)
    return sample.stored_as(specs)


def _destination(old: Array, layout: str) -> Guarded:
    """A sparse one lacks some keys, so that a result both meets old ones and brings new ones."""
    return guarded(thinned(old, 2) if layout in SPARSE else old, layout)


def _guarded_inputs(sample: Sample, layouts: Sequence[str]) -> list[Guarded]:
    layouts = _repeated(layouts, len(sample.inputs))
    inputs = [guarded(x, layout, is_input=True) for x, layout in zip(sample.inputs, layouts)]
    for position, values in sample.updates.items():
        inputs[position].expect("write", values, sample.tolerance)
    return inputs


def _guarded_heads(sample: Sample, layout: str) -> list[NDArray]:
    return [guarded(head, layout, is_input=True).array for head in sample.heads]


def _old_contents(shape: Shape, dtype: DType, req: str) -> Array:
    """Poison where the request overwrites it, so that reading it or skipping an element shows."""
    if req in ("write", "inplace"):
        return poison(shape, dtype)
    return (np.arange(math.prod(shape)) % 3 + 1).astype(dtype).reshape(shape)


def _output_faults(sample: Sample, results: Sequence[NDArray]) -> Iterator[str]:
    for i, (y, wanted) in enumerate(zip(results, sample.outputs, strict=True)):
        if y.dtype != sample.dtypes[i]:
            yield f"output {i} is {np.dtype(y.dtype)}, expected {sample.dtypes[i]}"
        elif fault := mismatch(y.asnumpy(), wanted, sample.tolerance):
            yield f"output {i}: {fault}"


def _repeated(items: Sequence[T], count: int) -> list[T]:
    return [items[i % len(items)] for i in range(count)] if items else []
