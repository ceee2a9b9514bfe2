"""`mx.contrib.tensorboard`: metrics for TensorBoard, through the package mxboard."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from addback.core.missing import explain_missing

__all__ = ["LogMetricsCallback"]


class LogMetricsCallback:
    """A callback that writes each metric's value under its name, after `prefix` and a dash."""

    def __init__(self, logging_dir: str, prefix: str | None = None) -> None:
        self.prefix = prefix
        self.summary_writer = import_module("mxboard").SummaryWriter(logging_dir)

    def __call__(self, param: Any) -> None:
        for name, value in () if param.eval_metric is None else param.eval_metric.get_name_value():
            tag = name if self.prefix is None else f"{self.prefix}-{name}"
            self.summary_writer.add_scalar(tag, value, global_step=param.epoch)


explain_missing(globals())
