"""A graph's results in float64, node by node, and how far rounding may move them.

It knows operators' references and gradient rules, and no pass, kernel or layout. Further runs add
noise of the size of rounding errors to each operation. Their spread is the graph's conditioning.
"""

import json
from typing import NamedTuple

import numpy as np

from addback.ops.gradient import Namespace, gradient_targets, input_gradients
from addback.ops.registry import find

NOISY_RUNS = 4
SAFETY = 16  # the error allowed, in spreads
LARGEST = 1e4  # beyond it a sum in float16 may overflow


def _classes(names):
    return tuple(find(name) for name in names.split())


# These only move or select elements, so that equal values and zeros stay so.
_EXACT = _classes(
    "Reshape Flatten expand_dims reshape_like identity BlockGrad Dropout transpose SwapAxis slice "
    "slice_axis SliceChannel Concat reverse Pad relu clip abs negative broadcast_maximum "
    "broadcast_minimum zeros_like ones_like tile repeat broadcast_axis stack cast_storage "
    "_arange Embedding"
)
# These round each element once.
_ELEMENTWISE = _classes(
    "Cast elemwise_add elemwise_sub elemwise_mul broadcast_add broadcast_sub broadcast_mul "
    "_mul_scalar _plus_scalar"
)


class Value:
    """float64 numbers that stand for an array of `dtype`."""

    def __init__(self, numbers, dtype):
        self.numbers, self.dtype = np.asarray(numbers, np.float64), np.dtype(dtype)
        self.shape = self.numbers.shape


class Expected(NamedTuple):
    numbers: np.ndarray
    tolerance: float


def walk(symbol, variables, apply):
    """The outputs. `apply` turns an operator's name, attributes and inputs into its results."""
    graph, results = json.loads(symbol.tojson()), []
    for node in graph["nodes"]:
        if node["op"] == "null":
            results.append([variables[node["name"]]])
        else:
            attributes = {k: v for k, v in node.get("attrs", {}).items() if k != "__library__"}
            inputs = [results[index][output] for index, output, _ in node["inputs"]]
            results.append(apply(node["op"], attributes, inputs))
    return [results[index][output] for index, output, _ in graph["heads"]]


class Run:
    """One pass forward and, if there are head gradients, one backward. `rng` draws the noise."""

    def __init__(self, symbol, variables, training, heads, trained, rng=None):
        self.training, self.rng, self.calls, self.largest = training, rng, [], 0
        values = {name: Value(x, x.dtype) for name, x in variables.items()}
        self.trained, self.freezes = {values[name] for name in trained}, bool(trained)
        outputs = walk(symbol, values, self._forward)
        self.results = {f"output {index}": y for index, y in enumerate(outputs)}
        self.results |= {name: values[name] for name in symbol.list_auxiliary_states()}
        if heads:
            grads = self._backward(outputs, [Value(x, x.dtype) for x in heads])
            for name in symbol.list_arguments():
                zeros = Value(np.zeros(values[name].shape), values[name].dtype)
                self.results[f"gradient of {name}"] = grads.get(values[name], zeros)

    def _forward(self, name, attributes, inputs):
        op = find(name).parse(attributes).in_mode(self.training)
        is_trained = any(inputs[i] in self.trained for i in gradient_targets(op))
        if op.name == "BatchNorm" and self.freezes and not is_trained:
            op = op.replace(momentum=1.0)
        results = self._apply(op, inputs)
        self.trained.update(results if is_trained else ())
        count = len(op.result_names())
        for position, state in zip(op.updates, results[count:]):
            inputs[position].numbers = state.numbers
        self.calls.append((op, inputs, results[:count]))
        return results

    def _backward(self, outputs, heads):
        F, grads = Namespace(self._apply), {}

        def contribute(value, grad):
            grads[value] = F.elemwise_add(grads[value], grad) if value in grads else grad

        for output, head in zip(outputs, heads):
            contribute(output, head)
        for op, inputs, results in reversed(self.calls):
            if any(y in grads for y in results):
                needed = [i in gradient_targets(op) for i in range(len(inputs))]
                incoming = [grads.get(y) for y in results]
                for x, grad in zip(
                    inputs, input_gradients(F, op, inputs, results, incoming, needed)
                ):
                    if grad is not None:
                        contribute(x, grad)
        return grads

    def _apply(self, op, inputs):
        updated = [inputs[position] for position in op.updates]
        shapes = op.result_shapes([x.shape for x in inputs]) + [x.shape for x in updated]
        dtypes = op.result_dtypes([x.dtype for x in inputs]) + [x.dtype for x in updated]
        is_exact = isinstance(op, _EXACT) or _is_relu(op) or _is_max_pooling(op)
        is_noisy = self.rng is not None and not is_exact
        # Kernels compute in float32 at least. A sum's error is relative to its terms.
        unit = max(np.finfo(np.promote_types(dtype, np.float32)).eps for dtype in dtypes)
        mixes = is_noisy and not isinstance(op, _ELEMENTWISE)
        arrays = [x.numbers for x in inputs]
        ids = [arrays.pop()] if op.name == "_embedding_gradient" else []  # exact, and no terms
        if mixes and not _decides_on_inputs(op):
            arrays = [x + self._noise(x, unit * x) for x in arrays]
        found = arrays if op.name == "Cast" else op.reference(*arrays, *ids)
        results = []
        for y, shape, dtype in zip(
            found if isinstance(found, list | tuple) else [found], shapes, dtypes
        ):
            y = np.zeros(shape) if y is None else np.reshape(y, shape).astype(np.float64)
            self.largest = max(self.largest, abs(y).max())
            if mixes:
                scale = max(abs(x).max() for x in (y, *arrays))
                y = y + self._noise(y, unit * scale * _roundings(op, arrays or [y], y))
            if is_noisy:
                limits = np.finfo(dtype)
                y = y + self._noise(
                    y, float(limits.eps) * np.maximum(abs(y), limits.tiny) * (y != 0)
                )
            results.append(Value(y, dtype))
        return results

    def _noise(self, like, size):
        return self.rng.uniform(-1, 1, like.shape) * size


