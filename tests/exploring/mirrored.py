"""Live arrays beside NumPy arrays that share memory as they do, and operations on both.

The elements are small whole numbers, so every result is exact unless a kernel says otherwise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.core import _native

nd = mx.nd
LARGEST = 32  # so that the sums of products in a convolution are exact in float32


class Mirrored(NamedTuple):
    array: mx.nd.NDArray
    model: np.ndarray  # float64

    def __getitem__(self, key):
        return Mirrored(self.array[key], self.model[key])

    def reshape(self, shape):
        return Mirrored(self.array.reshape(shape), self.model.reshape(shape))

    def part(self, start, shape):
        return self.reshape((-1,))[start : start + math.prod(shape)].reshape(shape)

    def commit(self, req, values):
        if req != "null":
            self.model[...] = values + self.model if req == "add" else values

    def check(self):
        if not np.array_equal(found := self.array.asnumpy(), self.model):  # far quicker
            assert_array_equal(found, self.model, strict=True)

    def check_padding(self):
        """For an array that is all of its memory."""
        dtype = np.dtype(self.array.dtype)
        size = self.array._spec.nbytes // dtype.itemsize
        stored = _native.as_numpy(self.array, dtype, (size,), False)
        assert np.count_nonzero(stored) == np.count_nonzero(self.model), "padding is not zero"

    def settle(self, error):
        """Check a result that may be rounded, and make it exact."""
        found = self.array.asnumpy()
        assert_allclose(found, self.model, rtol=0, atol=error)
        if not np.array_equal(found, self.model):
            self.array[:] = self.model


def rounding_error(terms, *factors):
    """A bound for a float32 sum of products, with room for Winograd's transforms."""
    return 1e-5 * terms * math.prod(max(np.abs(factor).max(), 1) for factor in factors)


def windows(images):
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
    return sliding_window_view(padded, (3, 3), (2, 3))


def convolve(images, weight):
    return np.tensordot(windows(images), weight, ([1, 4, 5], [1, 2, 3])).transpose(0, 3, 1, 2)


def convolution(F, data, weight, bias=None, **options):
    options |= {"kernel": (3, 3), "pad": (1, 1), "no_bias": bias is None}
    return F.Convolution(data, weight, bias, **options)


# Each takes two arrays of one shape (n, c, 3, 3), and gives a third.
OPERATORS = {
    "copy": (lambda a, b, **to: nd.identity(a, **to), lambda a, b: a),
    "relu": (lambda a, b, **to: nd.relu(a, **to), lambda a, b: np.maximum(a, 0)),
    "abs": (lambda a, b, **to: nd.abs(a, **to), lambda a, b: abs(a)),
    "clip": (lambda a, b, **to: nd.clip(a, 1, 2, **to), lambda a, b: a.clip(1, 2)),
    "scalar": (lambda a, b, **to: nd.subtract(1, a, **to), lambda a, b: 1 - a),
    "fill": (lambda a, b, **to: nd.full(a.shape, 2, **to), lambda a, b: 2),
    "subtract": (nd.elemwise_sub, np.subtract),
    "multiply": (nd.broadcast_mul, np.multiply),
    "maximum": (nd.broadcast_maximum, np.maximum),
    "broadcast": (lambda a, b, **to: nd.broadcast_add(a, b[-1:], **to), lambda a, b: a + b[-1:]),
    "add_n": (lambda a, b, **to: nd.add_n(a, b, a, **to), lambda a, b: a + b + a),
    "where": (lambda a, b, **to: nd.where(a, b, a, **to), lambda a, b: np.where(a, b, a)),
    "transpose": (
        lambda a, b, **to: nd.transpose(a, (0, 1, 3, 2), **to),
        lambda a, b: a.transpose(0, 1, 3, 2),
    ),
    "reverse": (lambda a, b, **to: nd.reverse(a, 0, **to), lambda a, b: a[::-1]),
    "reshape": (lambda a, b, **to: nd.reshape(a.reshape(-1), a.shape, **to), lambda a, b: a),
    "concat": (
        lambda a, b, **to: nd.concat(a[1:], b[:1], dim=0, **to),
        lambda a, b: np.concatenate([a[1:], b[:1]]),
    ),
    "pooling": (
        lambda a, b, **to: nd.Pooling(a, kernel=(3, 3), pad=(1, 1), **to),
        lambda a, b: windows(a + 2 * LARGEST).max((4, 5)) - 2 * LARGEST,
    ),
}
