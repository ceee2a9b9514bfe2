"""The executors of a module's recent input shapes, all bound to the same parameters."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.errors import MXNetError
from addback.core.forking import fork_safe
from addback.core.requests import OpReq
from addback.core.types import Shape
from addback.executor.executor import Executor
from addback.executor.nodes.attributes import declared_dtype
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import Entry
from addback.executor.nodes.propagation import listing
from addback.executor.turns import Turns
from addback.io import DataDesc
from addback.module.network import Network
from addback.module.parameters import Parameters
from addback.ndarray.array import NDArray
from addback.ndarray.creation import zeros


class ExecutorGroup:
    """Keeps at most `capacity` executors. Without `parameters`, the first one allocates them."""

    def __init__(
        self, parameters: Parameters | None, requests: Mapping[str, OpReq], capacity: int
    ) -> None:
        self.parameters = parameters or Parameters({}, {}, {})
        self.requests = requests
        self._may_allocate = parameters is None
        self._capacity = capacity
        self._recent: list[tuple[Network, Executor]] = []  # the current one comes last
        self._monitor: Any = None
        self.turns, self.lock = Turns(), fork_safe(threading.RLock())

    @property
    def current(self) -> Executor:
        return self._recent[-1][1]

    def select(self, network: Network, inputs: Sequence[DataDesc]) -> None:
        """Make an executor for these inputs the current one. A failure changes nothing."""
        inputs = [desc for desc in inputs if desc.name in network.arg_names]
        for entry in reversed(self._recent):
            args = entry[1].arg_dict
            if entry[0] is network and all(args[d.name].shape == d.shape for d in inputs):
                break
        else:
            entry = network, self._bind(network, inputs)
        if self._recent and entry is self._recent[-1]:
            return
        if self._recent:
            _hand_over(self.current, entry[1], network.state_names)
        others = [other for other in self._recent if other is not entry]
        self._recent = [*others, entry][-self._capacity :]

    def use_threads(self, count: int) -> None:
        for _, executor in self._recent:
            executor._use_threads(count)

    def install_monitor(self, monitor: Any) -> None:
        self._monitor = monitor
        for _, executor in self._recent:
            monitor.install(executor)

    def _bind(self, network: Network, inputs: Sequence[DataDesc]) -> Executor:
        args, aux, grads = self.parameters
        groups = ((network.param_names, args), (network.aux_names, aux))
        arrays = {name: held[name] for names, held in groups for name in names if name in held}
        missing = [name for names, _ in groups for name in names if name not in arrays]
        if missing and not self._may_allocate:
            raise MXNetError(
                f"the default bucket or shared module lacks the parameter {listing(missing)}"
            )
        known: dict[str, Any] = arrays | {desc.name: desc for desc in inputs}
        shapes = self._shapes(network, given_shapes({n: x.shape for n, x in known.items()}))
        declared = {x.name for x in network.nodes if not x.op and declared_dtype(x) is not None}
        stated = (d for d in inputs if d._stated_dtype is not None or d.name not in declared)
        given = {desc.name: desc.dtype for desc in stated}
        dtypes = infer_dtypes(network.nodes, {name: x.dtype for name, x in arrays.items()} | given)
        for node in network.nodes:
            if node.op is None and node.name not in arrays:
                arrays[node.name] = zeros(shapes[Entry(node)], dtype=dtypes[Entry(node)])
        requests = {name: req for name, req in self.requests.items() if name in arrays}
        gradients = {
            name: grads[name] if name in grads else zeros(x.shape, dtype=x.dtype)
            for name, x in arrays.items()
            if name in requests
        }
        executor = network.symbol.bind(None, arrays, gradients, requests, arrays)
        for names, held in groups:
            held.update((name, arrays[name]) for name in names)
        grads.update((name, x) for name, x in gradients.items() if name in args)
        self._may_allocate = False
        if self._monitor is not None:
            self._monitor.install(executor)
        return executor

    def _shapes(self, network: Network, given: dict[str, Shape]) -> dict[Entry, Shape]:
        """A label or state that nothing decides is as it was, but for the new batch size."""
        unfed = {*network.label_arguments, *network.state_names} - given.keys()
        if unfed and self._recent and network.data_names:
            found = infer_shapes(network.nodes, given, partial=True)
            before, data = self.current.arg_dict, network.data_names[0]
            for node in network.nodes:
                name = node.name
                if node.op or name not in unfed or is_known(found.get(Entry(node))):
                    continue
                if name in before and data in before:
                    shape = before[name].shape
                    follows = shape[:1] == before[data].shape[:1]
                    given[name] = given[data][:1] + shape[1:] if follows else shape
        return infer_shapes(network.nodes, given)

    # MXNet scripts reach these through `module._exec_group`, with one item for each device.

    @property
    def execs(self) -> list[Executor]:
        return [self.current]

    @property
    def param_names(self) -> list[str]:
        return self._recent[-1][0].param_names

    @property
    def param_arrays(self) -> list[list[NDArray]]:
        return [[self.current.arg_dict[name]] for name in self.param_names]

    @property
    def grad_arrays(self) -> list[list[NDArray | None]]:
        return [[self.current.grad_dict[name]] for name in self.param_names]

    @property
    def aux_arrays(self) -> list[list[NDArray]]:
        return [[array] for array in self.current.aux_arrays]


def _hand_over(old: Executor, new: Executor, state_names: Sequence[str]) -> None:
    """Pass on the states, and the one arena that the group's executors use in turn."""
    for name in state_names:
        if name in old.arg_dict and old.arg_dict[name].shape == new.arg_dict[name].shape:
            new.arg_dict[name] = old.arg_dict[name]
    old._hand_arena_to(new)
