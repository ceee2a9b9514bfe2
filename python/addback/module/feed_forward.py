"""`FeedForward`: MXNet's first training class, on `Module`."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from addback import metric
from addback.core._native import Watch
from addback.core.errors import BadType, BadValue
from addback.core.files import FilePath
from addback.executor.symbol.symbol import Symbol
from addback.io import NDArrayIter, ResizeIter
from addback.module import checkpoints
from addback.module.base_module import DEFAULT_INITIALIZER
from addback.module.bucketing_module import BucketingModule
from addback.module.module import Module
from addback.ndarray.array import NDArray

_FIT_OPTIONS = (
    "eval_data",
    "eval_metric",
    "epoch_end_callback",
    "batch_end_callback",
    "kvstore",
    "logger",
    "work_load_list",
    "eval_end_callback",
    "eval_batch_end_callback",
)


def module_for(symbol: Any, batches: Any, context: Any, logger: Any) -> Module:
    """A module whose inputs are those of `batches`. `symbol` may be a function of the bucket."""
    data = [desc[0] for desc in batches.provide_data]
    labels = [desc[0] for desc in getattr(batches, "provide_label", None) or ()]
    if isinstance(symbol, Symbol):
        return Module(symbol, data, labels, logger, context)
    key = batches.default_bucket_key
    return BucketingModule(lambda key: (symbol(key), data, labels), key, logger, context)


class FeedForward:
    """A symbol with its parameters. `X` is an iterator or an array, and results are NumPy's.

    `kwargs` go to the optimizer. `epoch_size` counts batches. Parameters that `arg_params` lacks
    are initialized by `fit`. `symbol` may be a function from a bucket's key to its symbol.
    """

    def __init__(
        self,
        symbol: Any,
        ctx: Any = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Any = "sgd",
        initializer: Any = DEFAULT_INITIALIZER,
        numpy_batch_size: int = 128,
        arg_params: Any = None,
        aux_params: Any = None,
        allow_extra_params: bool = False,
        begin_epoch: int = 0,
        **kwargs: Any,
    ) -> None:
        self.symbol: Any = symbol if isinstance(symbol, Symbol) else None
        self.sym_gen: Any = None if isinstance(symbol, Symbol) else symbol
        self.ctx, self.numpy_batch_size = ctx, numpy_batch_size
        self.begin_epoch, self.num_epoch, self.epoch_size = begin_epoch, num_epoch, epoch_size
        self.optimizer, self.initializer, self.kwargs = optimizer, initializer, kwargs
        self.arg_params, self.aux_params = arg_params, aux_params
        self.allow_extra_params = allow_extra_params
        self._served: tuple[Any, Module, list[Watch]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_served": None}

    def fit(
        self,
        X: Any,
        y: Any = None,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Any = None,
        batch_end_callback: Any = None,
        kvstore: Any = "local",
        logger: Any = None,
        work_load_list: Sequence[float] | None = None,
        monitor: Any = None,
        eval_end_callback: Any = None,
        eval_batch_end_callback: Any = None,
    ) -> None:
        """Train, and leave the result in `arg_params`. `eval_data` may be a pair of arrays."""
        if y is None and isinstance(X, np.ndarray | NDArray):
            raise BadValue("X is an array, so fit needs its labels in y")
        batches = self._batches(X, y, is_train=True)
        module = module_for(self.sym_gen or self.symbol, batches, self.ctx, logger or logging)
        self.symbol = module.symbol
        if isinstance(eval_data, list | tuple):
            eval_data = self._batches(*map(_as_array, eval_data))
        batches.reset()
        if self.epoch_size is not None:
            batches = ResizeIter(batches, self.epoch_size, reset_internal=False)
        module.fit(
            batches,
            eval_data,
            eval_metric,
            epoch_end_callback,
            batch_end_callback,
            kvstore,
            self.optimizer,
            self.kwargs,
            eval_end_callback,
            eval_batch_end_callback,
            self.initializer,
            self.arg_params,
            self.aux_params,
            allow_missing=True,
            begin_epoch=self.begin_epoch,
            num_epoch=self.num_epoch,
            monitor=monitor,
        )
        self.arg_params, self.aux_params = module.get_params()

    def predict(
        self, X: Any, num_batch: int | None = None, return_data: bool = False, reset: bool = True
    ) -> Any:
        """The output, or a list of several. With `return_data`, also the data and the labels."""
        batches = self._batches(X)
        rows = []
        for outputs, _, batch in self._serving(batches).iter_predict(batches, num_batch, reset):
            pad = getattr(batch, "pad", None) or 0
            inputs = (batch.data, batch.label or ()) if return_data else ()
            unpadded = ([x.asnumpy()[: len(x) - pad] for x in arrays] for arrays in inputs)
            rows.append([[x.asnumpy() for x in outputs], *unpadded])
        if not rows:
            raise BadValue("X has no batch; it may need reset()")
        groups = [list(map(np.concatenate, zip(*group))) for group in zip(*rows)]
        results = tuple(arrays[0] if len(arrays) == 1 else arrays for arrays in groups)
        return results if return_data else results[0]

    def score(
        self,
        X: Any,
        eval_metric: Any = "acc",
        num_batch: int | None = None,
        batch_end_callback: Any = None,
        reset: bool = True,
    ) -> Any:
        """The metric's value over an iterator."""
        if isinstance(X, np.ndarray | NDArray):
            raise BadType("X is an array, which has no labels to score by; pass an NDArrayIter")
        if not isinstance(eval_metric, metric.EvalMetric):
            eval_metric = metric.create(eval_metric)
        self._serving(X).score(X, eval_metric, num_batch, batch_end_callback, reset=reset)
        return eval_metric.get()[1]

    def save(
        self, prefix: FilePath, epoch: int | None = None, remove_amp_cast: bool = True
    ) -> None:
        """Write a checkpoint, by default under the number `num_epoch`."""
        if (epoch := self.num_epoch if epoch is None else epoch) is None:
            raise BadValue("save needs epoch, since the model has no num_epoch")
        checkpoints.save_checkpoint(prefix, epoch, self.symbol, *self._params(), remove_amp_cast)

    @classmethod
    def load(cls, prefix: FilePath, epoch: int, ctx: Any = None, **kwargs: Any) -> Self:
        """The model of a checkpoint, whose training would go on from `epoch`."""
        symbol, args, aux = checkpoints.load_checkpoint(prefix, epoch)
        return cls(symbol, ctx, arg_params=args, aux_params=aux, begin_epoch=epoch, **kwargs)

    @classmethod
    def create(
        cls,
        symbol: Any,
        X: Any,
        y: Any = None,
        ctx: Any = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Any = "sgd",
        initializer: Any = DEFAULT_INITIALIZER,
        **kwargs: Any,
    ) -> Self:
        """A trained model. `kwargs` are those of `fit` and of the constructor."""
        options = {name: kwargs.pop(name) for name in _FIT_OPTIONS if name in kwargs}
        model = cls(symbol, ctx, num_epoch, epoch_size, optimizer, initializer, **kwargs)
        model.fit(X, y, **options)
        return model

    def _batches(self, X: Any, y: Any = None, is_train: bool = False) -> Any:
        if not isinstance(X, np.ndarray | NDArray):
            if not hasattr(X, "provide_data"):
                raise BadType(f"X is a {type(X).__name__}, expected an array or a DataIter")
            return X
        y = np.zeros(len(X)) if y is None else _as_array(y)
        y = y.reshape(-1) if y.shape[1:] == (1,) else y
        ending = "roll_over" if is_train else "pad"
        return NDArrayIter(X, y, min(len(X), self.numpy_batch_size), is_train, ending)

    def _params(self) -> tuple[Any, Any]:
        if self.arg_params is None:
            raise BadValue("the model has no parameters; call fit or give arg_params")
        return self.arg_params, self.aux_params or {}

    def _serving(self, batches: Any) -> Module:
        """A module for inference, which is kept while the inputs and parameters stay the same."""
        args, aux = self._params()
        arrays = [*args.items(), *aux.items()]
        labels = getattr(batches, "provide_label", None)
        inputs = [desc[0] for desc in (*batches.provide_data, *(labels or ()))]
        # `arrays` is kept with the key, so that no other array can get one of these ids.
        key = id(self.symbol), inputs, [(name, id(x)) for name, x in arrays]
        if self._served is not None:
            (old_key, _), module, watches = self._served
            if old_key == key and not any(watch.has_changed() for watch in watches):
                return module
        module = module_for(self.sym_gen or self.symbol, batches, self.ctx, logging)
        module._preload(args, aux)
        module.bind(batches.provide_data, labels, for_training=False)
        self._served = (key, arrays), module, [Watch(x) for _, x in arrays]
        return module


def _as_array(values: Any) -> Any:
    return values if isinstance(values, NDArray) else np.asarray(values)
