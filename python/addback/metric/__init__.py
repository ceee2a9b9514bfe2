"""`mx.metric`: running scores of predictions against labels."""

from addback import ndarray  # noqa: F401 (GluonTS imports it from here)
from addback.core.missing import explain_missing
from addback.metric.base import EvalMetric, alias, check_label_shapes, register
from addback.metric.binary import F1, MCC
from addback.metric.classification import (
    Accuracy,
    CrossEntropy,
    NegativeLogLikelihood,
    Perplexity,
    TopKAccuracy,
)
from addback.metric.composite import CompositeEvalMetric, create
from addback.metric.confusion import PCC
from addback.metric.custom import CustomMetric, np
from addback.metric.regression import MAE, MSE, RMSE, Caffe, Loss, PearsonCorrelation, Torch

__all__ = [
    "F1",
    "MAE",
    "MCC",
    "MSE",
    "PCC",
    "RMSE",
    "Accuracy",
    "Caffe",
    "CompositeEvalMetric",
    "CrossEntropy",
    "CustomMetric",
    "EvalMetric",
    "Loss",
    "NegativeLogLikelihood",
    "PearsonCorrelation",
    "Perplexity",
    "TopKAccuracy",
    "Torch",
    "alias",
    "check_label_shapes",
    "create",
    "np",
    "register",
]


explain_missing(globals())
