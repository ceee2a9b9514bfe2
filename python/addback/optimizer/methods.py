"""The optimizers whose step is one call of an operator in ops/definitions/optimizer/."""

from __future__ import annotations

import math
from typing import Any

from addback.ndarray import NDArray
from addback.ops.definitions.optimizer import updates
from addback.optimizer.base import ParameterId, register
from addback.optimizer.stepping import OperatorOptimizer, Scalars, as_bound, check_decays, zeros_for

# Built once: all their settings are passed with each call.
_SGD = {lazy: updates.SgdUpdate(lr=0, lazy_update=lazy) for lazy in (False, True)}
_SGD_MOMENTUM = {lazy: updates.SgdMomUpdate(lr=0, lazy_update=lazy) for lazy in (False, True)}
_NAG = updates.NagMomUpdate(lr=0)
_ADAM = {lazy: updates.AdamUpdate(lr=0, lazy_update=lazy) for lazy in (False, True)}
_RMSPROP = updates.RmsPropUpdate(lr=0)
_CENTERED_RMSPROP = updates.CenteredRmsPropUpdate(lr=0)
_ADAGRAD = updates.AdaGradUpdate(lr=0)
_ADADELTA = updates.AdaDeltaUpdate()
_FTRL = updates.FtrlUpdate(lr=0)
_SIGN_SGD, _SIGNUM = updates.SignSgdUpdate(lr=0), updates.SignumUpdate(lr=0)
_FTML = updates.FtmlUpdate(lr=0, t=1)


class _Momentum(OperatorOptimizer):
    def _ordered(self, state: Any) -> Any:
        """As in MXNet, the float32 weight follows the momentum. Files have it first."""
        makers = self.create_state, self.create_state_multi_precision
        is_ours = all(maker.__module__.startswith("addback.") for maker in makers)
        return state[::-1] if is_ours and self.multi_precision and type(state) is tuple else state


@register
class SGD(_Momentum):
    """Gradient descent with optional momentum: see `mx.nd.sgd_mom_update`.

    With `lazy_update`, a row-sparse gradient changes only its own rows of the weight and momentum.
    """

    def __init__(self, momentum: float = 0.0, lazy_update: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lazy_update = momentum, lazy_update

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight, self.lazy_update) if self.momentum else None

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        if state is None and not self.momentum:
            return _SGD[bool(self.lazy_update)], ()
        return _SGD_MOMENTUM[bool(self.lazy_update)], (self.momentum,)


@register
class NAG(_Momentum):
    """Gradient descent with Nesterov's momentum: see `mx.nd.nag_mom_update`."""

    def __init__(self, momentum: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum = momentum

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight) if self.momentum else None

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return (
            (_SGD[False], ()) if state is None and not self.momentum else (_NAG, (self.momentum,))
        )


@register
class Adam(OperatorOptimizer):
    """`mx.nd.adam_update`, with the rate corrected for the bias of the early averages.

    With `lazy_update`, a row-sparse gradient changes only its own rows of the weight and averages.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        lazy_update: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        check_decays(beta1, beta2)
        self.beta1, self.beta2, self.epsilon, self.lazy_update = beta1, beta2, epsilon, lazy_update

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight, self.lazy_update), zeros_for(weight, self.lazy_update)

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return _ADAM[bool(self.lazy_update)], (self.beta1, self.beta2, self.epsilon)

    def _step_size(self, index: ParameterId) -> float:
        count = self._index_update_count[index]
        return self._get_lr(index) * math.sqrt(1 - self.beta2**count) / (1 - self.beta1**count)


@register
class RMSProp(OperatorOptimizer):
    """`mx.nd.rmsprop_update`, or if `centered`, `mx.nd.rmspropalex_update` with `gamma2`."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        gamma1: float = 0.9,
        gamma2: float = 0.9,
        epsilon: float = 1e-8,
        centered: bool = False,
        clip_weights: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.gamma1, self.gamma2, self.epsilon = gamma1, gamma2, epsilon
        self.centered, self.clip_weights = centered, clip_weights

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return tuple(zeros_for(weight) for _ in range(3 if self.centered else 1))

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        bound = as_bound(self.clip_weights)
        if self.centered:
            return _CENTERED_RMSPROP, (self.gamma1, self.gamma2, self.epsilon, bound)
        return _RMSPROP, (self.gamma1, self.epsilon, bound)


@register
class AdaGrad(OperatorOptimizer):
    """Divides each gradient by the root of the sum of all its squares so far, plus `eps`."""

    def __init__(self, eps: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight, True)

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return _ADAGRAD, (self.float_stable_eps,)


@register
class AdaDelta(OperatorOptimizer):
    """Scales each gradient by the size of recent steps over that of recent gradients.

    The method has no learning rate, so `learning_rate`, `lr_scheduler` and `lr_mult` do not apply.
    """

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return _ADADELTA, (self.rho, self.epsilon)

    def _step_size(self, index: ParameterId) -> float:
        return 1.0


@register
class Ftrl(OperatorOptimizer):
    """Follows the regularized leader, which leaves many weights at 0: see `mx.nd.ftrl_update`."""

    def __init__(
        self, lamda1: float = 0.01, learning_rate: float = 0.1, beta: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.lamda1, self.beta = lamda1, beta

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight, True), zeros_for(weight, True)

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return _FTRL, (self.lamda1, self.beta)


@register
class ccSGD(SGD):
    """An old name of `SGD`."""


@register
class Signum(OperatorOptimizer):
    """Steps by the sign of the momentum, or of the gradient: see `mx.nd.signum_update`."""

    def __init__(
        self, learning_rate: float = 0.01, momentum: float = 0.9, wd_lh: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.momentum, self.wd_lh = momentum, wd_lh

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight) if self.momentum else None

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return (_SIGNUM, (self.momentum, self.wd_lh)) if self.momentum else (_SIGN_SGD, ())

    def _decay(self, index: ParameterId) -> float:
        return self._get_wd(index) + (0 if self.momentum else self.wd_lh)


@register
class FTML(OperatorOptimizer):
    """Follows the moving leader: see `mx.nd.ftml_update`."""

    def __init__(
        self, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-8, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        check_decays(beta1, beta2)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight), zeros_for(weight)

    def _rule(self, state: Any) -> tuple[updates.Update, tuple[float, ...]]:
        return _FTML, (self.beta1, self.beta2, self.epsilon)

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        return super()._scalars(index, weight, grad, (*own, self._index_update_count[index]))
