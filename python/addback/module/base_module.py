"""`BaseModule`: the steps that every module offers, and the loops over data that use them."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from addback import metric, ndarray
from addback._formats.parameter_files import Params, load_tagged, save_tagged
from addback._support.distributed.job import is_follower
from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.executor.symbol.symbol import Symbol
from addback.initializer import Uniform
from addback.io import DataBatch
from addback.module.progress import Progress
from addback.ndarray.array import NDArray

DEFAULT_INITIALIZER = Uniform(0.01)
DEFAULT_OPTIMIZER_PARAMS = (("learning_rate", 0.01),)


class BatchEndParam(NamedTuple):
    """What a callback is told after each batch."""

    epoch: int
    nbatch: int
    eval_metric: Any
    locals: dict[str, Any] | None


class BaseModule:
    """Trains, scores and predicts. A module holds all rows, so it needs no `sparse_row_id_fn`.

    A subclass gives those steps that its use needs; the others raise NotImplementedError.
    """

    _symbol: Any = None
    _first_index = 0  # by which the optimizer knows its first parameter

    def __init__(self, logger: Any = logging) -> None:
        self.logger = logger
        self.binded = False
        self.for_training = False
        self.inputs_need_grad = False
        self.params_initialized = False
        self.optimizer_initialized = False

    # ---- The steps ----

    @property
    def symbol(self) -> Symbol | None:
        symbol: Symbol | None = self._symbol
        return symbol

    @property
    def data_names(self) -> list[str]:
        raise NotImplementedError

    @property
    def output_names(self) -> list[str]:
        raise NotImplementedError

    @property
    def data_shapes(self) -> list[Any]:
        """The DataDesc of each data input, as of the latest batch."""
        raise NotImplementedError

    @property
    def label_shapes(self) -> list[Any] | None:
        raise NotImplementedError

    @property
    def output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        raise NotImplementedError

    def bind(
        self,
        data_shapes: Any,
        label_shapes: Any = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: Any = "write",
    ) -> None:
        """Allocate for inputs given as lists of DataDesc or of (name, shape).

        The parameters, their gradients and the optimizer are those of `shared_module`, if there
        is one. `grad_req` is "write", "add" or "null", or a list or dict of these by argument.
        """
        raise NotImplementedError

    def get_params(self) -> tuple[Params, Params]:
        """Copies of the parameters and of the auxiliary states, by name.

        What is written into one reaches the module, until its next `update` or `set_params`.
        """
        raise NotImplementedError

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Any = None,
        aux_params: Any = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Copy in the given values, and leave the rest to `initializer`.

        A dict that is given must be complete, unless `allow_missing`. Other names in it are
        skipped. Parameters that have values keep them, unless `force_init`.
        """
        raise NotImplementedError

    def set_params(
        self,
        arg_params: Any,
        aux_params: Any,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        """Copy in the given values. With `allow_missing`, the rest stay as they are."""
        self.init_params(None, arg_params, aux_params, allow_missing, force_init, allow_extra)

    def save_params(self, fname: FilePath) -> None:
        if not is_follower():
            save_tagged(fname, *self.get_params())

    def load_params(self, fname: FilePath) -> None:
        self.set_params(*load_tagged(fname))

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """The arrays of `state_names`, which are neither fed by batches nor trained."""
        return []

    def set_states(self, states: Any = None, value: Any = None) -> None:
        """Copy `states` into the arrays of `state_names`, or fill them with `value`."""
        raise NotImplementedError

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        """Set the optimizer. One that is given by name has `rescale_grad` 1 / batch size."""
        raise NotImplementedError

    def install_monitor(self, mon: Any) -> None:
        raise NotImplementedError

    def prepare(self, data_batch: Any, sparse_row_id_fn: Any = None) -> None:
        """A hook that the loops call before each batch. `forward` itself does not need it."""

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """Compute the outputs of a batch of any shape. `is_train` defaults to `for_training`."""
        raise NotImplementedError

    def backward(self, out_grads: Any = None) -> None:
        """Compute the gradients. An output that is no loss needs its own in `out_grads`."""
        raise NotImplementedError

    def update(self) -> None:
        """Take one step of the optimizer. The gradients stay as they are."""
        raise NotImplementedError

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        """The outputs of the latest `forward`, which a later one may overwrite.

        Without `merge_multi_context`, each comes in a list of its own.
        """
        raise NotImplementedError

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """The gradients of the data, in the form of `get_outputs`."""
        raise NotImplementedError

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        raise NotImplementedError

    # ---- The loops ----

    def forward_backward(self, data_batch: Any) -> None:
        self.forward(data_batch, is_train=True)
        self.backward()

    def score(
        self,
        eval_data: Any,
        eval_metric: Any,
        num_batch: int | None = None,
        batch_end_callback: Any = None,
        score_end_callback: Any = None,
        reset: bool = True,
        epoch: int = 0,
        sparse_row_id_fn: Any = None,
    ) -> Any:
        """The metric's (name, value) pairs over `eval_data`. A batch's padding counts too."""
        eval_metric = _as_metric(eval_metric)
        eval_metric.reset()
        nbatch = 0
        for eval_batch in self._inferred(eval_data, num_batch, reset, sparse_row_id_fn):
            self.update_metric(eval_metric, eval_batch.label)
            _notify(batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
            nbatch += 1
        _notify(score_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
        return eval_metric.get_name_value()

    def iter_predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        reset: bool = True,
        sparse_row_id_fn: Any = None,
    ) -> Iterator[tuple[list[NDArray], int, Any]]:
        """For each batch: copies of its outputs without the padding, its index, and itself."""
        for index, batch in enumerate(
            self._inferred(eval_data, num_batch, reset, sparse_row_id_fn)
        ):
            pad = getattr(batch, "pad", None)
            yield (
                [(x[: len(x) - pad] if pad else x).copy() for x in self.get_outputs()],
                index,
                batch,
            )

    def predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
        sparse_row_id_fn: Any = None,
    ) -> Any:
        """The outputs over an iterator, or the first output for one array.

        Merged batches give one array for each output, and a single output comes without its list.
        """
        if isinstance(eval_data, NDArray | np.ndarray):
            self.forward(DataBatch([eval_data]), is_train=False)
            return self.get_outputs()[0].copy()
        batches = [x[0] for x in self.iter_predict(eval_data, num_batch, reset, sparse_row_id_fn)]
        if not batches or not merge_batches:
            return batches
        if len({len(outputs) for outputs in batches}) > 1:
            raise MXNetError("batches differ in their number of outputs; pass merge_batches=False")
        merged = [ndarray.concat(*parts, dim=0) for parts in zip(*batches)]
        return merged[0] if len(merged) == 1 and not always_output_list else merged

    def fit(
        self,
        train_data: Any,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Any = None,
        batch_end_callback: Any = None,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        eval_end_callback: Any = None,
        eval_batch_end_callback: Any = None,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Any = None,
        aux_params: Any = None,
        allow_missing: bool = False,
        force_rebind: bool = False,
        force_init: bool = False,
        begin_epoch: int = 0,
        num_epoch: int | None = None,
        validation_metric: Any = None,
        monitor: Any = None,
        sparse_row_id_fn: Any = None,
    ) -> None:
        """Bind and initialize, unless that is done, and train epochs `begin_epoch..num_epoch-1`.

        Each callback may be a list. One for an epoch's end gets `(epoch, symbol, arg_params,
        aux_params)`; the others get a `BatchEndParam`.
        """
        if num_epoch is None:
            raise MXNetError("fit needs num_epoch")
        eval_metric = _as_metric(eval_metric)
        validation_metric = validation_metric or eval_metric
        self.bind(
            data_shapes=train_data.provide_data,
            label_shapes=train_data.provide_label,
            for_training=True,
            force_rebind=force_rebind,
        )
        if monitor is not None:
            self.install_monitor(monitor)
        if force_init or arg_params or aux_params or not self.params_initialized:
            self.init_params(
                initializer=initializer,
                arg_params=arg_params,
                aux_params=aux_params,
                allow_missing=allow_missing,
                force_init=force_init,
            )
        self.init_optimizer(kvstore=kvstore, optimizer=optimizer, optimizer_params=optimizer_params)

        nbatch = 0
        for epoch in range(begin_epoch, num_epoch):
            start = time.perf_counter()
            eval_metric.reset()
            batches = iter(train_data)
            if (upcoming := next(batches, None)) is None:
                raise MXNetError(f"train_data has no batch for epoch {epoch}; it may need reset()")
            with closing(Progress(f"Epoch {epoch}", nbatch or None)) as progress:
                nbatch = 0
                while (data_batch := upcoming) is not None:
                    if monitor is not None:
                        monitor.tic()
                    self.prepare(data_batch, sparse_row_id_fn=sparse_row_id_fn)
                    self.forward_backward(data_batch)
                    self.update()
                    self.update_metric(eval_metric, data_batch.label)
                    # The epoch's result is read before a callback can reset the metric.
                    if (upcoming := next(batches, None)) is None:
                        results = eval_metric.get_global_name_value()
                    progress.advance()
                    if monitor is not None or batch_end_callback is not None:
                        with progress.hidden():
                            if monitor is not None:
                                monitor.toc_print()
                            report = BatchEndParam(epoch, nbatch, eval_metric, locals())
                            _notify(batch_end_callback, report)
                    nbatch += 1
            self._finish_epoch()
            for name, value in results:
                self.logger.info("Epoch[%d] Train-%s=%f", epoch, name, value)
            self.logger.info("Epoch[%d] Time cost=%.3f", epoch, time.perf_counter() - start)
            if epoch_end_callback is not None:
                _notify(epoch_end_callback, epoch, self.symbol, *self.get_params())
            if eval_data is not None:
                for name, value in self.score(
                    eval_data,
                    validation_metric,
                    batch_end_callback=eval_batch_end_callback,
                    score_end_callback=eval_end_callback,
                    epoch=epoch,
                ):
                    self.logger.info("Epoch[%d] Validation-%s=%f", epoch, name, value)
            train_data.reset()

    def _finish_epoch(self) -> None:
        """Called when this process has no more batches, although others may."""

    def _inferred(
        self, batches: Any, limit: int | None, reset: bool, sparse_row_id_fn: Any
    ) -> Iterator[Any]:
        """Each batch, once it has gone forward."""
        if reset:
            batches.reset()
        for batch in islice(batches, limit if limit is None or limit >= 0 else None):
            self.prepare(batch, sparse_row_id_fn=sparse_row_id_fn)
            self.forward(batch, is_train=False)
            yield batch


def _as_metric(given: Any) -> Any:
    return given if isinstance(given, metric.EvalMetric) else metric.create(given)


def _notify(callbacks: Any, *args: Any) -> None:
    if callbacks is not None:
        for callback in callbacks if isinstance(callbacks, list | tuple) else [callbacks]:
            callback(*args)
