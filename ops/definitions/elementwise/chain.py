"""Operators with formulas, joined into one. Only the executor's fusion pass makes it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core.forking import cached_property
from addback.core.types import FLOAT32, Array, Shape
from addback.ops.formula import Term, terms_of
from addback.ops.operator import Op


class Link(NamedTuple):
    op: Op
    reads: tuple[int, ...]  # among the chain's inputs, followed by the results of its links


class Chain(Op):
    """The result is that of its last link, which alone may be a reduction."""

    links: tuple[Link, ...]
    shapes: tuple[Shape, ...]  # of the inputs, and then of each link's result
    terms: int  # in its formula, besides the inputs

    @property
    def name(self) -> str:  # type: ignore[override]
        return "+".join(link.op.name for link in self.links)

    @cached_property
    def key(self) -> str:
        return repr([(op.key, op.scalar_values(), reads) for op, reads in self.links])

    def __repr__(self) -> str:
        return self.name

    def input_names(self) -> tuple[str, ...]:
        return tuple(f"arg{i}" for i in range(len(self.shapes) - len(self.links)))

    def last_call(self) -> tuple[Op, list[Shape]]:
        """The last link's operator, and the shapes of its inputs."""
        op, reads = self.links[-1]
        return op, [self.shapes[i] for i in reads]

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [self.shapes[-1]]

    def reference(self, *arrays: Array) -> Any:
        values = list(arrays)
        for op, reads in self.links:
            result = op.reference(*(values[i] for i in reads))
            result = result[0] if isinstance(result, list | tuple) else result
            values.append(np.asarray(result, FLOAT32).reshape(self.shapes[len(values)]))
        return values[-1]

    def formula(self, inputs: list[Term]) -> Term:
        values = list(inputs)
        for op, reads in self.links:
            terms = terms_of(op, [values[i] for i in reads], [self.shapes[i] for i in reads])
            assert terms is not None
            values.append(terms[0])
        return values[-1]
