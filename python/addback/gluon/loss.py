"""`mx.gluon.loss`: blocks that give a loss for each sample of a batch.

`weight` scales a whole loss. `sample_weight` scales its elements, and is broadcast to them: for
elements of the shape (batch, n), one weight a sample has the shape (batch, 1). A label that stands
beside each element of `pred` may have any shape of that size.
"""

from __future__ import annotations

import math
from numbers import Number
from typing import Any

from addback.core.errors import BadAssumption, BadValue
from addback.core.missing import explain_missing
from addback.gluon.block import HybridBlock
from addback.ndarray.array import NDArray

__all__ = [
    "CTCLoss", "CosineEmbeddingLoss", "HingeLoss", "HuberLoss", "KLDivLoss", "L1Loss", "L2Loss",
    "LogisticLoss", "Loss", "PoissonNLLLoss", "SDMLLoss", "SigmoidBCELoss",
    "SigmoidBinaryCrossEntropyLoss", "SoftmaxCELoss", "SoftmaxCrossEntropyLoss", "SquaredHingeLoss",
    "TripletLoss",
]  # fmt: skip

_TINY = 1e-12  # keeps a logarithm or a quotient finite


def _apply_weighting(F: Any, loss: Any, weight: Any = None, sample_weight: Any = None) -> Any:
    """`loss * sample_weight * weight`, without the factors that are None."""
    if sample_weight is not None:
        loss = F.broadcast_mul(loss, sample_weight)
    return loss if _factor(weight) == 1 else loss * weight


def _reshape_like(F: Any, x: Any, y: Any) -> Any:
    """x in the shape of y."""
    return x if isinstance(x, NDArray) and x.shape == y.shape else F.reshape_like(x, y)


def _factor(weight: Any) -> Any:
    if weight is None:
        return 1
    if not isinstance(weight, Number):
        raise BadAssumption(
            f"weight is a {type(weight).__name__}, expected a number; an array is a sample_weight"
        )
    return weight


