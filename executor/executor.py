"""`Executor`: a symbol bound to arrays."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core import _native, settings
from addback.core.errors import MXNetError
from addback.core.forking import fork_safe
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.threads import get_num_threads
from addback.core.types import Shape
from addback.executor.bound_arrays import Assignment, BoundArrays, assign_all
from addback.executor.compiled import Bound, Compiled, Mode
from addback.executor.compiler.graph import Port
from addback.executor.compiler.passes.specialize import specialize
from addback.executor.nodes.inference import given_shapes, infer_shapes
from addback.executor.nodes.node import Entry, output_names, topological, variable_names
from addback.executor.plan import Plan
from addback.executor.profile import Profile
from addback.executor.turns import Turns
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.backprop import check_apart
from addback.ndarray.autograd.tape import modes
from addback.ndarray.creation import zeros


class Executor:
    """Runs a symbol forward and backward. `Symbol.bind` and `Symbol.simple_bind` make one.

    Each mode is lowered on first use, with the library preference and thread count of the bind.
    """

    def __init__(
        self,
        heads: Sequence[Entry],
        args: Mapping[str, NDArray],
        grads: Mapping[str, NDArray],
        grad_reqs: Mapping[str, OpReq],
        aux: Mapping[str, NDArray],
    ) -> None:
        self._heads, self._grad_reqs = tuple(heads), dict(grad_reqs)
        arg_names, aux_names = variable_names(topological(heads))
        self.arg_dict = BoundArrays({name: args[name] for name in arg_names})
        self.aux_dict = BoundArrays({name: aux[name] for name in aux_names})
        self.grad_dict = BoundArrays({name: grads.get(name) for name in arg_names})
        variables = {**self.arg_dict, **self.aux_dict}
        graph = specialize(heads, {name: array._spec for name, array in variables.items()})
        results = [task.inputs[0] for task in graph.tasks if task.store]
        self._outputs = [_zeros(value.shape, value.dtype) for value in results]
        self._turns = Turns()

        arrays = {Port("variable", name): array for name, array in variables.items()}
        arrays |= {Port("output", index): array for index, array in enumerate(self._outputs)}
        requests = {Port("output", index): OpReq.kWriteTo for index in range(len(heads))}
        for name, grad in grads.items():
            have, want = grad._spec, args[name]._spec
            if (have.shape, have.dtype) != (want.shape, want.dtype):
                raise MXNetError(
                    f"the gradient array of {name!r} is {have}, but {name!r} is {want}"
                )
            if grad_reqs[name] is not OpReq.kNullOp:
                arrays[Port("gradient", name)] = grad
                requests[Port("gradient", name)] = grad_reqs[name]
        check_apart({repr(n): (x, grad_reqs[n]) for n, x in grads.items()})
        self._bound = Bound(graph, arrays, requests, settings.current.settings, get_num_threads())
        self._has_gradients = len(requests) > len(heads)
        # Backward after inference runs forward again, to keep what it needs, unless that would
        # draw other random numbers or change a state twice.
        inferring = [task.op.in_mode(False) for task in graph.tasks]
        self._is_repeatable = not any(op.is_random or op.updates for op in inferring)
        self._compiled: dict[Mode, Compiled] = {}
        self._arena = _native.RawArray(Spec((0,)))
        self._last_forward: Mode | None = None
        self._lock = fork_safe(threading.RLock())

    @property
    def outputs(self) -> list[NDArray]:
        """The same arrays after every `forward`, unless several threads use this executor."""
        return self._turns.outputs() or self._outputs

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
        names = output_names(self._heads)
        if len(set(names)) < len(names):
            raise MXNetError(f"the outputs' names are not unique: {names}")
        return dict(zip(names, self.outputs))

    def forward(self, is_train: bool = False, **inputs: Any) -> list[NDArray]:
        """Copy `inputs` into the arguments of those names, then compute and return `outputs`."""
        keeps = self._has_gradients and (bool(is_train) or not self._is_repeatable)
        self._turns.note_caller()
        with self._lock:
            assign_all(self.arg_dict.paired_with(inputs, "argument"))
            self._run_forward(Mode(bool(is_train), keeps))
            self._turns.note_forward(self._outputs)
            return self.outputs

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        """Write or add the gradients of the latest `forward`, whose mode it follows.

        `out_grads` has the gradient of each output: an array, a list, or a dict by output name.
        An output that is a loss needs none.
        """
        with self._lock:
            if self._last_forward is None:
                raise MXNetError("backward needs a completed forward before it")
            self._turns.check_backward()
            if not self._has_gradients:
                return
            mode = self._last_forward._replace(has_backward=True)
            compiled = self._compile(mode)
            assign_all(self._head_pairs(compiled, out_grads))
            if mode != self._last_forward:
                self._run_forward(mode)
            compiled.run(True, self._arena)

    def plan(self) -> Plan:
        """The steps of training and backward if any gradient is requested, else of inference."""
        with self._lock:
            return self._compile(Mode(self._has_gradients, self._has_gradients)).plan

    def profile(self, runs: int = 5) -> Profile:
        """Time each step of `plan()`: the median of `runs`, on the arguments as they are now.

        Gradients and auxiliary states are put back afterwards. Head gradients are all ones.
        """
        if runs < 1:
            raise MXNetError(f"runs is {runs}, expected at least 1")
        with self._lock, modes(recording=False):
            mode = Mode(self._has_gradients, self._has_gradients)
            compiled = self._compile(mode)
            changed = {**self.grad_dict, **self.aux_dict} if mode.training else {}
            saved = [(name, x, x.copy()) for name, x in changed.items() if x is not None]
            try:
                for head in compiled.heads.values():
                    head[...] = 1
                self._run_forward(mode)
                return Profile(
                    compiled.plan.steps, [compiled.time(self._arena) for _ in range(runs)]
                )
            finally:
                self._last_forward = None
                assign_all(saved)

    def debug_str(self) -> str:
        return str(self.plan())

    def copy_params_from(
        self,
        arg_params: Mapping[str, Any],
        aux_params: Mapping[str, Any] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copy values into the arguments and auxiliary states of those names: all, or none."""
        pairs = self.arg_dict.paired_with(arg_params, "argument", allow_extra_params)
        pairs += self.aux_dict.paired_with(aux_params or {}, "auxiliary state", allow_extra_params)
        with self._lock:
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
        with settings.changed(**self._bound.settings._asdict()):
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
                if math.prod(shape) <= array.size:
                    return array._view(shape)
                if not allow_up_sizing:
                    raise MXNetError(
                        f"{name!r} would grow from shape {array.shape} to {shape}; "
                        "pass allow_up_sizing=True to allocate it anew"
                    )
                return _zeros(shape, array.dtype)

            args, grads, aux = (
                {name: resized(name, array) for name, array in group.items() if array is not None}
                for group in (self.arg_dict, self.grad_dict, self.aux_dict)
            )
            executor = Executor(self._heads, args, grads, self._grad_reqs, aux)
        executor._use_threads(self._bound.threads)
        return executor

    def _variable_shapes(self, given: Mapping[str, Shape]) -> dict[str, Shape]:
        """What follows from `given`. A variable that it does not decide keeps its shape."""
        nodes = topological(self._heads)
        variables = {node.name: Entry(node) for node in nodes if node.op is None}
        known, arrays = dict(given), {**self.arg_dict, **self.aux_dict}
        while True:
            shapes = infer_shapes(nodes, known, partial=True)
            undecided = [n for n, entry in variables.items() if -1 in shapes.get(entry, (-1,))]
            if not undecided:
                return {name: shapes[entry] for name, entry in variables.items()}
            known[undecided[0]] = arrays[undecided[0]].shape

    def _use_threads(self, count: int) -> None:
        with self._lock:
            self._bound = self._bound._replace(threads=count)
            self._compiled, self._last_forward = {}, None

    def _hand_arena_to(self, other: Executor) -> None:
        """Executors that run in turn need only one arena. Neither can run backward afterwards."""
        with self._lock, other._lock:
            self._arena, other._arena = other._arena, self._arena
            self._last_forward = other._last_forward = None

    def _compile(self, mode: Mode) -> Compiled:
        if mode not in self._compiled:
            self._compiled[mode] = Compiled(self._bound, mode)
        return self._compiled[mode]

    def _run_forward(self, mode: Mode) -> None:
        compiled = self._compile(mode)
        self._last_forward = None
        # The modes share one arena: only the latest forward's contents matter.
        if self._arena._spec.nbytes < compiled.plan.arena_bytes:
            self._arena = _native.RawArray(Spec((compiled.plan.arena_bytes,), np.dtype("uint8")))
        compiled.run(False, self._arena)
        self._last_forward = mode

    def _head_pairs(self, compiled: Compiled, given: Any) -> list[Assignment]:
        if isinstance(given, Mapping):
            given = [given.get(name) for name in output_names(self._heads)]
        elif not isinstance(given, list | tuple):
            given = [] if given is None else [given]
        if len(given) > len(self.outputs):
            raise MXNetError(f"got {len(given)} head gradients for {len(self.outputs)} outputs")
        pairs = []
        for index, array in compiled.heads.items():
            what = f"the head gradient of output {index} ({self._heads[index].node.name!r})"
            if index >= len(given) or given[index] is None:
                raise MXNetError(f"{what} is missing, and that output is not a loss")
            pairs.append((what, array, given[index]))
        return pairs


def _zeros(shape: Shape, dtype: Any) -> NDArray:
    with settings.changed(np_shape=True):
        return zeros(shape, dtype=dtype)
