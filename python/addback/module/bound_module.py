"""Binding and running a network: the part of Module and BucketingModule that needs no optimizer."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

from addback._formats.parameter_files import Params
from addback.core.context import check_context
from addback.core.errors import MXNetError
from addback.executor.binding import check_placement
from addback.executor.bound_arrays import assign_all
from addback.executor.executor import Executor
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.io import DataDesc
from addback.module.base_module import BaseModule
from addback.module.executor_group import ExecutorGroup
from addback.module.inputs import described, named_arrays, with_shape
from addback.module.interface import DEFAULT_INITIALIZER
from addback.module.network import Network, listed_names
from addback.module.parameters import Parameters, gradient_requests, refuse_extras
from addback.ndarray.array import NDArray


class BoundModule(BaseModule):
    _CAPACITY: ClassVar[int] = 8  # executors that are kept

    def __init__(
        self, network: Network, logger: Any, context: Any, fixed_param_names: Any, group2ctxs: Any
    ) -> None:
        super().__init__(logger)
        self._context = _as_list(context)
        for place in self._context:
            check_context(place)
        for groups in _as_list(group2ctxs or {}):
            for group, places in groups.items():
                for place in _as_list(places):
                    check_placement(None, {group: place}, None)
        self._default = self._network = network  # the one with all parameters, the current one
        self._fixed = listed_names(fixed_param_names, "fixed_param_names", network.arg_names)
        self._group: ExecutorGroup | None = None
        self._loaded: tuple[Params, Params] | None = None  # values that wait for `bind`
        self._data: list[DataDesc] = []
        self._labels: list[DataDesc] = []
        self._absent_labels: list[str] = []  # that the latest batch did not bring

    @property
    def _exec_group(self) -> ExecutorGroup:
        return self._require_bound()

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
        self._require_bound()
        return list(self._data)

    @property
    def label_shapes(self) -> list[DataDesc] | None:
        self._require_bound()
        return list(self._labels) or None

    @property
    def output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return [(n, x.shape) for n, x in zip(self.output_names, self._exec_group.current.outputs)]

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
        network, parameters = self._default, None
        if shared_module is not None:
            if not isinstance(shared_module, BoundModule) or not shared_module.params_initialized:
                raise MXNetError("shared_module must be a bound module whose parameters are set")
            parameters = shared_module._exec_group.parameters
        elif self._group is not None and self.params_initialized:
            parameters = self._group.parameters._replace(grads={})
        data, labels = described(network, data_shapes, label_shapes)
        requests = gradient_requests(network, grad_req, self._fixed, inputs_need_grad)
        group = ExecutorGroup(parameters, requests if for_training else {}, self._CAPACITY)
        group.select(network, data + labels)
        if self._loaded is not None and parameters is None:
            group.parameters.fill(network, None, *self._loaded, allow_missing=False)
        self._group, self._loaded = group, None
        self._network, self._data, self._labels = network, data, labels
        self.binded, self.for_training, self.inputs_need_grad = True, for_training, inputs_need_grad
        self.params_initialized |= shared_module is not None
        if shared_module is not None and shared_module.optimizer_initialized:
            self.borrow_optimizer(shared_module)

    def borrow_optimizer(self, shared_module: Any) -> None:
        """Use the optimizer of `shared_module`, states and all."""
        raise NotImplementedError

    def reshape(self, data_shapes: Any, label_shapes: Any = None) -> None:
        """Turn to other input shapes, as `forward` does by itself."""
        self._select(self._network, *described(self._network, data_shapes, label_shapes))

    def get_params(self) -> tuple[Params, Params]:
        args, aux = ({name: x.copy() for name, x in held.items()} for held in self._params())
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
        parameters.fill(self._default, initializer, arg_params, aux_params, allow_missing)
        self.params_initialized = True

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        args = self._exec_group.current.arg_dict
        return self._merged([args[n] for n in self._network.state_names], merge_multi_context)

    def set_states(self, states: Any = None, value: Any = None) -> None:
        args, names = self._exec_group.current.arg_dict, self._network.state_names
        if (states is None) == (value is None):
            raise MXNetError("set_states takes either states or value")
        if states is None:
            for name in names:
                args[name][...] = value
            return
        arrays = [array for state in states for array in _as_list(state)]
        if len(arrays) != len(names):
            raise MXNetError(f"got {len(arrays)} states, expected {len(names)}: {listing(names)}")
        assign_all([(f"state {n!r}", args[n], x) for n, x in zip(names, arrays)])

    def install_monitor(self, mon: Any) -> None:
        self._exec_group.install_monitor(mon)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require_params()
        if not hasattr(data_batch, "data"):
            raise MXNetError(f"the batch is a {type(data_batch).__name__}, expected a DataBatch")
        self._exec_group.turns.note_caller()
        with self._exec_group.lock:
            executor = self._fed(data_batch)
            executor.forward(self.for_training if is_train is None else is_train)
            self._exec_group.turns.note_forward(executor._outputs)

    def _fed(self, data_batch: Any) -> Executor:
        """The executor for a batch, which it now holds."""
        network, data, labels = self._expected(data_batch)
        provided = getattr(data_batch, "provide_data", None)
        inputs = named_arrays(data_batch.data, provided, [desc.name for desc in data], "data")
        fed = data = [with_shape(desc, inputs[desc.name].shape) for desc in data]
        if self.for_training and not labels:
            labels = [DataDesc(name, ()) for name in network.label_names]
        if labels and (given := getattr(data_batch, "label", None)) is not None and len(given):
            provided = getattr(data_batch, "provide_label", None)
            inputs |= named_arrays(given, provided, [desc.name for desc in labels], "label")
            labels = [with_shape(desc, inputs[desc.name].shape) for desc in labels]
            fed = data + labels
        self._exec_group.select(network, fed)
        executor = self._exec_group.current
        self._network, self._data = network, data
        self._labels = labels if fed is not data else self._labels
        self._absent_labels = [name for name in network.label_arguments if name not in inputs]
        executor.arg_dict.update({n: x for n, x in inputs.items() if n in executor.arg_dict})
        return executor

    def backward(self, out_grads: Any = None) -> None:
        with self._exec_group.lock:
            self._exec_group.turns.check_backward()
            self._differentiable().backward(out_grads)

    def _differentiable(self) -> Executor:
        executor = self._exec_group.current
        if not self.for_training:
            raise MXNetError("backward needs a module that is bound with for_training=True")
        if self._absent_labels:
            raise MXNetError(
                f"backward needs the label {listing(self._absent_labels)}; "
                "name it in label_names and give it in the batch"
            )
        return executor

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return self._merged(self._outputs(), merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        grads = self._exec_group.current.grad_dict
        if not self.inputs_need_grad:
            raise MXNetError("get_input_grads needs bind(inputs_need_grad=True)")
        return self._merged([grads[desc.name] for desc in self._data], merge_multi_context)

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        if pre_sliced:
            raise MXNetError("pre_sliced=True is not supported, since all contexts act as one")
        outputs, labels = self._outputs(), labels or []
        names = [desc.name for desc in self._labels] or self._network.label_names
        named = dict(zip(names, labels)), dict(zip(self._network.output_names, outputs))
        if named[0] and len(named[1]) == len(outputs):
            eval_metric.update_dict(*named)
        else:
            eval_metric.update(labels, list(outputs))

    def _expected(self, batch: Any) -> tuple[Network, list[DataDesc], list[DataDesc]]:
        """The network for a batch, and its data and labels but for their shapes."""
        return self._network, self._data, self._labels

    def _select(self, network: Network, data: list[DataDesc], labels: list[DataDesc]) -> None:
        with self._exec_group.lock:
            self._exec_group.select(network, data + labels)
            self._network, self._data, self._labels = network, data, labels
            self._exec_group.turns.forget()

    def _outputs(self) -> list[NDArray]:
        return self._exec_group.turns.outputs() or self._exec_group.current.outputs

    def _merged(self, arrays: Sequence[Any], merge: bool) -> list[Any]:
        if not merge:
            return [[array] for array in arrays]
        # Merging several contexts makes new arrays, which scripts may keep.
        return [x.copy() if len(self._context) > 1 and x is not None else x for x in arrays]

    def _params(self) -> tuple[Params, Params]:
        """The parameters and auxiliary states themselves."""
        if self._loaded is not None:
            return self._loaded
        args, aux, _ = self._require_params()
        network = self._default
        return {n: args[n] for n in network.param_names}, {n: aux[n] for n in network.aux_names}

    def _preload(self, arg_params: Params, aux_params: Params) -> None:
        self._loaded, self.params_initialized = (arg_params, aux_params), True

    def _require_bound(self) -> ExecutorGroup:
        if self._group is None:
            raise MXNetError("the module is not bound; call bind first")
        return self._group

    def _require_params(self) -> Parameters:
        parameters = self._exec_group.parameters
        if not self.params_initialized:
            raise MXNetError("the parameters have no values; call init_params or set_params first")
        return parameters


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
