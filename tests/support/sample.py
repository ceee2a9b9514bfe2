"""A Case with its inputs drawn."""

import numpy as np

from addback.ops.definitions.quantized.quantized import Quantized
from addback.testing import trials
from addback.testing.guards import copied
from addback.testing.sample import SEED, OperatorSample, widened, widest_dtypes

STEP = 1e-6  # of finite differences


class Sample(OperatorSample):
    def __init__(self, case, inputs):
        super().__init__(case.op, case.attrs, inputs, case.training)
        self.case = case

    @classmethod
    def drawn(cls, case, dtype=None):
        return cls(case, case.draw(np.random.default_rng(SEED), dtype or case.dtypes[0]))

    def in_float64(self):
        """If the operator takes that."""
        dtypes = widest_dtypes(self.op, [x.dtype for x in self.inputs])
        return Sample(self.case, list(map(np.ndarray.astype, self.inputs, dtypes)))

    def plain_gradients(self):
        """The gradients by input position, from the NumPy kernels on the default layout."""
        reqs = dict.fromkeys(self.arguments, "write")
        with self.running_on("numpy"):
            return trials.recorded(self, list(map(copied, self.inputs)), reqs, "default")[1]

    def finite_differences(self, position):
        """The derivative of sum(heads * outputs) with respect to one input."""
        inputs = widened(self.inputs)
        moved, slopes = inputs[position], np.zeros(inputs[position].shape)
        if self.names[position] in self.op.no_gradient or isinstance(self.op, Quantized):
            return slopes

        def loss_at(index, value):
            moved.flat[index] = value
            return sum(np.vdot(h, y) for h, y in zip(self.heads, self.reference(inputs)))

        for index, value in enumerate(moved.ravel().tolist()):
            rise = loss_at(index, value + STEP) - loss_at(index, value - STEP)
            slopes.flat[index], moved.flat[index] = rise / (2 * STEP), value
        return slopes