def _is_relu(op):
    return getattr(op, "act_type", op.name) == "relu"


def _is_max_pooling(op):
    return getattr(op, "pool_type", None) == "max"


def _roundings(op, inputs, result):
    """An operation's error, in last places of its largest operand."""
    kernel = getattr(op, "forward", op).kernel if "onvolution" in op.name else ()
    may_be_winograd = kernel[-2:] == (3, 3) or kernel[-2:-1] == (7,)
    sums = len(result) if op.name.endswith("backward_weights") else result.size
    terms = max(x.size for x in inputs) / sums  # the errors of equal terms do not cancel
    return max(10 if may_be_winograd else 3, terms / SAFETY)


def _decides_on_inputs(op):
    """Whether it is a gradient that compares its inputs, so that noise would break their ties."""
    forward = getattr(op, "forward", op)
    return op.name.endswith("equal") or isinstance(forward, _EXACT) or _is_max_pooling(forward)


def _branches(op, x, *others):
    """Which piece of a piecewise function each element is on, or None if it has only one."""
    if _is_relu(op) or op.name in ("LeakyReLU", "abs"):
        return np.sign(x)
    if op.name == "clip":
        return np.sign(x - op.a_min) + np.sign(x - op.a_max)
    if op.name in ("broadcast_maximum", "broadcast_minimum"):
        return np.sign(x - others[0])
    if _is_max_pooling(op):
        output = op.reference(x)
        return op.backward(np.random.default_rng(0).random(output.shape), x, output)
    return None


def _is_near_kink(exact, noisy):
    for (op, inputs, _), (_, moved, _) in zip(exact.calls, noisy.calls):
        branches = _branches(op, *(x.numbers for x in inputs)) if inputs else None
        for factor in () if branches is None else (SAFETY, -SAFETY):
            far = [x.numbers + factor * (y.numbers - x.numbers) for x, y in zip(inputs, moved)]
            if not np.array_equal(branches, _branches(op, *far)):
                return True
    return False


def interpret(symbol, variables, training, heads=(), trained=()):
    """The outputs, states and gradients by name, less those that rounding leaves undecided.

    Within rounding of a kink either gradient is right, so none is given. Nothing is given if a
    value may overflow. If `trained` names variables, a BatchNorm that depends on none of them
    keeps its statistics, as in an executor.
    """
    exact = Run(symbol, variables, training, heads, trained)
    if not exact.largest < LARGEST:
        return {}
    rng = np.random.default_rng(0)
    runs = [Run(symbol, variables, training, heads, trained, rng) for _ in range(NOISY_RUNS)]
    is_tied = bool(heads) and any(_is_near_kink(exact, run) for run in runs)
    expected = {}
    for name, value in exact.results.items():
        if not (is_tied and name.startswith("gradient")):
            spread = max(abs(run.results[name].numbers - value.numbers).max() for run in runs)
            last_place = float(np.finfo(value.dtype).eps) * max(1, abs(value.numbers).max())
            expected[name] = Expected(value.numbers, SAFETY * spread + 2 * last_place)
    return expected
