"""`Module`: one symbol with its parameters and optimizer."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Self

from addback._formats.parameter_files import Params
from addback._support.distributed.job import is_follower
from addback._support.distributed.replicas import Replicas
from addback.core.context import as_context, check_context, current_context
from addback.core.errors import MXNetError
from addback.core.files import FilePath, atomic_write
from addback.core.requests import OpReq
from addback.core.threads import get_num_threads
from addback.executor.binding import check_placement
from addback.executor.bound_arrays import assign_all
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.io import DataDesc
from addback.kvstore import KVStore
from addback.module import checkpoints
from addback.module.base_module import DEFAULT_INITIALIZER, DEFAULT_OPTIMIZER_PARAMS, BaseModule
from addback.module.executor_group import ExecutorGroup
from addback.module.inputs import described
from addback.module.network import Network, listed_names
from addback.module.parameters import Parameters, gradient_requests, refuse_extras
from addback.module.script_attributes import ScriptAttributes
from addback.module.snapshots import Snapshots
from addback.module.trainer import Trainer
from addback.module.unsaved import with_unsaved_inputs


class Module(ScriptAttributes, BaseModule):
    """Runs and trains `symbol` on batches of any shape.

    The arguments in `data_names` and `label_names` come from each batch, those in `state_names`
    from `set_states`. The rest are parameters, trained unless they are in `fixed_param_names`.
    A list of contexts acts as one, so `work_load_list` has nothing to divide.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Any = None,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
        compression_params: Any = None,
    ) -> None:
        super().__init__(logger)
        if compression_params:
            raise MXNetError("compression_params is not supported")
        self._context = _as_list(current_context() if context is None else context)
        self._group_contexts = [
            (group, place)
            for groups in _as_list(group2ctxs or {})
            for group, places in groups.items()
            for place in _as_list(places)
        ]
        for place in (*self._context, *(place for _, place in self._group_contexts)):
            as_context(place)  # a GPU can be named, and only `bind` refuses it
        self._default = Network(symbol, data_names, label_names, state_names)  # has all parameters
        self._fixed = listed_names(fixed_param_names, "fixed_param_names", self._default.arg_names)
        self._snapshots = Snapshots()
        self._group: ExecutorGroup | None = None
        self._loaded: tuple[Params, Params] | None = None  # values that wait for `bind`
        self._trainer: Trainer | None = None
        self._states_file: FilePath | None = None  # waits for `init_optimizer`
        self._differentiated: set[str] = set()  # parameters, since the latest update

    def __getstate__(self) -> dict[str, Any]:
        self._snapshots.apply_edits()
        return vars(self)

    @property
    def _exec_group(self) -> ExecutorGroup:
        if self._group is None:
            raise MXNetError("the module is not bound; call bind first")
        return self._group

    @property
    def _network(self) -> Network:
        """That of the latest batch."""
        return self._group.network if self._group else self._default

    @property
    def symbol(self) -> Symbol:
        return self._network.symbol

    @property
    def data_names(self) -> list[str]:
        return list(self._network.data_names)

    @property
    def label_names(self) -> list[str]:
        return list(self._network.label_names)

    @property
    def output_names(self) -> list[str]:
        return list(self._network.output_names)

    @property
    def data_shapes(self) -> list[DataDesc]:
        return list(self._exec_group.data)

    @property
    def label_shapes(self) -> list[DataDesc] | None:
        return list(self._exec_group.labels) or None

    @property
    def output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return [(n, x.shape) for n, x in zip(self.output_names, self._exec_group.current._outputs)]

    # ---- Binding ----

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
        if self.binded and not force_rebind:
            self.logger.warning("Already bound, ignoring bind()")
            return
        if inputs_need_grad and not for_training:
            raise MXNetError("inputs_need_grad=True needs for_training=True")
        for place in self._context:
            check_context(place)
        for name, place in self._group_contexts:
            check_placement(None, {name: place}, None)
        self._snapshots.apply_edits()
        network, parameters = self._default, None
        if shared_module is not None:
            if not isinstance(shared_module, Module) or not shared_module.params_initialized:
                raise MXNetError("shared_module must be a bound module whose parameters are set")
            parameters = shared_module._exec_group.parameters
        elif self._group is not None and self.params_initialized:
            parameters = self._group.parameters._replace(grads={})
        data, labels = described(network, data_shapes, label_shapes)
        requests = gradient_requests(network, grad_req, self._fixed, inputs_need_grad)
        group = ExecutorGroup(network, data, labels, parameters, requests if for_training else {})
        if self._loaded is not None and parameters is None:
            args = with_unsaved_inputs(self._loaded[0], network, data, group.parameters.args)
            group.parameters.fill(network, None, args, self._loaded[1], allow_missing=False)
            self._snapshots.move_to(group.parameters.args | group.parameters.aux)
        if shared_module is not None:
            self._snapshots = shared_module._snapshots
        self._group, self._loaded, self._grad_req = group, None, grad_req
        self.binded, self.for_training, self.inputs_need_grad = True, for_training, inputs_need_grad
        self.params_initialized |= shared_module is not None
        if shared_module is not None and shared_module.optimizer_initialized:
            self.borrow_optimizer(shared_module)

    def reshape(self, data_shapes: Any, label_shapes: Any = None) -> None:
        """Turn to other input shapes, as `forward` does by itself."""
        self._exec_group.turn_to(self._network, data_shapes, label_shapes)

    # ---- Parameters and states ----

    def get_params(self) -> tuple[Params, Params]:
        args, aux = map(self._snapshots.take, self._params())
        return args, aux

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Any = None,
        aux_params: Any = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self.params_initialized and not force_init:
            warnings.warn("the parameters keep their values; pass force_init=True", stacklevel=2)
            return
        parameters = self._exec_group.parameters
        # Here alone, a misspelt name would leave a parameter unset and go unnoticed.
        if initializer is None and allow_missing and not allow_extra:
            refuse_extras(self._default, arg_params, aux_params)
        self._snapshots.apply_edits()
        parameters.fill(self._default, initializer, arg_params, aux_params, allow_missing)
        self._snapshots.release()
        self.params_initialized = True

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        args = self._exec_group.current.arg_dict
        return self._merged([args[n] for n in self._network.state_names], merge_multi_context)

    def set_states(self, states: Any = None, value: Any = None) -> None:
        args, names = self._exec_group.current.arg_dict, self._network.state_names
        if (states is None) == (value is None):
            raise MXNetError("set_states takes either states or value")
        if states is None:
            self._exec_group.fill_states(value)
            return
        arrays = [array for state in states for array in _as_list(state)]
        if len(arrays) != len(names):
            raise MXNetError(f"got {len(arrays)} states, expected {len(names)}: {listing(names)}")
        assign_all([(f"state {n!r}", args[n], x) for n, x in zip(names, arrays)])

    def install_monitor(self, mon: Any) -> None:
        self._exec_group.install_monitor(mon)

    # ---- Running ----

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require_params()
        if not hasattr(data_batch, "data"):
            raise MXNetError(f"the batch is a {type(data_batch).__name__}, expected a DataBatch")
        group = self._exec_group
        with group.lock:
            self._snapshots.apply_edits()
            group.feed(data_batch, *self._expected(data_batch), self.for_training)
            group.current.forward(self.for_training if is_train is None else is_train)

    def backward(self, out_grads: Any = None) -> None:
        group = self._exec_group
        if not self.for_training:
            raise MXNetError("backward needs a module that is bound with for_training=True")
        with group.lock:
            group.backward(out_grads)
            self._differentiated.update(group.network.param_names)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        outputs = [x._placed(self._context[0]) for x in self._exec_group.current.outputs]
        return self._merged(outputs, merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        grads = self._exec_group.current.grad_dict
        if not self.inputs_need_grad:
            raise MXNetError("get_input_grads needs bind(inputs_need_grad=True)")
        return self._merged(
            [grads[desc.name] for desc in self._exec_group.data], merge_multi_context
        )

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        if pre_sliced:
            raise MXNetError("pre_sliced=True is not supported, since all contexts act as one")
        outputs, labels = self._exec_group.current.outputs, labels or []
        names = [desc.name for desc in self._exec_group.labels] or self._network.label_names
        named = dict(zip(names, labels)), dict(zip(self._network.output_names, outputs))
        if named[0] and len(named[1]) == len(outputs):
            eval_metric.update_dict(*named)
        else:
            eval_metric.update(labels, list(outputs))

    # ---- The optimizer ----

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        parameters = self._require_params()
        if self.optimizer_initialized and not force_init:
            self.logger.warning("optimizer already initialized, ignoring...")
            return
        self._snapshots.apply_edits()
        threads = get_num_threads()
        job = (kvstore if isinstance(kvstore, KVStore) else KVStore(kvstore or "local"))._job
        if get_num_threads() != threads:  # the ranks of this machine have shared out its cores
            self._exec_group.use_threads(get_num_threads())
        replicas = Replicas(job) if job else None
        if replicas:
            replicas.share(parameters.args | parameters.aux)
        trainer = Trainer(
            self._default,
            self._exec_group.data,
            replicas,
            optimizer,
            optimizer_params,
            self._first_index,
        )
        if self._states_file is not None:
            trainer.updater._load(self._states_file)
        if replicas:
            replicas.share_optimizer_states(trainer.updater)
        self._trainer, self._states_file, self.optimizer_initialized = trainer, None, True

    def borrow_optimizer(self, shared_module: Any) -> None:
        if not isinstance(shared_module, Module):
            raise MXNetError(f"cannot borrow an optimizer from a {type(shared_module).__name__}")
        trainer = shared_module._require_trainer()
        if strays := [name for name in self._default.param_names if name not in trainer.indices]:
            raise MXNetError(f"the borrowed optimizer does not know {listing(strays)}")
        self._trainer, self.optimizer_initialized = trainer, True

    def update(self) -> None:
        trainer, group = self._require_trainer(), self._exec_group
        if not self.for_training:
            raise MXNetError("update needs a module that is bound with for_training=True")
        # A parameter that this bucket lacks has a stale gradient, unless it was added to.
        added = {name for name in self._differentiated if group.requests.get(name) is OpReq.kAddTo}
        due = (added | {*self._network.param_names}) & group.requests.keys()
        self._snapshots.release()
        trainer.step(group.parameters, [n for n in self._default.param_names if n in due])
        self._differentiated.clear()

    def _finish_epoch(self) -> None:
        self._require_trainer().finish_epoch(self._exec_group.parameters)

    def save_optimizer_states(self, fname: FilePath) -> None:
        """Save the states and update counts, in a format that MXNet does not read."""
        self._require_trainer().updater._save(fname)

    def load_optimizer_states(self, fname: FilePath) -> None:
        self._require_trainer().updater._load(fname)

    # ---- Checkpoints ----

    @classmethod
    def load(
        cls, prefix: FilePath, epoch: int, load_optimizer_states: bool = False, **kwargs: Any
    ) -> Self:
        """The module of a checkpoint, yet to be bound. `kwargs` go to the constructor."""
        symbol, arg_params, aux_params = checkpoints.load_checkpoint(prefix, epoch)
        module = cls(symbol, **kwargs)
        module._preload(arg_params, aux_params)
        if load_optimizer_states:
            module._states_file = checkpoints.states_file(prefix, epoch)
        return module

    def save_checkpoint(
        self,
        prefix: FilePath,
        epoch: int,
        save_optimizer_states: bool = False,
        remove_amp_cast: bool = True,
    ) -> None:
        """Write `PREFIX-symbol.json`, `PREFIX-EPOCH.params` and, if asked, `PREFIX-EPOCH.states`.

        No file is replaced unless all were written whole.
        """
        self._write_checkpoint(self.symbol, prefix, epoch, save_optimizer_states, remove_amp_cast)

    def _write_checkpoint(
        self,
        symbol: Symbol,
        prefix: FilePath,
        epoch: int,
        save_optimizer_states: bool = False,
        remove_amp_cast: bool = True,
    ) -> None:
        params = self._params()
        if is_follower():
            return
        with ExitStack() as stack:
            if save_optimizer_states:
                states = self._require_trainer().updater.get_states()
                write_ahead(stack, checkpoints.states_file(prefix, epoch), states)
            checkpoints.save_checkpoint(prefix, epoch, symbol, *params, remove_amp_cast)
        self.logger.info('Saved checkpoint to "%s"', checkpoints.params_file(prefix, epoch))
        if save_optimizer_states:
            self.logger.info(
                'Saved optimizer state to "%s"', checkpoints.states_file(prefix, epoch)
            )

    def _expected(self, batch: Any) -> tuple[Network, list[DataDesc], list[DataDesc]]:
        """The network for a batch, and its data and labels but for their shapes."""
        return self._network, self._exec_group.data, self._exec_group.labels

    def _merged(self, arrays: Sequence[Any], merge: bool) -> list[Any]:
        if not merge:
            return [[array] for array in arrays]
        # Merging several contexts makes new arrays, which scripts may keep.
        return [x.copy() if len(self._context) > 1 and x is not None else x for x in arrays]

    def _params(self) -> tuple[Params, Params]:
        """The parameters and auxiliary states themselves."""
        self._snapshots.apply_edits()
        if self._loaded is not None:
            return self._loaded
        args, aux, _ = self._require_params()
        network = self._default
        return {n: args[n] for n in network.param_names}, {n: aux[n] for n in network.aux_names}

    def _preload(self, arg_params: Params, aux_params: Params) -> None:
        self._loaded, self.params_initialized = (arg_params, aux_params), True

    def _require_params(self) -> Parameters:
        parameters = self._exec_group.parameters
        if not self.params_initialized:
            raise MXNetError("the parameters have no values; call init_params or set_params first")
        return parameters

    def _require_trainer(self) -> Trainer:
        if self._trainer is None:
            raise MXNetError("the module has no optimizer; call init_optimizer first")
        return self._trainer


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def write_ahead(stack: ExitStack, path: FilePath, content: bytes) -> None:
    """Put `content` on the disk now, to replace `path` if `stack` closes without an error."""
    file = stack.enter_context(atomic_write(path))
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
