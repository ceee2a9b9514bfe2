"""Running one operator on int8 codes, in guarded memory, against its reference."""

import math
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pytest
from support.native import on_threads

import addback as mx
from addback.core import _native
from addback.core.types import FLOAT32
from addback.ndarray.invoke import invoke
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.quantized.codes import BYTES, INT32
from addback.ops.definitions.quantized.integer import IntegerLayer
from addback.ops.lowering import lower
from addback.ops.native import integer, integer_algorithms
from addback.ops.native.integer_algorithms import Way
from addback.ops.onednn import faults
from addback.ops.registry import find
from addback.testing.guards import guarded, memory_faults, poison

WAYS = (Way("direct"), *(Way("winograd", tile) for tile in (2, 3, 4)), Way("float32"))
ACTIVATIONS = {
    None: None,
    "relu": find("Activation").parse({"act_type": "relu"}),
    "clip": find("clip").parse({"a_min": -0.5, "a_max": 0.75}),
    "leaky": find("LeakyReLU").parse({"slope": 0.3}),
}
# As shares of the largest value. The float32 kernels may use Winograd's algorithm.
ROUNDING, FLOAT_KERNEL_ROUNDING = 1e-6, 3e-5


class CodeCall(NamedTuple):
    op: object
    inputs: list

    def __repr__(self):
        return f"{self.op!r}{[(x.shape, x.dtype.name) for x in self.inputs]}"

    def with_input(self, name, values):
        """It keeps its shape and dtype."""
        inputs, i = list(self.inputs), self.op.input_names().index(name)
        inputs[i] = np.broadcast_to(values, inputs[i].shape).astype(inputs[i].dtype)
        return self._replace(inputs=inputs)


def convolution(filters, *kernel, groups=1, **window):
    window = {k: (v,) * len(kernel) if isinstance(v, int) else v for k, v in window.items()}
    return Convolution(kernel=kernel, num_filter=filters, num_group=groups, no_bias=True, **window)


def dense(filters, flatten=True):
    return FullyConnected(num_hidden=filters, flatten=flatten, no_bias=True)


def codes(rng, shape, dtype):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def layer_call(
    layer, shape, data="uint8", dtype="int32", weights="any", inner=None, residual=None, outer=None
):
    """With values of about 1 before the factors, and int32 results that are the bare sums.

    `weights` is "any", "float32", or "gentle": those that no CPU saturates, nor spoils by halving.
    """
    rng, dtype = np.random.default_rng(shape), np.dtype(dtype)
    weight = codes(rng, layer.parameter_shapes(shape)["weight"], "int8")
    weight = {"any": weight, "gentle": weight // 4 * 2, "float32": weight / np.float32(3)}[weights]
    scale = rng.uniform(0.5, 2, len(weight)) / (5000 * math.sqrt(weight[0].size))
    bias, factors = rng.standard_normal(len(weight)), [[8.3], [7.1]] * (dtype in BYTES)
    if dtype == INT32:
        scale, bias = [1], np.rint(bias * 1000)
    op = IntegerLayer(
        layer=layer,
        inner=ACTIVATIONS[inner],
        adds_residual=bool(residual),
        outer=ACTIVATIONS[outer],
        factors=len(factors),
        dtype=dtype,
    )
    inputs = [codes(rng, shape, data), weight, np.float32(scale), np.float32(bias)]
    if residual:
        step = 1 if dtype == INT32 else 0.007
        inputs += [codes(rng, op.infer_shape(shape, weight.shape), residual), np.float32([step])]
    return CodeCall(op, [*inputs, *map(np.float32, factors)])


@contextmanager
def forced_way(way, threads):
    """Our kernels run on any CPU, on all these threads, and in this way where it is possible."""

    def fastest_way(sweep, call, allows_floats):
        costs = integer_algorithms.costs_of_ways(sweep, call, allows_floats)
        return way if way in costs else min(costs, key=costs.get)

    with pytest.MonkeyPatch.context() as patch, on_threads(threads):
        patch.setattr(integer, "SERIAL_FLOPS", 0)
        patch.setattr(integer, "onednn_is_faster", lambda *_: False)
        patch.setattr(integer, "fastest_way", fastest_way)
        yield


@contextmanager
def onednn_as_on_vnni(threads):
    """oneDNN takes what it would if it alone had VNNI. Without that, it needs gentle weights."""
    with pytest.MonkeyPatch.context() as patch, on_threads(threads):
        patch.setattr(faults, "has_dot_products", lambda _: True)
        patch.setattr(_native, "has_vnni", False)
        yield


def run(call, layouts=("channels last",), req="write"):
    """The result, and the library that made it. "in place" writes over the residual, if it can."""
    op, names = call.op, call.op.input_names()
    inputs = [guarded(x, layout, True) for x, layout in zip(call.inputs, cycle(layouts))]
    shape = op.infer_shape(*(x.shape for x in call.inputs))
    dtype = op.infer_dtype(*(x.dtype for x in call.inputs))
    old = np.full(shape, 100, dtype) if req == "add" else poison(shape, dtype)
    out = guarded(old, layouts[-1])
    if req == "in place" and "residual" in names and call.inputs[4].dtype == dtype:
        out = inputs[4]
    arrays, outs = tuple(x.array for x in inputs), (out.array,)
    libraries, choose = [], lower.choose

    def recording(*arguments):
        choice = choose(*arguments)
        libraries.append(choice.library)
        return choice

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lower, "choose", recording)
        invoke(mx.nd.NDArray, op, arrays, outs, "add" if req == "add" else "write")
    found = out.array.asnumpy()
    out.expect("write", found, 0)
    assert list(memory_faults(dict(enumerate([*inputs, out])))) == []
    return (found - old if req == "add" else found), libraries


def check(call, layouts=("channels last",), req="write"):
    """Returns the libraries that were chosen, unless the call was lowered before."""
    found, libraries = run(call, layouts, req)
    op = call.op
    if not isinstance(op, IntegerLayer) or op.dtype == INT32:
        wanted = op.reference(*call.inputs)
        wanted = wanted + 100 - 100 if req == "add" else wanted
        np.testing.assert_array_equal(found, wanted.reshape(found.shape))
        return libraries
    exact = op.replace(dtype=FLOAT32).reference(*call.inputs)
    bare = op.replace(dtype=FLOAT32, inner=None, outer=None).reference(*call.inputs)
    largest = abs(bare).max() + abs(call.inputs[3]).max() * math.prod(
        call.inputs[-2:][: op.factors]
    )
    is_exact = len(libraries) < 2 and call.inputs[1].dtype != FLOAT32
    slack = largest * (ROUNDING if is_exact else FLOAT_KERNEL_ROUNDING)
    if op.dtype == FLOAT32:
        assert abs(found - exact).max() <= slack + 1e-5 * (req == "add")
    else:  # so only a near-tie may round the other way
        limits = np.iinfo(op.dtype)
        assert abs(found - exact.clip(limits.min, limits.max)).max() <= 0.5 + slack
    return libraries
