"""Saving a network and its trainer while they train, and going on from there."""

from __future__ import annotations

import json
import math
import os
import re
from pathlib import Path
from typing import Any

from addback.core.errors import BadAssumption, BadValue
from addback.core.files import FilePath, atomic_write
from addback.gluon.contrib.estimator.events import Counting, is_due
from addback.gluon.contrib.estimator.watching import direction, reading

_SUFFIXES = (".params", ".states")


class CheckpointHandler(Counting):
    """Writes `PREFIX-epochEbatchB.params` and `.states` each period, and keeps the newest.

    E is the number of the epoch, from 0. B is that of the batch, or at the end of an epoch that of
    the next one. With `save_best`, `PREFIX-best` is the checkpoint at which `monitor` was best.
    With `resume_from_checkpoint`, `fit` starts from the newest, and counts what it had done.
    """

    def __init__(
        self,
        model_dir: FilePath,
        model_prefix: str = "model",
        monitor: Any = None,
        verbose: int = 0,
        save_best: bool = False,
        mode: str = "auto",
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        max_checkpoints: int = 5,
        resume_from_checkpoint: bool = False,
    ) -> None:
        self._sign = direction(monitor, mode) if save_best else 1
        self.model_dir, self.model_prefix = os.fsdecode(model_dir), model_prefix
        self.monitor, self.save_best, self.verbose = monitor, save_best, verbose
        self.epoch_period, self.batch_period = epoch_period, batch_period
        self.max_checkpoints, self.resume_from_checkpoint = max_checkpoints, resume_from_checkpoint
        self.saved_checkpoints: list[str] = []
        self.best = -self._sign * math.inf
        self._earlier_epochs = self._earlier_batches = 0
        os.makedirs(model_dir, exist_ok=True)

    def _path(self, name: str) -> Path:
        return Path(self.model_dir, name)

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.best = -self._sign * math.inf
        self._earlier_epochs = self._earlier_batches = 0
        if self.resume_from_checkpoint:
            self._resume(estimator)

    def _after_batch(self, estimator: Any) -> None:
        if self.current_batch == 1 and (graph := getattr(estimator.net, "_cached_graph", ())):
            graph[1].save(self._path(f"{self.model_prefix}-symbol.json"))
        if is_due(self._earlier_batches + self.current_batch, self.batch_period):
            self._save(estimator, self.current_epoch, self.current_batch - 1)

    def _after_epoch(self, estimator: Any) -> None:
        if is_due(self._earlier_epochs + self.current_epoch, self.epoch_period):
            self._save(estimator, self.current_epoch - 1, self.current_batch)

    def _save(self, estimator: Any, epoch: int, batch: int) -> None:
        epoch, batch = self._earlier_epochs + epoch, self._earlier_batches + batch
        stem = f"{self.model_prefix}-epoch{epoch}batch{batch}"
        self._write(estimator, stem)
        self.saved_checkpoints = [*(x for x in self.saved_checkpoints if x != stem), stem]
        while self.saved_checkpoints and len(self.saved_checkpoints) > self.max_checkpoints:
            oldest = self.saved_checkpoints.pop(0)
            for suffix in _SUFFIXES:
                self._path(oldest + suffix).unlink(missing_ok=True)
        value = reading(self.monitor) if self.save_best else None
        if value is not None and self._sign * value > self._sign * self.best:
            self.best = value
            self._write(estimator, f"{self.model_prefix}-best")
            # A resumed training must not replace the best checkpoint with a worse one.
            with atomic_write(self._best_record()) as file:
                file.write(json.dumps({self.monitor.name: value}).encode())

    def _best_record(self) -> Path:
        return self._path(f"{self.model_prefix}-best.json")

    def _write(self, estimator: Any, stem: str) -> None:
        estimator.net.save_parameters(self._path(f"{stem}.params"))
        estimator.trainer.save_states(self._path(f"{stem}.states"))
        if self.verbose:
            estimator.logger.info("Saved the checkpoint %s", self._path(stem))

    def _whole_checkpoints(self) -> list[tuple[int, int, str]]:
        """The epoch, batch and stem of each, oldest first. A crash may have left half of one."""
        pattern = re.compile(rf"({re.escape(self.model_prefix)}-epoch(\d+)batch(\d+))\.params")
        found = filter(None, map(pattern.fullmatch, os.listdir(self.model_dir)))
        whole = (x for x in found if self._path(f"{x[1]}.states").exists())
        return sorted((int(x[2]), int(x[3]), x[1]) for x in whole)

    def _resume(self, estimator: Any) -> None:
        by_epochs = bool(estimator.max_epoch)
        unit, other = ("epoch", "batch") if by_epochs else ("batch", "epoch")
        # Otherwise a name would not say whether its epoch was finished.
        if (bool(self.epoch_period), bool(self.batch_period)) != (by_epochs, not by_epochs):
            raise BadAssumption(
                f"to resume a fit by {unit} count, set {unit}_period and {other}_period=None"
            )
        if not (found := self._whole_checkpoints()):
            estimator.logger.info("%s has no checkpoint, so training starts anew", self.model_dir)
            return
        epoch, batch, stem = found[-1]
        done, wanted = (
            (epoch + 1, estimator.max_epoch) if by_epochs else (batch + 1, estimator.max_batch)
        )
        if done >= wanted:
            raise BadValue(
                f"{self._path(stem)} has reached {unit} {done} of {wanted}: ask fit for more"
            )
        estimator.net.load_parameters(self._path(f"{stem}.params"), ctx=estimator.context)
        estimator.trainer.load_states(self._path(f"{stem}.states"))
        setattr(estimator, f"max_{unit}", wanted - done)
        self._earlier_epochs, self._earlier_batches = epoch + 1, batch if by_epochs else done
        self.saved_checkpoints = [stem for *_, stem in found]
        if self.save_best and self._best_record().exists():
            self.best = json.loads(self._best_record().read_bytes()).get(
                self.monitor.name, self.best
            )
        estimator.logger.info("Resuming from %s", self._path(stem))
