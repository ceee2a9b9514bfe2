"""A module's executors: one for each bucket and input shape, around the same parameters."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from addback.core import settings
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.executor.blueprint import Blueprint
from addback.executor.bound_arrays import rounded_integer
from addback.executor.executor import Executor, Owner
from addback.executor.function import STEP_BYTES, Conditions
from addback.executor.nodes.propagation import listing
from addback.io import DataDesc
from addback.module.inputs import batch_size, described, named_arrays, with_shape
from addback.module.network import Network
from addback.module.parameters import Parameters
from addback.module.variables import network_specs
from addback.ndarray.array import NDArray

KEPT_BYTES = 64 << 20


class ExecutorGroup:
    """Keeps recent executors for their inputs, outputs and states: two, or what fits in KEPT_BYTES.

    One that was dropped costs little to make again, since its function is cached.
    """

    current: Executor
    network: Network
    data: list[DataDesc]
    labels: list[DataDesc]

    def __init__(
        self,
        network: Network,
        data: list[DataDesc],
        labels: list[DataDesc],
        parameters: Parameters | None,  # None: they are allocated for these shapes
        requests: Mapping[str, OpReq],
    ) -> None:
        self.parameters, self.requests = parameters or Parameters({}, {}, {}), requests
        self._owner = Owner.under(Conditions.now())
        self.lock = self._owner.turns.lock
        self._blueprints: WeakKeyDictionary[Network, Blueprint] = WeakKeyDictionary()
        self._recent: OrderedDict[Hashable, tuple[Executor, int]] = OrderedDict()  # with its bytes
        self._nbytes = 0
        self._absent_labels: list[str] = []  # that the latest batch did not bring
        self._monitor: Any = None
        self.current = self._bind(network, data + labels, None, may_allocate=parameters is None)
        self.network, self.data, self.labels = network, data, labels
        self._keep(_key(network, data), self.current)

    def turn_to(self, network: Network, data_shapes: Any, label_shapes: Any) -> None:
        data, labels = described(network, data_shapes, label_shapes)
        with self.lock:
            before = self.current
            self._select(network, data, labels)
            self.data, self.labels = data, labels
            if self.current is not before:
                self._owner.turns.forget()

    def feed(
        self,
        batch: Any,
        network: Network,
        data: list[DataDesc],
        labels: list[DataDesc],
        wants_labels: bool,
    ) -> None:
        """Copy a batch into an executor for it. `data` and `labels` describe it but for shapes."""
        provided = getattr(batch, "provide_data", None)
        inputs = named_arrays(batch.data, provided, [desc.name for desc in data], "data")
        data = [with_shape(desc, inputs[desc.name].shape) for desc in data]
        if wants_labels and not labels:
            labels = [DataDesc(name, ()) for name in network.label_names]
        if labels and (given := getattr(batch, "label", None)) is not None and len(given):
            provided = getattr(batch, "provide_label", None)
            inputs |= named_arrays(given, provided, [desc.name for desc in labels], "label")
            labels = [with_shape(desc, inputs[desc.name].shape) for desc in labels]
        else:
            labels = []
        self._select(network, data, labels)
        if wider := self._exact_dtypes(data + labels, inputs):
            data, labels = ([wider.get(x.name, x) for x in descs] for descs in (data, labels))
            self._select(network, data, labels, binds_anew=True)
        self.data, self.labels = data, labels or self.labels
        self._absent_labels = [name for name in network.label_arguments if name not in inputs]
        args = self.current.arg_dict
        args.update({name: x for name, x in inputs.items() if name in args})

    def backward(self, out_grads: Any) -> None:
        self._owner.turns.check_backward()
        if self._absent_labels:
            raise MXNetError(
                f"backward needs the label {listing(self._absent_labels)}; "
                "name it in label_names and give it in the batch"
            )
        self.current.backward(out_grads)

    def fill_states(self, value: Any) -> None:
        """Those of every shape, or an old state would come back with its shape."""
        for executor, _ in self._recent.values():
            for name in self.network.state_names:
                executor.arg_dict[name][...] = value

    def use_threads(self, count: int) -> None:
        with self.lock:
            conditions = self._owner.conditions._replace(threads=count)
            self._owner = self._owner._replace(conditions=conditions)
            for executor, _ in self._recent.values():
                executor._owner, executor._functions = self._owner, {}

    def install_monitor(self, monitor: Any) -> None:
        self._monitor = monitor
        for executor, _ in self._recent.values():
            monitor.install(executor)

    def _exact_dtypes(
        self, descs: Sequence[DataDesc], inputs: Mapping[str, Any]
    ) -> dict[str, DataDesc]:
        """The inputs whose ids the bound dtype would round, and that the graph takes in any."""
        args = self.current.arg_dict
        return {
            x.name: DataDesc(x.name, x.shape, "int64", x.layout)
            for x in descs
            if x.name in args
            and rounded_integer(inputs[x.name], args[x.name]._spec.dtype) is not None
            and x.name in self.current._typed.index_variables
        }

    def _select(
        self,
        network: Network,
        data: list[DataDesc],
        labels: list[DataDesc],
        binds_anew: bool = False,
    ) -> None:
        """Make `current` fit these inputs. A failure changes nothing."""
        key, before = _key(network, data), self.current
        executor, _ = (None, 0) if binds_anew else self._recent.get(key, (None, 0))
        args = executor.arg_dict if executor else {}
        if executor is None or any(args[x.name].shape != x.shape for x in labels if x.name in args):
            executor = self._bind(network, data + labels, before.arg_dict)
            self._keep(key, executor)
        if executor is not before:
            executor._watch(before._watcher)
            for name in before.arg_dict.keys() & network.state_names:
                if before.arg_dict[name].shape == executor.arg_dict[name].shape:
                    executor.arg_dict[name] = before.arg_dict[name]
            before._latest = None  # what it saved for backward
            self._recent.move_to_end(key)
            self.current, self.network = executor, network

    def _keep(self, key: Hashable, executor: Executor) -> None:
        named = [*executor.arg_dict.items(), *executor.grad_dict.items()]
        own = [x for name, x in named if x is not None and name not in self.parameters.args]
        nbytes = sum(x._spec.nbytes for x in own + executor._outputs)
        nbytes += STEP_BYTES * len(executor._blueprint.nodes)  # it also holds its functions
        self._nbytes += nbytes - self._recent.pop(key, (None, 0))[1]
        self._recent[key] = executor, nbytes
        while self._nbytes > KEPT_BYTES and len(self._recent) > 2:
            self._nbytes -= self._recent.popitem(last=False)[1][1]

    def _bind(
        self,
        network: Network,
        inputs: Sequence[DataDesc],
        before: Mapping[str, NDArray] | None,
        may_allocate: bool = False,
    ) -> Executor:
        args, aux, grads = self.parameters
        groups = ((network.param_names, args), (network.aux_names, aux))
        arrays = {name: held[name] for names, held in groups for name in names if name in held}
        missing = [name for names, _ in groups for name in names if name not in arrays]
        if missing and not may_allocate:
            raise MXNetError(
                f"the default bucket or shared module lacks the parameter {listing(missing)}"
            )
        if network not in self._blueprints:
            self._blueprints[network] = Blueprint(network.symbol._heads)
        blueprint = self._blueprints[network]
        with settings.changed(**self._owner.conditions.settings._asdict()):
            specs = network_specs(network, blueprint, arrays, inputs, before or {})
            arrays |= {n: NDArray._zeros(spec) for n, spec in specs.items() if n not in arrays}
            typed = blueprint.typed([arrays[name]._spec for name in blueprint.variables])
            new = typed.gradient_specs(self.requests.keys() - grads.keys())
            gradients = {
                name: grads[name] if name in grads else NDArray._zeros(new[name])
                for name in self.requests
                if name in specs
            }
            constants = network.param_names + network.aux_names
            executor = Executor(
                blueprint, arrays, gradients, self.requests, arrays, self._owner, constants
            )
        for names, held in groups if may_allocate else ():
            held.update((name, arrays[name]) for name in names)
        grads.update((name, x) for name, x in gradients.items() if name in args)
        if self._monitor is not None:
            self._monitor.install(executor)
        return executor

    # MXNet scripts reach these through `module._exec_group`, with one item for each device.

    @property
    def execs(self) -> list[Executor]:
        return [self.current]

    @property
    def param_names(self) -> list[str]:
        return self.network.param_names

    @property
    def aux_names(self) -> list[str]:
        return self.network.aux_names

    @property
    def arg_names(self) -> list[str]:
        return self.network.arg_names

    @property
    def data_shapes(self) -> list[DataDesc]:
        return list(self.data)

    @property
    def label_shapes(self) -> list[DataDesc] | None:
        return list(self.labels) or None

    @property
    def batch_size(self) -> int:
        return batch_size(self.data)

    @property
    def data_arrays(self) -> list[list[tuple[slice, NDArray]]]:
        return self._with_rows(self.data)

    @property
    def label_arrays(self) -> list[list[tuple[slice, NDArray]]] | None:
        return self._with_rows(self.labels) or None

    @property
    def state_arrays(self) -> list[list[NDArray]]:
        return [[self.current.arg_dict[name]] for name in self.network.state_names]

    @property
    def input_grad_arrays(self) -> list[list[NDArray | None]]:
        return [[self.current.grad_dict[desc.name]] for desc in self.data]

    @property
    def param_arrays(self) -> list[list[NDArray]]:
        return [[self.current.arg_dict[name]] for name in self.param_names]

    @property
    def grad_arrays(self) -> list[list[NDArray | None]]:
        return [[self.current.grad_dict[name]] for name in self.param_names]

    @property
    def aux_arrays(self) -> list[list[NDArray]]:
        return [[array] for array in self.current.aux_arrays]

    def _with_rows(self, descs: Sequence[DataDesc]) -> list[list[tuple[slice, NDArray]]]:
        args = self.current.arg_dict
        return [[(slice(0, self.batch_size), args[x.name])] for x in descs if x.name in args]


def _key(network: Network, data: Sequence[DataDesc]) -> Hashable:
    return network, frozenset(data)  # each is a pair of name and shape
