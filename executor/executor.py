"""`Executor`: a symbol bound to arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from addback.core import _native, settings
from addback.core._native import Watch
from addback.core.context import current_context
from addback.core.errors import MXNetError
from addback.core.overlaps import check_apart
from addback.core.randomness import generator
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.types import Shape
from addback.executor.blueprint import Blueprint
from addback.executor.bound_arrays import BoundArrays, assign_all
from addback.executor.compiler.pipeline import Mode
from addback.executor.function import Conditions, Function, Saved, Signature
from addback.executor.nodes.inference import given_shapes, infer_shapes
from addback.executor.nodes.node import Entry, output_names
from addback.executor.plan import Plan
from addback.executor.profile import Profile
from addback.executor.turns import Turns
from addback.executor.watcher import Watcher
from addback.executor.workspace import Workspace
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.handle import LARGE_BYTES


class Owner(NamedTuple):
    """What an executor has to itself, or shares with those that a module makes for other shapes."""

    conditions: Conditions
    turns: Turns
    workspace: Workspace

    @classmethod
    def under(cls, conditions: Conditions) -> Self:
        return cls(conditions, Turns(), Workspace())


class Executor:
    """A function and its arrays. `Symbol.bind` and `Symbol.simple_bind` make one.

    Each mode is compiled on first use, with the library preference and thread count of the bind.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        args: Mapping[str, NDArray],
        grads: Mapping[str, NDArray],
        grad_reqs: Mapping[str, OpReq],
        aux: Mapping[str, NDArray],
        owner: Owner | None = None,
        constants: Sequence[str] | None = None,  # variables that `owner` never rebinds; None: all
    ) -> None:
        self._hold(blueprint, args, grads, grad_reqs, aux, owner)
        self._constants = frozenset(blueprint.variables if constants is None else constants)
        self._typed = blueprint.typed([array._spec for array in self._arguments])
        self._ctx = self._arguments[0].context if self._arguments else current_context()
        self._outputs = [NDArray._zeros(spec)._placed(self._ctx) for spec in self._typed.outputs]
        self._heads: dict[int, NDArray] = {}  # copies, so that no user's array overlaps them
        self._functions: dict[Mode, Function] = {}
        self._latest: tuple[Function, Saved] | None = None
        self._watches: list[Watch] = []  # on the arguments, since the latest forward

    def _hold(
        self,
        blueprint: Blueprint,
        args: Mapping[str, NDArray],
        grads: Mapping[str, NDArray],
        grad_reqs: Mapping[str, OpReq],
        aux: Mapping[str, NDArray],
        owner: Owner | None,
    ) -> None:
        self._blueprint, self._owner = blueprint, owner or Owner.under(Conditions.now())
        self.arg_dict = BoundArrays({name: args[name] for name in blueprint.arguments})
        self.aux_dict = BoundArrays({name: aux[name] for name in blueprint.states})
        self.grad_dict = BoundArrays({name: grads.get(name) for name in blueprint.arguments})
        self._arguments = self.arg_arrays + self.aux_arrays
        for name, grad in grads.items():
            have, want = grad._spec, args[name]._spec
            if (have.shape, have.dtype) != (want.shape, want.dtype):
                raise MXNetError(
                    f"the gradient array of {name!r} is {have}, but {name!r} is {want}"
                )
        self._requests = {n: grad_reqs[n] for n in grads if grad_reqs[n] is not OpReq.kNullOp}
        check_apart({repr(name): (grads[name], req) for name, req in self._requests.items()})
        self._gradients = [grads[name] for name in self._requests]
        self._watcher: Watcher | None = None
        self._probe: tuple[list[str], Executor] | None = None  # computes what that wants to see

    @property
    def outputs(self) -> list[NDArray]:
        """Those of this thread's latest `forward`: for the thread that bound, always the same."""
        return self._owner.turns.outputs(self._outputs)

    @property
    def arg_arrays(self) -> list[NDArray]:
        return list(self.arg_dict.values())

    @property
    def grad_arrays(self) -> list[NDArray | None]:
        return list(self.grad_dict.values())

    @property
    def aux_arrays(self) -> list[NDArray]:
        return list(self.aux_dict.values())

    @property
    def output_dict(self) -> dict[str, NDArray]:
        names = output_names(self._blueprint.heads)
        if len(set(names)) < len(names):
            raise MXNetError(f"the outputs' names are not unique: {names}")
        return dict(zip(names, self.outputs))

    def forward(self, is_train: bool = False, **inputs: Any) -> list[NDArray]:
        """Copy `inputs` into the arguments of those names, then compute and return `outputs`."""
        # Backward after inference runs forward again, to keep what it needs, unless that would
        # draw other random numbers or change a state twice.
        keeps = bool(self._requests) and (bool(is_train) or not self._typed.is_repeatable)
        mode, turns = Mode(bool(is_train), keeps), self._owner.turns
        with turns.lock:
            if inputs:
                assign_all(self.arg_dict.paired_with(inputs, "argument"))
            if self._watcher is not None:
                self._report(self._watcher, bool(is_train))
            return turns.forward(self._outputs, lambda outputs: self._forward(mode, outputs))

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        """Write or add the gradients of the latest `forward`, whose mode it follows.

        `out_grads` has the gradient of each output: an array, a list, or a dict by output name.
        An output that is a loss needs none. Of the arguments, only labels may have changed.
        """
        with self._owner.turns.lock:
            self._owner.turns.check_backward()
            if self._latest is None:
                self._latest = self._without_forward()
            if not self._requests:
                return
            function = self._function(self._latest[0].mode._replace(has_backward=True))
            self._check_unchanged(function)
            heads = self._head_gradients(function, out_grads)
            if function is not self._latest[0]:
                self._forward(function.mode, list(map(NDArray, function.outputs)))
            function.backward(self._latest[1], heads, self._gradients, self._owner.workspace)

    def set_monitor_callback(
        self, callback: Callable[[bytes, NDArray], Any], monitor_all: bool = False
    ) -> None:
        """Before each forward, call `callback(name, copy)` for every operator's outputs.

        With `monitor_all`, for its inputs too. Names are bytes, as in MXNet. Forward runs twice.
        """
        self._watch(Watcher.calling(callback, monitor_all))

    def plan(self) -> Plan:
        """The steps of training and backward if any gradient is requested, else of inference."""
        return self._main_function().plan()

    def profile(self, runs: int = 5) -> Profile:
        """Time each step of `plan()`: the median of `runs`, on the arguments as they are now.

        Gradients and auxiliary states are put back afterwards. Head gradients are all ones.
        """
        with self._owner.turns.lock, modes(recording=False):
            function, workspace = self._main_function(), self._owner.workspace
            changed = {**self.grad_dict, **self.aux_dict} if self._requests else {}
            before = [(name, x, x.copy()) for name, x in changed.items() if x is not None]
            self._latest = None
            try:
                return function.profile(self._arguments, self._gradients, workspace, runs)
            finally:
                assign_all(before)

    def debug_str(self) -> str:
        """The plan, and in MXNet's words the memory of its inner values and outputs."""
        plan = self.plan()
        total = plan.arena_bytes + sum(output._spec.nbytes for output in self._outputs)
        return f"{plan}\nTotal {total >> 20} MB allocated\n"

    def copy_params_from(
        self,
        arg_params: Mapping[str, Any],
        aux_params: Mapping[str, Any] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copy values into the arguments and auxiliary states of those names: all, or none."""
        pairs = self.arg_dict.paired_with(arg_params, "argument", allow_extra_params)
        pairs += self.aux_dict.paired_with(aux_params or {}, "auxiliary state", allow_extra_params)
        with self._owner.turns.lock:
            assign_all(pairs)

    def reshape(
        self, partial_shaping: bool = False, allow_up_sizing: bool = False, **shapes: Shape
    ) -> Executor:
        """An executor for other input shapes, which shares this one's arrays where they fit.

        `partial_shaping` lets variables that are not named change shape too, and
        `allow_up_sizing` lets one grow, into a new array.
        """
        if unknown := sorted(shapes.keys() - self.arg_dict.keys()):
            raise MXNetError(f"{unknown[0]!r} is not an argument of this executor")
        with settings.changed(**self._owner.conditions.settings._asdict()):
            found = self._variable_shapes(given_shapes(shapes))

            def resized(name: str, array: NDArray) -> NDArray:
                shape = found[name]
                if shape == array.shape:
                    return array
                if name not in shapes and not partial_shaping:
                    raise MXNetError(
                        f"{name!r} would go from shape {array.shape} to {shape}; "
                        "pass partial_shaping=True if that is meant"
                    )
                if array._spec.is_sparse:
                    return NDArray._zeros(Spec(shape, array._spec.dtype, array._spec.layout))
                if math.prod(shape) <= array.size:
                    return array._view(shape)
                if not allow_up_sizing:
                    raise MXNetError(
                        f"{name!r} would grow from shape {array.shape} to {shape}; "
                        "pass allow_up_sizing=True to allocate it anew"
                    )
                return NDArray._zeros(Spec(shape, array._spec.dtype))

            args, grads, aux = (
                {name: resized(name, array) for name, array in group.items() if array is not None}
                for group in (self.arg_dict, self.grad_dict, self.aux_dict)
            )
            blueprint = Blueprint(self._blueprint.heads)  # stateful operators start anew
            requests = {name: self._requests.get(name, OpReq.kNullOp) for name in grads}
            owner = Owner.under(self._owner.conditions)
            executor = Executor(blueprint, args, grads, requests, aux, owner)
            executor._watch(self._watcher)
            return executor

    def _watch(self, watcher: Watcher | None) -> None:
        if watcher is not self._watcher:
            self._watcher, self._probe = watcher, None

    def _for_probe(self, blueprint: Blueprint, aux: Mapping[str, NDArray]) -> Executor:
        return Executor(blueprint, self.arg_dict, {}, {}, aux, Owner.under(self._owner.conditions))

    def _report(self, watcher: Watcher, is_train: bool) -> None:
        """Show what the next forward will compute, and leave no trace on that.

        A second executor computes it, since fusion leaves this one no inner outputs.
        """
        if not watcher.is_active():
            return
        if self._probe is None:
            named, conditions = watcher.select(self._blueprint.nodes), self._owner.conditions
            # With the real outputs too, it draws the same random numbers as the real forward.
            heads = [*(entry for _, entry in named), *self._blueprint.heads]
            aux = {name: state.copy() for name, state in self.aux_dict.items()}
            with settings.changed(**conditions.settings._asdict()):
                made = self._for_probe(Blueprint(heads), aux)
            self._probe = [name for name, _ in named], made
        names, probe = self._probe
        probe.aux_dict.update(self.aux_dict)
        stream = generator().bit_generator
        state = stream.state
        try:
            outputs = probe.forward(is_train)
        finally:
            stream.state = state
        watcher.report(self, list(zip(names, outputs)))

    def _variable_shapes(self, given: Mapping[str, Shape]) -> dict[str, Shape]:
        """What follows from `given`. A variable that it does not decide keeps its shape."""
        nodes = self._blueprint.nodes
        variables = {node.name: Entry(node) for node in nodes if node.op is None}
        known, arrays = dict(given), {**self.arg_dict, **self.aux_dict}
        while True:
            shapes = infer_shapes(nodes, known, partial=True)
            undecided = [n for n, entry in variables.items() if -1 in shapes.get(entry, (-1,))]
            if not undecided:
                return {name: shapes[entry] for name, entry in variables.items()}
            known[undecided[0]] = arrays[undecided[0]].shape

    def _function(self, mode: Mode) -> Function:
        if mode not in self._functions:
            arrays = self._arguments + self._gradients
            specs, overlaps = [x._spec for x in arrays], _native.overlaps(arrays, 0)
            conditions = self._owner.conditions
            signature = Signature(specs, overlaps, self._requests, self._constants, conditions)
            self._functions[mode] = self._typed.function(signature, mode)
        return self._functions[mode]

    def _main_function(self) -> Function:
        return self._function(Mode(bool(self._requests), bool(self._requests)))

    def _forward(self, mode: Mode, outputs: Sequence[NDArray]) -> None:
        function = self._function(mode)
        self._latest = None  # so that the block of what it saved serves again
        self._latest = function, function.forward(self._arguments, outputs, self._owner.workspace)
        if self._requests:
            self._watches = list(map(Watch, self._arguments))

    def _without_forward(self) -> tuple[Function, Saved]:
        if self._requests:
            function = self._main_function()
            if saved := function.saved_without_forward(self._arguments, self._owner.workspace):
                return function, saved
        raise MXNetError("backward needs a completed forward before it")

    def _check_unchanged(self, function: Function) -> None:
        """Refuse a backward that would read other values than forward did."""
        runs_forward = self._latest is None or function is not self._latest[0]
        for name, watch in zip(self._blueprint.variables, self._watches):
            is_read = runs_forward or name in function.read_by_backward
            if is_read and watch.has_changed() and name not in self._typed.changeable_variables:
                raise MXNetError(
                    f"{name!r}, or an array that shares its memory, was overwritten after forward, "
                    "and backward needs it; run forward again"
                )

    def _listed_heads(self, given: Any) -> list[Any]:
        """The gradient of each output, or None."""
        heads = self._blueprint.heads
        if isinstance(given, Mapping):
            given = [given.get(name) for name in output_names(heads)]
        elif not isinstance(given, list | tuple):
            given = [] if given is None else [given]
        if len(given) > len(heads):
            raise MXNetError(f"got {len(given)} head gradients for {len(heads)} outputs")
        return [*given, *[None] * (len(heads) - len(given))]

    def _head_gradients(self, function: Function, given: Any) -> list[NDArray]:
        heads, given = self._blueprint.heads, self._listed_heads(given)
        pairs, found = [], []
        for index, spec in function.heads.items():
            what = f"the head gradient of output {index} ({heads[index].node.name!r})"
            if given[index] is None:
                raise MXNetError(f"{what} is missing, and that output is not a loss")
            if self._can_read_in_place(given[index], spec):
                _native.check_read(given[index])
                found.append(given[index])
                continue
            if index not in self._heads:
                self._heads[index] = NDArray(spec)
            pairs.append((what, self._heads[index], given[index]))
            found.append(self._heads[index])
        assign_all(pairs)
        return found

    def _can_read_in_place(self, head: Any, spec: Spec) -> bool:
        """A small one is copied in less time than this takes."""
        if spec.nbytes < LARGE_BYTES or not isinstance(head, NDArray) or head._spec != spec:
            return False
        others = [*self._arguments, *self._gradients]
        return not _native.overlaps([*others, head], len(others))