class Loss(HybridBlock):
    """The base of losses. `batch_axis` is the axis that the samples lie along."""

    def __init__(self, weight: float | None, batch_axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"

    def _sample_means(self, F: Any, elements: Any, sample_weight: Any, scale: float = 1) -> Any:
        """`scale` is a constant of the formula. It shares one multiplication with `weight`."""
        weighted = _apply_weighting(F, elements, scale * _factor(self._weight), sample_weight)
        return F.mean(weighted, axis=self._batch_axis, exclude=True)


# ---- Regression ----


class L2Loss(Loss):
    """The mean of `(pred - label)**2 / 2`."""

    def __init__(self, weight: float | None = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._sample_means(F, F.square(_error(F, pred, label)), sample_weight, scale=0.5)


class L1Loss(Loss):
    """The mean of `abs(pred - label)`."""

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._sample_means(F, F.abs(_error(F, pred, label)), sample_weight)


class HuberLoss(Loss):
    """With `d = abs(pred - label)`, the mean of `d**2 / (2 * rho)`, or past rho `d - rho / 2`."""

    def __init__(
        self, rho: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        if not rho > 0:
            raise BadValue(f"rho is {rho}, expected more than 0")
        super().__init__(weight, batch_axis, **kwargs)
        self._rho = rho

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        elements = F.smooth_l1(_error(F, pred, label), scalar=self._rho**-0.5)
        return self._sample_means(F, elements, sample_weight)


class PoissonNLLLoss(Loss):
    """One mean for the whole batch, of `rate - target * log(rate)`.

    `pred` is the rate, or with `from_logits` its logarithm. `compute_full` adds Stirling's
    estimate of `log(target!)`.
    """

    def __init__(
        self,
        weight: float | None = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._compute_full = from_logits, compute_full

    def hybrid_forward(
        self, F: Any, pred: Any, target: Any, sample_weight: Any = None, epsilon: float = 1e-8
    ) -> Any:
        counts = _reshape_like(F, target, pred)
        rate, log_rate = (F.exp(pred), pred) if self._from_logits else (pred, F.log(pred + epsilon))
        elements = rate - counts * log_rate
        if self._compute_full:
            n = F.maximum(counts, 1)  # else a count of 0 would give 0 * log(0)
            stirling = (n + 0.5) * F.log(n) - n + math.log(math.tau) / 2
            elements = elements + stirling * (counts > 1)
        return F.mean(_apply_weighting(F, elements, self._weight, sample_weight))


def _error(F: Any, pred: Any, label: Any) -> Any:
    return _reshape_like(F, label, pred) - pred


# ---- Two classes ----


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The mean of `-pos_weight * label * log(p) - (1 - label) * log(1 - p)`.

    p is `sigmoid(pred)`, or with `from_sigmoid` it is `pred`, which is less exact.
    """

    def __init__(
        self,
        from_sigmoid: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self, F: Any, pred: Any, label: Any, sample_weight: Any = None, pos_weight: Any = None
    ) -> Any:
        if self._from_sigmoid:
            costs, sign = (F.log(pred + _TINY), F.log((1 - pred) + _TINY)), -1
        else:
            costs, sign = _costs_of_logits(F, pred), 1
        elements = _expected_cost(F, *costs, _reshape_like(F, label, pred), pos_weight)
        return self._sample_means(F, elements, sample_weight, scale=sign)


SigmoidBCELoss = SigmoidBinaryCrossEntropyLoss


class LogisticLoss(Loss):
    """The mean of `log(1 + exp(-pred * label))`. Labels are -1 and 1, or if "binary" 0 and 1."""

    def __init__(
        self,
        weight: float | None = None,
        batch_axis: int = 0,
        label_format: str = "signed",
        **kwargs: Any,
    ) -> None:
        if label_format not in ("signed", "binary"):
            raise BadValue(f"label_format is {label_format!r}, expected 'signed' or 'binary'")
        super().__init__(weight, batch_axis, **kwargs)
        self._label_format = label_format

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        label = _reshape_like(F, label, pred)
        chance = label if self._label_format == "binary" else (label + 1) * 0.5
        elements = _expected_cost(F, *_costs_of_logits(F, pred), chance)
        return self._sample_means(F, elements, sample_weight)


def _costs_of_logits(F: Any, logits: Any) -> tuple[Any, Any]:
    """`-log(p)` and `-log(1 - p)`. Neither follows from the other, which would lose small ones."""
    return F.Activation(-logits, act_type="softrelu"), F.Activation(logits, act_type="softrelu")


def _expected_cost(F: Any, if_yes: Any, if_no: Any, chance: Any, pos_weight: Any = None) -> Any:
    return _apply_weighting(F, chance * if_yes, None, pos_weight) + (1 - chance) * if_no


class _MarginLoss(Loss):
    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def _shortfall(self, F: Any, pred: Any, label: Any) -> Any:
        return F.relu(self._margin - pred * _reshape_like(F, label, pred))


class HingeLoss(_MarginLoss):
    """The mean of `max(margin - pred * label, 0)`, for labels of -1 and 1."""

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._sample_means(F, self._shortfall(F, pred, label), sample_weight)


class SquaredHingeLoss(_MarginLoss):
    """The mean of `max(margin - pred * label, 0)**2`, for labels of -1 and 1."""

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._sample_means(F, F.square(self._shortfall(F, pred, label)), sample_weight)


# ---- Many classes ----


class SoftmaxCrossEntropyLoss(Loss):
    """The mean of `-log(softmax(pred))` at the label, with the classes along `axis`.

    A label is a class's index, or without `sparse_label` a probability for each class. With
    `from_logits`, `pred` already is the logarithm of a softmax.
    """

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._axis, self._sparse_label, self._from_logits = axis, sparse_label, from_logits

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        if self._sparse_label:
            chosen = F.pick(logs, label, axis=self._axis, keepdims=True)
        else:
            chosen = F.sum(logs * _reshape_like(F, label, logs), axis=self._axis, keepdims=True)
        return self._sample_means(F, chosen, sample_weight, scale=-1)


SoftmaxCELoss = SoftmaxCrossEntropyLoss


class KLDivLoss(Loss):
    """The sum of `label * (log(label) - pred)`, where `pred` holds logarithms of probabilities.

    Without `from_logits`, they are `log_softmax(pred, axis)`.
    """

    def __init__(
        self,
        from_logits: bool = True,
        axis: int = -1,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._axis = from_logits, axis

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        elements = label * (F.log(label + _TINY) - logs)
        weighted = _apply_weighting(F, elements, self._weight, sample_weight)
        return F.sum(weighted, axis=self._batch_axis, exclude=True)


class CTCLoss(Loss):
    """Connectionist temporal classification of `pred` before its softmax. The last class is blank.

    The layouts order the batch N, the time T and the classes C. Without `label_lengths`, a
    label's sequence ends at the first -1.
    """

    def __init__(
        self,
        layout: str = "NTC",
        label_layout: str = "NT",
        weight: float | None = None,
        **kwargs: Any,
    ) -> None:
        if layout not in ("NTC", "TNC"):
            raise BadAssumption(f"layout is {layout!r}, expected 'NTC' or 'TNC'")
        if label_layout not in ("NT", "TN"):
            raise BadAssumption(f"label_layout is {label_layout!r}, expected 'NT' or 'TN'")
        self._layout, self._label_layout = layout, label_layout
        super().__init__(weight, label_layout.index("N"), **kwargs)

    def hybrid_forward(
        self,
        F: Any,
        pred: Any,
        label: Any,
        pred_lengths: Any = None,
        label_lengths: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        losses = F.CTCLoss(
            pred if self._layout == "TNC" else F.swapaxes(pred, dim1=0, dim2=1),
            label if self._label_layout == "NT" else F.swapaxes(label, dim1=0, dim2=1),
            data_lengths=pred_lengths,
            label_lengths=label_lengths,
            use_data_lengths=pred_lengths is not None,
            use_label_lengths=label_lengths is not None,
            blank_label="last",
        )
        return _apply_weighting(F, losses, self._weight, sample_weight)


# ---- Embeddings ----


class TripletLoss(_MarginLoss):
    """`max(sum((positive - pred)**2 - (negative - pred)**2) + margin, 0)`."""

    def hybrid_forward(self, F: Any, pred: Any, positive: Any, negative: Any) -> Any:
        near, far = (F.square(_error(F, pred, other)) for other in (positive, negative))
        excess = F.sum(near - far, axis=self._batch_axis, exclude=True)
        return _apply_weighting(F, F.relu(excess + self._margin), self._weight)


class CosineEmbeddingLoss(Loss):
    """For each pair of vectors, `1 - cos` if its label is 1, and `max(cos - margin, 0)` if -1.

    The vectors lie along the last axis, and the result is a column.
    """

    def __init__(
        self, weight: float | None = None, batch_axis: int = 0, margin: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(
        self, F: Any, input1: Any, input2: Any, label: Any, sample_weight: Any = None
    ) -> Any:
        cosine = self._cosine_similarity(F, _reshape_like(F, input1, input2), input2)
        label = _reshape_like(F, label, cosine)
        losses = (label == 1) * (1 - cosine) + (label == -1) * F.relu(cosine - self._margin)
        return _apply_weighting(F, losses, self._weight, sample_weight)

    def _cosine_similarity(self, F: Any, x: Any, y: Any, axis: int = -1) -> Any:
        lengths = F.maximum(F.norm(x, axis=axis) * F.norm(y, axis=axis), _TINY)
        return F.reshape(F.sum(x * y, axis=axis) / lengths, shape=(-1, 1))


class SDMLLoss(Loss):
    """Smoothed deep metric learning: row i of `x1` should be nearest to row i of `x2`.

    It is the divergence of `softmax(-distance**2)` from a label that spreads the probability
    `smoothing_parameter` evenly over the other rows.
    """

    def __init__(
        self,
        smoothing_parameter: float = 0.3,
        weight: float | None = 1.0,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        if batch_axis != 0:
            raise BadValue(f"batch_axis is {batch_axis}, but SDMLLoss takes a sample in each row")
        super().__init__(weight, batch_axis, **kwargs)
        self.kl_loss = KLDivLoss(from_logits=True)
        self.smoothing_parameter = smoothing_parameter

    def hybrid_forward(self, F: Any, x1: Any, x2: Any) -> Any:
        differences = F.broadcast_sub(F.expand_dims(x1, axis=1), F.expand_dims(x2, axis=0))
        logs = F.log_softmax(-F.sum(F.square(differences), axis=2), axis=1)
        # A traced block does not know the size of the batch, so it counts the other rows.
        own = F.diag(F.ones_like(F.diag(logs)))
        others = 1 - own
        evenly = F.broadcast_div(others, F.maximum(F.sum(others, axis=1, keepdims=True), 1))
        label = own * (1 - self.smoothing_parameter) + evenly * self.smoothing_parameter
        return _apply_weighting(F, self.kl_loss(logs, label), self._weight)


explain_missing(globals())
