"""`mx.callback`: what `fit` and `score` can call after a batch or an epoch."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from addback import model
from addback._support.distributed.job import is_follower
from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.model import BatchEndParam
from addback.module import checkpoints

__all__ = [
    "LogValidationMetricsCallback",
    "ProgressBar",
    "Speedometer",
    "do_checkpoint",
    "log_train_metric",
    "module_checkpoint",
]


def module_checkpoint(
    mod: Any, prefix: FilePath, period: int = 1, save_optimizer_states: bool = False
) -> Callable[..., None]:
    """An `epoch_end_callback` that has `mod` save itself after every `period` epochs."""

    def callback(iter_no: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        if _is_due(iter_no, period):
            mod.save_checkpoint(prefix, iter_no + 1, save_optimizer_states)

    return callback


def do_checkpoint(prefix: FilePath, period: int = 1) -> Callable[..., None]:
    """An `epoch_end_callback` that saves the graph and parameters after every `period` epochs."""

    def callback(iter_no: int, sym: Any, arg: Any, aux: Any) -> None:
        if _is_due(iter_no, period) and not is_follower():
            model.save_checkpoint(prefix, iter_no + 1, sym, arg, aux)
            logging.info('Saved checkpoint to "%s"', checkpoints.params_file(prefix, iter_no + 1))

    return callback


def log_train_metric(period: int, auto_reset: bool = False) -> Callable[[BatchEndParam], None]:
    """A `batch_end_callback` that logs the metric every `period` batches."""
    _check_positive("period", period)

    def callback(param: BatchEndParam) -> None:
        if param.nbatch % period == 0:
            for name, value in _readings(param, auto_reset):
                logging.info("Iter[%d] Batch[%d] Train-%s=%f", *param[:2], name, value)

    return callback


class Speedometer:
    """Logs the samples per second, and the metric, every `frequent` batches.

    With `auto_reset`, each line's metric covers only the batches since the line before.
    """

    def __init__(self, batch_size: int, frequent: int = 50, auto_reset: bool = True) -> None:
        _check_positive("frequent", frequent)
        self.batch_size, self.frequent, self.auto_reset = batch_size, frequent, auto_reset
        self.init = False
        self.tic = 0.0
        self.last_count = 0

    def __call__(self, param: BatchEndParam) -> None:
        count, now = param.nbatch, time.time()
        is_running = self.init and count > self.last_count
        self.init, self.last_count = True, count
        if not is_running:
            self.tic = now
        elif count % self.frequent == 0:
            speed = (
                self.frequent * self.batch_size / (now - self.tic) if now > self.tic else math.inf
            )
            if param.eval_metric is None:
                where = f"Iter[{param.epoch}] Batch [{count}]"
            else:
                first = count - self.frequent if self.auto_reset else 0
                where = f"Epoch[{param.epoch}] Batch [{first}-{count}]"
            values = "".join(f"\t{name}={x:f}" for name, x in _readings(param, self.auto_reset))
            logging.info("%s\tSpeed: %.2f samples/sec%s", where, speed, values)
            self.tic = time.time()


class ProgressBar:
    """Logs a bar of `length` characters for an epoch of `total` batches."""

    def __init__(self, total: int, length: int = 80) -> None:
        _check_positive("total", total)
        self.total, self.bar_len = total, length

    def __call__(self, param: BatchEndParam) -> None:
        bar = ("=" * round(self.bar_len * param.nbatch / self.total)).ljust(self.bar_len, "-")
        logging.info("[%s] %d%%\r", bar, math.ceil(100 * param.nbatch / self.total))


class LogValidationMetricsCallback:
    """An `eval_end_callback` that logs the metric."""

    def __call__(self, param: BatchEndParam) -> None:
        for name, value in _readings(param, reset=False):
            logging.info("Epoch[%d] Validation-%s=%f", param.epoch, name, value)


def _is_due(epoch: int, period: int) -> bool:
    return (epoch + 1) % max(1, int(period)) == 0


def _readings(param: BatchEndParam, reset: bool) -> list[tuple[str, float]]:
    if param.eval_metric is None:
        return []
    readings = list(param.eval_metric.get_name_value())
    if reset:
        param.eval_metric.reset_local()
    return readings


def _check_positive(name: str, value: float) -> None:
    if value <= 0:
        raise MXNetError(f"{name} is {value}, expected a positive number")


explain_missing(globals())
