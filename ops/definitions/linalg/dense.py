"""Matrix products."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import CSR, DENSE, ROW_SPARSE, Spec
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.sparse import csr_product, transposed
from addback.ops.definitions.shared.sums import matrix_product
from addback.ops.operator import UNKNOWN, Op
from addback.ops.registry import register


@register("FullyConnected")
class FullyConnected(Op):
    """y = x @ weight.T + bias, where `weight` has shape (num_hidden, features).

    The features are all axes of x but the first, or with `flatten=False` only the last one.
    """

    inputs = ("data", "weight", "bias")
    floats_only = has_weight = True
    backward_parts = {"backward_data": ("data",), "backward_weights": ("weight", "bias")}

    num_hidden: int
    no_bias: bool = False
    flatten: bool = True

    def validate(self) -> None:
        if self.num_hidden < 1:
            raise MXNetError(f"num_hidden is {self.num_hidden}, expected at least 1")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[:2] if self.no_bias else self.inputs

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        features = math.prod(self._split(data)[1])
        return {"weight": (self.num_hidden, features), "bias": (self.num_hidden,)}

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        expected, column = super().expected_shapes(shapes), (self.num_hidden, 1)
        # A row-sparse bias is given as a column.
        return {**expected, "bias": column} if column in shapes[2:] else expected

    def infer_shape(self, data: Shape, *parameters: Shape) -> Shape:
        return (*self._split(data)[0], self.num_hidden)

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        if not inputs[0]:
            return {}
        rows, features = self._split(inputs[0])
        if len(rows) != len(output) - 1:
            return {}
        known = (found if size == UNKNOWN else size for size, found in zip(rows, output))
        return {"data": (*known, *features)}

    def reference(self, data: Array, weight: Array, bias: Array | None = None) -> Any:
        output = matrix_product(self._matrix(data), weight.T)
        return output if bias is None else output + bias.ravel()

    def backward_data(self, grad: Array, weight: Array, shapes: tuple[Shape, ...]) -> Any:
        return matrix_product(self._matrix(grad), weight).reshape(shapes[0])

    def backward_weights(self, grad: Array, data: Array, shapes: tuple[Shape, ...]) -> Any:
        grad = self._matrix(grad)
        return matrix_product(grad.T, self._matrix(data)), grad.sum(0, dtype=np.float64)

    def _split(self, data: Shape) -> tuple[Shape, Shape]:
        """The sizes that make up the rows, and those that make up the features."""
        if not data:
            raise MXNetError("data has no axes, expected at least 1")
        cut = 1 if self.flatten else -1
        return data[:cut], data[cut:]

    def _matrix(self, array: Array) -> Array:
        return array.reshape([math.prod(sizes) for sizes in self._split(array.shape)])


@register("dot")
class Dot(Op):
    """y[i..., j...] = sum over k of lhs[i..., k] * rhs[k, j...]; two vectors give shape (1,).

    `transpose_a` sums over the first axis of `lhs`, and `transpose_b` over the last of `rhs`.
    A transposed CSR lhs gives a row-sparse y, and a dense matrix times a CSR one a CSR y, unless
    `forward_stype` names another storage type.
    """

    inputs = ("lhs", "rhs")
    floats_only = True

    transpose_a: bool = False
    transpose_b: bool = False
    forward_stype: Literal["default", "row_sparse", "csr"] | None = None

    def matrices(self, lhs_shape: Shape, rhs_shape: Shape) -> tuple[int, int, int]:
        """(m, k, n): lhs is stored as (m, k) and rhs as (k, n), or the reverse if transposed."""
        rows, inner, columns = self._split(lhs_shape, rhs_shape)
        return math.prod(rows), inner, math.prod(columns)

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        rows, _, columns = self._split(lhs, rhs)
        return rows + columns or (1,)

    def reference(self, lhs: Array, rhs: Array) -> Any:
        m, k, n = self.matrices(lhs.shape, rhs.shape)
        a = lhs.reshape(k, m).T if self.transpose_a else lhs.reshape(m, k)
        b = rhs.reshape(n, k).T if self.transpose_b else rhs.reshape(k, n)
        return matrix_product(a, b)

    def infer_storage(self, lhs: Spec, rhs: Spec) -> str:
        if self.forward_stype:
            return self.forward_stype
        if lhs.stype == CSR and rhs.stype != CSR and self.transpose_a and not self.transpose_b:
            return ROW_SPARSE
        is_matrix = not lhs.is_sparse and len(lhs.shape) == 2 and not self.transpose_a
        return CSR if is_matrix and rhs.stype == CSR else DENSE

    def sparse_inputs(self, lhs: Spec, rhs: Spec) -> Collection[int] | None:
        if lhs.stype == CSR and (len(rhs.shape) <= 2 or not self.transpose_b):
            return [0] if self.transpose_b and rhs.stype != CSR else [0, 1]
        return [1] if rhs.stype == CSR and len(lhs.shape) == 2 else None

    def sparse_reference(self, lhs: Entries | Array, rhs: Entries | Array) -> Any:
        if isinstance(lhs, Entries):
            if self.transpose_b:
                rhs = transposed(rhs) if isinstance(rhs, Entries) else rhs.T
            return csr_product(lhs, rhs, self.transpose_a)
        assert isinstance(rhs, Entries)
        columns = csr_product(rhs, lhs if self.transpose_a else lhs.T, not self.transpose_b)
        width, height = columns.shape
        keys = np.add.outer(np.arange(height) * width, columns.keys)
        return Entries((height, width), CSR, keys.ravel(), columns.values.T.ravel())

    def gradient(self, F: Any, grad: Any, lhs: Any, rhs: Any, needed: tuple[bool, ...]) -> Any:
        def shaped(array: Any, shape: Shape) -> Any:
            return array if array.shape == shape else F._reshape_exact(array, shape=shape)

        def product(x: Any, flip_x: bool, y: Any, flip_y: bool, like: Any) -> Any:
            return shaped(F.dot(x, y, transpose_a=flip_x, transpose_b=flip_y), like.shape)

        m, k, n = self.matrices(lhs.shape, rhs.shape)
        flip_a, flip_b = self.transpose_a, self.transpose_b
        g, for_lhs, for_rhs = shaped(grad, (m, n)), None, None
        if needed[0]:
            b = shaped(rhs, (n, k) if flip_b else (k, n))
            factors = (b, flip_b, g, True) if flip_a else (g, False, b, not flip_b)
            for_lhs = product(*factors, lhs)
        if needed[1]:
            a = shaped(lhs, (k, m) if flip_a else (m, k))
            factors = (g, True, a, flip_a) if flip_b else (a, not flip_a, g, False)
            for_rhs = product(*factors, rhs)
        return for_lhs, for_rhs

    def _split(self, lhs: Shape, rhs: Shape) -> tuple[Shape, int, Shape]:
        """The sizes kept from lhs, the size summed over, and the sizes kept from rhs."""
        if not lhs or not rhs:
            raise MXNetError(f"lhs and rhs need at least 1 axis, got shapes {lhs} and {rhs}")
        if len(lhs) == len(rhs) == 1 and (self.transpose_a or self.transpose_b):
            raise MXNetError("transpose_a and transpose_b do not apply to two vectors")
        rows, left = (lhs[1:], lhs[0]) if self.transpose_a else (lhs[:-1], lhs[-1])
        columns, right = (rhs[:-1], rhs[-1]) if self.transpose_b else (rhs[1:], rhs[0])
        if left != right:
            raise MXNetError(f"shapes {lhs} and {rhs} differ on the summed axis: {left} != {right}")
        return rows, left, columns
