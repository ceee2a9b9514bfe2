"""A Case with its inputs drawn, and what its NumPy reference says of them."""

from functools import cached_property

import numpy as np
from support.comparison import tolerance_of

import addback as mx
from addback.ops.registry import find

SEED = 7
STEP = 1e-6  # of finite differences


class Sample:
    def __init__(self, case, inputs):
        self.case, self.inputs = case, inputs
        self.op = find(case.op).parse(case.attrs)
        self.op_in_mode = self.op.in_mode(case.training)
        self.names = self.op.input_names()
        self.np_shape = case.attrs.get("shape") == () or any(
            x.size == 0 or x.ndim == 0 for x in inputs
        )
        visible = len(self.op.output_names())
        with mx.np_shape(self.np_shape):
            self.shapes = self.op.result_shapes([x.shape for x in inputs])[:visible]
        self.dtypes = self.op.result_dtypes([x.dtype for x in inputs])[:visible]
        self.tolerance = tolerance_of(*self.dtypes, *(x.dtype for x in inputs))

        results = self._reference(_widened(inputs))
        self.outputs = [
            np.reshape(y, shape).astype(np.float64 if dtype.kind == "f" else dtype)
            for y, shape, dtype in zip(results, self.shapes, self.dtypes)
        ]
        updates = self.op_in_mode.updates
        self.updates = dict(zip(updates, results[len(results) - len(updates) :]))

    @classmethod
    def drawn(cls, case, dtype):
        return cls(case, case.draw(np.random.default_rng(SEED), dtype))

    def in_float64(self):
        return Sample(self.case, _widened(self.inputs))

    @cached_property
    def arguments(self):
        """The positions of the inputs that can be given a gradient buffer."""
        return [
            i
            for i, name in enumerate(self.names)
            if self.inputs[i].dtype.kind == "f" and name not in self.op.auxiliary
        ]

    @cached_property
    def heads(self):
        """A gradient for each output, with the same values in every float dtype."""
        rng = np.random.default_rng(SEED + 1)
        return [
            rng.uniform(-1, 1, shape).astype(np.float16).astype(dtype)
            for shape, dtype in zip(self.shapes, self.dtypes)
        ]

    def finite_differences(self, position):
        """The derivative of sum(heads * outputs) with respect to one input."""
        inputs = _widened(self.inputs)
        moved, slopes = inputs[position], np.zeros(inputs[position].shape)
        if self.names[position] in self.op.no_gradient:
            return slopes

        def loss_at(index, value):
            moved.flat[index] = value
            return sum(np.vdot(h, y) for h, y in zip(self.heads, self._reference(inputs)))

        for index, value in enumerate(moved.ravel().tolist()):
            rise = loss_at(index, value + STEP) - loss_at(index, value - STEP)
            slopes.flat[index], moved.flat[index] = rise / (2 * STEP), value
        return slopes

    def reseed(self):
        if self.op.is_random:
            mx.random.seed(SEED)

    def _reference(self, inputs):
        self.reseed()
        with mx.np_shape(self.np_shape), np.errstate(all="ignore"):
            results = self.op_in_mode.reference(*inputs)
        return list(results) if isinstance(results, list | tuple) else [results]


def _widened(arrays):
    return [x.astype(np.float64) if x.dtype.kind == "f" else x for x in arrays]
