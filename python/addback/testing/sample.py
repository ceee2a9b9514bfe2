"""An operator or a graph with its inputs, and what the NumPy reference says of them."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np

import addback.ndarray as nd
import addback.symbol as sym
from addback.core import settings
from addback.core.errors import MXNetError
from addback.core.randomness import reseed
from addback.core.spec import Spec
from addback.core.types import FLOAT64, Array, DType, Shape
from addback.executor.symbol.symbol import Symbol
from addback.ndarray import NDArray
from addback.ops.definitions.elementwise.stored import OnStored
from addback.ops.definitions.optimizer.updates import Update
from addback.ops.lowering.kernel import registered
from addback.ops.operator import Op
from addback.ops.registry import find
from addback.testing.comparison import Tolerance, tolerance_of

SEED = 7
LIBRARIES = (None, "onednn", "numpy")  # None: the default priority


class Sample(ABC):
    """What the trials need to know, be it of an operator or of a graph."""

    names: Sequence[str]  # of the inputs
    states: Sequence[str]  # the names of the auxiliary ones
    shapes: Sequence[Shape]  # of the outputs
    dtypes: Sequence[DType]
    outputs: Sequence[Array]
    updates: Mapping[int, Array]  # the new values of the inputs that change, by position
    tolerance: Tolerance
    libraries: Sequence[str | None] = LIBRARIES  # the preferences that can change forward

    def __init__(self, inputs: Sequence[Array], training: bool, np_shape: bool = False) -> None:
        self.inputs, self.training = inputs, training
        self.np_shape = np_shape or any(x.size == 0 or x.ndim == 0 for x in inputs)

    @abstractmethod
    def symbol(self) -> Symbol:
        """As a graph, whose variables have the inputs' names."""

    @abstractmethod
    def apply(self, arrays: Sequence[NDArray]) -> list[NDArray]:
        """Compute the outputs by imperative calls."""

    def stored_as(self, specs: Sequence[Spec]) -> Self:
        """With the results that are due if the inputs have these storage types."""
        return self

    @contextmanager
    def running_on(self, library: str | None) -> Iterator[None]:
        """The settings of one run, in which every run draws the same random numbers."""
        reseed(SEED)
        with settings.changed(np_shape=self.np_shape, preferred=(library,) if library else ()):
            yield

    @cached_property
    def arguments(self) -> list[int]:
        """The positions of the inputs that can be given a gradient buffer."""
        return [
            i
            for i, name in enumerate(self.names)
            if self.inputs[i].dtype.kind == "f" and name not in self.states
        ]

    @cached_property
    def heads(self) -> list[Array]:
        """A gradient for each output, with the same values in every float dtype."""
        rng = np.random.default_rng(SEED + 1)
        return [
            rng.uniform(-1, 1, shape).astype(np.float16).astype(dtype)
            for shape, dtype in zip(self.shapes, self.dtypes)
        ]


class OperatorSample(Sample):
    """One call of the operator that is registered under `name`."""

    def __init__(
        self,
        name: str,
        attrs: Mapping[str, Any],
        inputs: Sequence[Array],
        training: bool,
        tolerance: Tolerance | None = None,
        np_shape: bool = False,
    ) -> None:
        super().__init__(inputs, training, np_shape or attrs.get("shape") == ())
        self.name, self.attrs = name, attrs
        self.op = op = find(name).parse(attrs).in_mode(training)
        self.names, self.states = op.input_names(), op.auxiliary
        given, visible = [x.dtype for x in inputs], len(op.output_names())
        with self.running_on(None):
            self.shapes = op.result_shapes([x.shape for x in inputs])[:visible]
        self.dtypes = op.result_dtypes(given)[:visible]
        self.tolerance = tolerance or tolerance_of([*self.dtypes, *given])

        offered = {key.library for key, _ in registered(type(op), None) if not key.sparse}
        if not offered >= {"native", "onednn"}:
            self.libraries = [None, "numpy"] if offered else ["numpy"]

        results = self.reference(inputs if op.is_open else widened(inputs))
        self.outputs = [
            np.reshape(y, shape).astype(wide(dtype))
            for y, shape, dtype in zip(results, self.shapes, self.dtypes)
        ]
        self.updates = dict(zip(op.updates, results[len(results) - len(op.updates) :]))

    def stored_as(self, specs: Sequence[Spec]) -> Self:
        """A lazy update leaves the rows alone in which the gradient is zero, and so not stored."""
        if isinstance(self.op, OnStored):
            return self._where_stored(self.op.infer_storage(*specs))
        if not (isinstance(self.op, Update) and self.op.is_lazy(*specs)):
            return self
        lazy, (weight, grad, *_) = copy.copy(self), self.inputs
        is_stored = grad.any(tuple(range(1, grad.ndim)), keepdims=True)
        lazy.outputs = [np.where(is_stored, self.outputs[0], weight)]
        lazy.updates = {i: np.where(is_stored, y, self.inputs[i]) for i, y in self.updates.items()}
        return lazy

    def _where_stored(self, stype: str) -> Self:
        if stype == "default":
            return self
        kept, data = copy.copy(self), self.inputs[0]
        row = tuple(range(1, data.ndim)) if stype == "row_sparse" else ()
        kept.outputs = [np.where(data.any(row, keepdims=True), self.outputs[0], 0)]
        return kept

    def reference(self, inputs: Sequence[Array]) -> list[Array]:
        with self.running_on("numpy"), np.errstate(all="ignore"):
            return _listed(self.op.with_own_state().reference(*inputs))

    def symbol(self) -> Symbol:
        made: Symbol = getattr(sym, self.name)(*map(sym.var, self.names), **self.attrs)
        return made

    def apply(self, arrays: Sequence[NDArray], **options: Any) -> list[NDArray]:
        return _listed(getattr(nd, self.name)(*arrays, **self.attrs, **options))


def wide(dtype: DType) -> DType:
    return FLOAT64 if dtype.kind == "f" else dtype


def widened(arrays: Sequence[Array]) -> list[Array]:
    return [x.astype(wide(x.dtype)) for x in arrays]


def widest_dtypes(op: Op, dtypes: Sequence[DType]) -> Sequence[DType]:
    """float64 for every float, if the operator takes that. A user's code may assume float32."""
    wider = list(map(wide, dtypes))
    try:
        op.result_dtypes(wider)
    except MXNetError:
        return dtypes
    return dtypes if op.is_open else wider


def _listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, list | tuple) else [results]
