"""`mx.gluon.contrib.estimator`: a ready training loop, which handlers extend."""

from addback.core.missing import explain_missing
from addback.gluon.contrib.estimator import batch_processor, estimator, event_handler, utils
from addback.gluon.contrib.estimator.batch_processor import BatchProcessor
from addback.gluon.contrib.estimator.estimator import Estimator
from addback.gluon.contrib.estimator.event_handler import (
    BatchBegin,
    BatchEnd,
    CheckpointHandler,
    EarlyStoppingHandler,
    EpochBegin,
    EpochEnd,
    GradientUpdateHandler,
    LoggingHandler,
    MetricHandler,
    StoppingHandler,
    TrainBegin,
    TrainEnd,
    ValidationHandler,
)

__all__ = [
    "BatchBegin",
    "BatchEnd",
    "BatchProcessor",
    "CheckpointHandler",
    "EarlyStoppingHandler",
    "EpochBegin",
    "EpochEnd",
    "Estimator",
    "GradientUpdateHandler",
    "LoggingHandler",
    "MetricHandler",
    "StoppingHandler",
    "TrainBegin",
    "TrainEnd",
    "ValidationHandler",
    "batch_processor",
    "estimator",
    "event_handler",
    "utils",
]

explain_missing(globals())
