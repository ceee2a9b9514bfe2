"""Running a Sample in one way. Each trial yields a line for each fault that it finds."""

from contextlib import contextmanager

import numpy as np
from support.comparison import mismatch
from support.placement import memory_faults, place, place_overlapping, poison

import addback as mx


def call(sample, library=None, layouts=("default",), reqs=None, out_layout="default", alias=None):
    """One imperative call. `layouts` and `reqs` are repeated over the inputs and the outputs.

    Without `reqs` the outputs are new. `alias` is (output, input, shift): that output is the
    input itself if the shift is None, and else starts that far from it in the same memory.
    """
    inputs = _placed_inputs(sample, layouts)
    reqs = _repeated(reqs or (), len(sample.outputs))
    before = list(map(_old_contents, sample.shapes, sample.dtypes, reqs))
    outs = [place(values, out_layout) for values in before]
    if alias:
        output, source, shift = alias
        if shift is None:
            inputs[source] = outs[output] = place(sample.inputs[source], out_layout)
        else:
            pair = sample.inputs[source], before[output]
            inputs[source], outs[output] = place_overlapping(*pair, out_layout, shift)
    for out, req, values in zip(outs, reqs, sample.outputs):
        out.expect(req, values, sample.tolerance)

    options = {"out": [out.array for out in outs], "req": reqs} if outs else {}
    mode = mx.autograd.train_mode if sample.case.training else mx.autograd.predict_mode
    with _settings(sample, library), mode():
        results = _apply(mx.nd, sample, [x.array for x in inputs], **options)
    if not outs:
        yield from _output_faults(sample, results)
    elif any(y is not out.array for y, out in zip(results, outs, strict=True)):
        yield "did not return the arrays given as out"
    named = dict(zip(sample.names, inputs)) | {f"out {i}": y for i, y in enumerate(outs)}
    yield from memory_faults(named)


def known_value(sample, library=None):
    with _settings(sample, library), mx.autograd.pause(train_mode=sample.case.training):
        first = _apply(mx.nd, sample, list(map(_array, sample.inputs)))[0].asnumpy()
    if fault := mismatch(first, np.array(sample.case.expected), sample.tolerance):
        yield fault


def executor(sample, gradients, library=None, layouts=("default",), reqs=("write",)):
    """Forward and backward in a graph. `gradients` has those expected, by input position."""
    inputs = _placed_inputs(sample, layouts)
    reqs = dict(zip(gradients, _repeated(reqs, len(gradients))))
    grads = {}
    for i, layout in zip(gradients, _repeated(layouts[::-1], len(gradients))):
        like = sample.inputs[i]
        grads[i] = place(_old_contents(like.shape, like.dtype, reqs[i]), layout)
        grads[i].expect(reqs[i], gradients[i], sample.tolerance)
    with _settings(sample, library):
        bound = _bind(sample, [x.array for x in inputs], {i: grads[i].array for i in grads}, reqs)
        yield from _output_faults(sample, bound.forward(is_train=sample.case.training))
        bound.backward([place(head, layouts[0], is_input=True).array for head in sample.heads])
    named = {f"gradient of {sample.names[i]}": grad for i, grad in grads.items()}
    yield from memory_faults(dict(zip(sample.names, inputs)) | named)


def autograd(sample, gradients, library=None, layouts=("default",), reqs=("write",)):
    """As `executor`, on the tape."""
    inputs = _placed_inputs(sample, layouts)
    reqs = dict(zip(gradients, _repeated(reqs, len(gradients))))
    with _settings(sample, library):
        results, found = _recorded(sample, [x.array for x in inputs], reqs, layouts[0])
    yield from _output_faults(sample, results)
    for i, req in reqs.items():
        old = _old_contents(found[i].shape, found[i].dtype, req)
        wanted = {"write": gradients[i], "add": old + gradients[i], "null": old}[req]
        if fault := mismatch(found[i], np.asarray(wanted), sample.tolerance):
            yield f"gradient of {sample.names[i]}: {fault}"
    yield from memory_faults(dict(zip(sample.names, inputs)))


def plain_gradients(sample):
    """The gradients by input position, from the NumPy kernels on the default layout."""
    reqs = dict.fromkeys(sample.arguments, "write")
    with _settings(sample, "numpy"):
        return _recorded(sample, list(map(_array, sample.inputs)), reqs, "default")[1]


def fallbacks(sample, with_backward):
    """The steps of the plan that run in NumPy."""
    wanted = sample.arguments if with_backward else ()
    grads = {i: _array(sample.inputs[i]) for i in wanted}
    with _settings(sample, None):
        arrays = list(map(_array, sample.inputs))
        plan = _bind(sample, arrays, grads, dict.fromkeys(grads, "write")).plan()
    yield from (f"{step}: {step.reason}" for step in plan.steps if step.library == "numpy")


def _bind(sample, arrays, grads, reqs):
    names = sample.names
    symbol = _apply(mx.sym, sample, list(map(mx.sym.var, names)))[0]
    args = dict(zip(names, arrays))
    aux = {name: args.pop(name) for name in symbol.list_auxiliary_states()}
    grads, reqs = ({names[i]: value for i, value in d.items()} for d in (grads, reqs))
    return symbol.bind(mx.cpu(), args, grads, reqs, aux)


def _recorded(sample, arrays, reqs, head_layout):
    for i, req in reqs.items():
        arrays[i].attach_grad(req)
        arrays[i].grad[...] = _old_contents(arrays[i].shape, arrays[i].dtype, req)
    with mx.autograd.record(train_mode=sample.case.training):
        results = _apply(mx.nd, sample, arrays)
    heads = [place(head, head_layout, is_input=True).array for head in sample.heads]
    mx.autograd.backward(results, heads, train_mode=sample.case.training)
    return results, {i: arrays[i].grad.asnumpy() for i in reqs}


def _apply(namespace, sample, operands, **options):
    results = getattr(namespace, sample.case.op)(*operands, **sample.case.attrs, **options)
    return results if isinstance(results, list) else [results]


@contextmanager
def _settings(sample, library):
    sample.reseed()
    with mx.np_shape(sample.np_shape), mx.kernels.prefer(*[library] if library else []):
        yield


def _placed_inputs(sample, layouts):
    layouts = _repeated(layouts, len(sample.inputs))
    inputs = [place(x, layout, is_input=True) for x, layout in zip(sample.inputs, layouts)]
    for position, values in sample.updates.items():
        inputs[position].expect("write", values, sample.tolerance)
    return inputs


def _old_contents(shape, dtype, req):
    """Poison where the request overwrites it, so that reading it or skipping an element shows."""
    if req in ("write", "inplace"):
        return poison(shape, dtype)
    return (np.arange(np.prod(shape)) % 3 + 1).astype(dtype).reshape(shape)


def _output_faults(sample, results):
    for i, (y, wanted) in enumerate(zip(results, sample.outputs, strict=True)):
        if y.dtype != sample.dtypes[i]:
            yield f"output {i} is {np.dtype(y.dtype)}, expected {sample.dtypes[i]}"
        elif fault := mismatch(y.asnumpy(), wanted, sample.tolerance):
            yield f"output {i}: {fault}"


def _array(values):
    return mx.nd.from_numpy(values, zero_copy=False)


def _repeated(items, count):
    return [items[i % len(items)] for i in range(count)] if items else []
