"""The steps that every module offers, and what follows directly from them."""

from __future__ import annotations

from typing import Any

from addback._formats.parameter_files import Params, load_tagged, save_tagged
from addback._support.distributed.job import is_follower
from addback.core.files import FilePath
from addback.executor.symbol.symbol import Symbol
from addback.initializer import Uniform

DEFAULT_INITIALIZER = Uniform(0.01)
DEFAULT_OPTIMIZER_PARAMS = (("learning_rate", 0.01),)


class ModuleInterface:
    """A subclass gives those steps that its use needs; the others raise NotImplementedError."""

    def __init__(self) -> None:
        self.binded = False
        self.for_training = False
        self.inputs_need_grad = False
        self.params_initialized = False
        self.optimizer_initialized = False
        self._symbol: Symbol | None = None

    @property
    def symbol(self) -> Symbol | None:
        return self._symbol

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
        """Copies of the parameters and of the auxiliary states, by name."""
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
