"""`mx.optimizer.contrib`."""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.ndarray import NDArray, zeros
from addback.ops.definitions.optimizer.updates import GroupAdaGradUpdate, Update
from addback.optimizer.base import ParameterId, register
from addback.optimizer.stepping import OperatorOptimizer, Scalars

__all__ = ["GroupAdaGrad"]

_STEP = GroupAdaGradUpdate(lr=0)


@register
class GroupAdaGrad(OperatorOptimizer):
    """AdaGrad with one rate for each row of a table, and no weight decay."""

    def __init__(self, eps: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros((weight.shape[0], 1), weight.context, weight.dtype, weight.stype)

    def _rule(self, state: Any) -> tuple[Update, Scalars]:
        return _STEP, (self.float_stable_eps,)

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        lr, wd, *others = super()._scalars(index, weight, grad, own)
        if wd:
            raise BadValue(f"GroupAdaGrad has no weight decay, but wd of {index!r} is {wd}")
        return lr, *others


explain_missing(globals())
