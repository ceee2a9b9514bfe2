"""The gradient of `x[key]` for one run of elements, which is added through a view.

A loop over the rows of an array would otherwise lower a call for each position.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.types import DType, Shape
from addback.ndarray.autograd.deferred import IntoArrays
from addback.ndarray.autograd.tape import state
from addback.ndarray.handle import COPY
from addback.ops.definitions.index.indexing import Index
from addback.ops.gradient import Namespace
from addback.ops.lowering.cache import DROPPED, Fate, run


class Run(Index):
    """An `_index` that selects the elements from the row-major position `start` on."""

    start: ClassVar[int]  # set on the instance

    def gradient(self, F: Namespace[Any], grad: Any, inputs: list[Any]) -> Any:
        if state.recording:  # a second derivative needs operators
            return super().gradient(F, grad, inputs)
        return F.apply(_IntoRun(shape=inputs[0].shape, start=self.start), [grad])


class _IntoRun(IntoArrays):
    shape: tuple[int, ...]
    start: int

    name = "_index.backward"

    def may_refuse(self) -> bool:
        return False

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [self.shape]

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return list(dtypes)

    def run_into(
        self, inputs: Sequence[Any], out: Sequence[Any], fates: Sequence[Fate]
    ) -> list[Any]:
        (grad,), (fate,) = inputs, fates
        if fate == DROPPED:
            return []
        cls, is_direct = type(grad), fate is OpReq.kAddTo and not out[0]._spec.is_sparse
        whole = out[0] if is_direct else cls._zeros(Spec(self.shape, grad._spec.dtype))
        part = _native.view(cls, whole, *whole._spec.view(grad.shape, self.start))
        run(cls, COPY, (grad,), (part,), (OpReq.kAddTo,))
        if out and not is_direct:
            run(cls, COPY, (whole,), tuple(out), (fate,))
        return [] if out else [whole]
