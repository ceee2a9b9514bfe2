"""Sums of products over labelled axes, as transpositions, reshapes and matrix products."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Shape
from addback.ops.composite import cast
from addback.ops.definitions.linalg.batched import BatchDot, Needed
from addback.ops.definitions.numpy.promotion import counting, promoted
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register

Labels: TypeAlias = Sequence[Any]  # one for each axis


class Term(NamedTuple):
    array: Any
    labels: Labels


@register("_npi_integer_batch_dot")
class IntegerBatchDot(BatchDot):
    """`batch_dot` of integers, which is exact, and wraps around as their other arithmetic does."""

    floats_only = False
    is_literal = True

    def gradient(self, F: Namespace[Any], grad: Any, lhs: Any, rhs: Any, needed: Needed) -> Any:
        return self.factor_gradients(F._npi_integer_batch_dot, grad, lhs, rhs, needed)


def contracted(F: Namespace[Any], terms: Sequence[Term], output: Labels) -> Any:
    """The product of `terms`, summed over each label that is not in `output`. Size 1 broadcasts."""
    return _Contraction(F, terms).result(output)


class _Contraction:
    def __init__(self, F: Namespace[Any], terms: Sequence[Term]) -> None:
        self._F, self._terms = F, terms
        self._sizes: dict[Any, int] = {}
        for array, labels in terms:
            for label, size in zip(labels, array.shape, strict=True):
                known = self._sizes.get(label, 1)
                if 1 != known != size != 1:
                    shapes = " and ".join(str(x.array.shape) for x in terms)
                    raise BadValue(f"shapes {shapes} do not broadcast: {known} != {size}")
                self._sizes[label] = size if known == 1 else known

    def result(self, output: Labels) -> Any:
        dtype = counting(promoted(*(x.array.dtype for x in self._terms)))
        terms = [self._distinct(cast(self._F, x, dtype), labels) for x, labels in self._terms]
        terms = [self._summed(x, _wanted(output, terms, [i])) for i, x in enumerate(terms)]
        while len(terms) > 1:
            pair = min(combinations(range(len(terms)), 2), key=partial(self._cost, output, terms))
            product = self._product(terms[pair[0]], terms[pair[1]], _wanted(output, terms, pair))
            terms = [x for i, x in enumerate(terms) if i not in pair] + [product]
        return self._arranged(terms[0], output, self._shape(output))

    def _shape(self, labels: Labels) -> Shape:
        return tuple(self._sizes[x] for x in labels)

    def _size(self, labels: Collection[Any]) -> int:
        return math.prod(self._sizes[x] for x in labels)

    def _cost(self, output: Labels, terms: Sequence[Term], pair: Sequence[int]) -> tuple[Any, ...]:
        """Outer products come last. Otherwise the pair whose product saves most memory is first."""
        a, b = (set(terms[i].labels) for i in pair)
        kept = (a | b).intersection(_wanted(output, terms, pair))
        return not a & b, self._size(kept) - self._size(a) - self._size(b), self._size(a | b)

    def _distinct(self, array: Any, labels: Labels) -> Term:
        """Without the axes that broadcast, and with the diagonal of those that share a label."""
        labels = [x for x, size in zip(labels, array.shape) if size == self._sizes[x]]
        array = reshaped(self._F, array, self._shape(labels))
        while repeated := [x for x in labels if labels.count(x) > 1]:
            axes = [i for i, x in enumerate(labels) if x == repeated[0]][:2]
            array = self._F.diag(array, axis1=axes[0], axis2=axes[1])
            labels = [x for i, x in enumerate(labels) if i not in axes] + repeated[:1]
        return Term(array, labels)

    def _summed(self, term: Term, wanted: Labels) -> Term:
        axes = [i for i, x in enumerate(term.labels) if x not in wanted]
        array = self._F.sum(term.array, axis=axes) if axes else term.array
        return Term(array, [x for x in term.labels if x in wanted])

    def _lies_as(self, term: Term, order: Labels) -> bool:
        own, asked = ([x for x in each if self._sizes[x] != 1] for each in (term.labels, order))
        return own == asked

    def _arranged(self, term: Term, order: Labels, shape: Shape) -> Any:
        array, labels = term
        if not self._lies_as(term, order):
            array = self._F.transpose(array, axes=[labels.index(x) for x in order])
        return reshaped(self._F, array, shape)

    def _product(self, a: Term, b: Term, wanted: Labels) -> Term:
        kept = [x for x in wanted if x in a.labels or x in b.labels]
        larger = max(a, b, key=lambda x: self._size(x.labels))
        summed = [x for x in larger.labels if x not in kept]
        if not summed:
            return self._elementwise(a, b, kept)
        batch = [x for x in kept if x in a.labels and x in b.labels]
        if batch and batch == kept and a.array.dtype != np.float16:  # whose products overflow
            # Many products of two vectors are quicker this way than as tiny matrices.
            return self._summed(self._elementwise(a, b, batch + summed), kept)
        if next((x for x in kept if x not in batch), None) in b.labels:
            a, b = b, a  # so that the result needs no transposition
        rows, columns = ([x for x in y.labels if x in kept and x not in batch] for y in (a, b))
        is_float = a.array.dtype.kind == "f"
        if is_float and not batch:  # `dot` keeps several axes of rows and of columns apart
            multiply, stack = self._F.dot, tuple[int, ...]()
            height, width = self._shape(rows), self._shape(columns)
        else:
            multiply = self._F.batch_dot if is_float else self._F._npi_integer_batch_dot
            stack = self._shape(batch) or (1,)
            height, width = (self._size(rows),), (self._size(columns),)

        def matrices(term: Term, down: Labels, across: Labels, *sides: Shape) -> tuple[Any, bool]:
            """The kernels read transposed matrices as they lie."""
            usual, turned = [*batch, *down, *across], [*batch, *across, *down]
            if self._lies_as(term, turned) and not self._lies_as(term, usual):
                return self._arranged(term, turned, stack + sides[1] + sides[0]), True
            return self._arranged(term, usual, stack + sides[0] + sides[1]), False

        inner = (self._size(summed),)
        lhs, flips_lhs = matrices(a, rows, summed, height, inner)
        rhs, flips_rhs = matrices(b, summed, columns, inner, width)
        product = multiply(lhs, rhs, transpose_a=flips_lhs, transpose_b=flips_rhs)
        labels = batch + rows + columns
        return Term(reshaped(self._F, product, self._shape(labels)), labels)

    def _elementwise(self, a: Term, b: Term, labels: Labels) -> Term:
        def spread(term: Term) -> Any:
            shape = tuple(self._sizes[x] if x in term.labels else 1 for x in labels)
            return self._arranged(term, [x for x in labels if x in term.labels], shape)

        return Term(self._F._npi_multiply(spread(a), spread(b)), labels)


def _wanted(output: Labels, terms: Sequence[Term], without: Collection[int]) -> Labels:
    """The labels that the output or another term still needs, those of the output first."""
    others = [label for i, x in enumerate(terms) if i not in without for label in x.labels]
    return list(dict.fromkeys([*output, *others]))
