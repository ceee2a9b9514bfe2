"""`GraphCall`: a graph that is called on arrays, and is one record on autograd's tape."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.forking import fork_safe
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.types import DType, Shape
from addback.executor.blueprint import Blueprint, Typed
from addback.executor.compiler.pipeline import Mode
from addback.executor.function import Conditions, Function, Saved, Signature
from addback.executor.plan import Plan
from addback.executor.profile import Profile
from addback.executor.workspace import Workspace
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.deferred import IntoArrays
from addback.ndarray.autograd.frozen import is_parameter
from addback.ndarray.handle import COPY
from addback.ops.gradient import Namespace
from addback.ops.lowering.cache import DROPPED, Fate, run
from addback.ops.operator import Op

Gradients = Mapping[str, tuple[Spec, OpReq]]  # of each variable that gets one


class GraphCall:
    """Takes an array of any shape for each of `blueprint.variables`, and returns new outputs.

    In inference, what is packed from the `constants` is kept until they change.
    """

    def __init__(self, blueprint: Blueprint, constants: Collection[str] = ()) -> None:
        self.blueprint, self._constants = blueprint, frozenset(constants)
        self._places = [i for i, name in enumerate(blueprint.variables) if name in constants]
        self._packed: list[NDArray] = []  # the constants that the workspace has seen
        self._workspace = Workspace()
        self._typed: tuple[list[Spec], Typed] | None = None  # so a custom operator keeps its state
        self._lock = fork_safe(threading.Lock())

    def __call__(self, arrays: Sequence[NDArray]) -> list[NDArray]:
        call = self._prepared(arrays)
        outputs = list(map(arrays[0]._family if arrays else NDArray, call.function.outputs))
        if arrays and (context := _native.context_of(arrays[0])):
            for output in outputs:
                _native.set_context(output, context)
        saved = call.function.forward(call.arguments, outputs, call.workspace)
        if call.gradients:
            # Only now, since forward may have changed the states.
            record = _Recorded(call=call, saved=saved, names=tuple(self.blueprint.variables))
            tape.append(record, tape.save(arrays), outputs)
        return outputs

    def plan(self, arrays: Sequence[NDArray]) -> Plan:
        """The steps that a call would now run, with backward's if it would be recorded."""
        return self._prepared(arrays).function.plan()

    def profile(self, arrays: Sequence[NDArray], runs: int) -> Profile:
        """The time of each step of `plan`. It runs on copies of the states, and into new arrays."""
        call, count = self._prepared(arrays), len(self.blueprint.arguments)
        with tape.modes(recording=False):
            states = call.arguments[count:]
            if call.function.mode.training:
                states = [run(NDArray, COPY, (x,), (NDArray(x._spec),))[0] for x in states]
            gradients = [NDArray._zeros(spec) for spec, _ in call.gradients.values()]
            return call.function.profile(
                [*call.arguments[:count], *states], gradients, call.workspace, runs
            )

    def _prepared(self, arrays: Sequence[NDArray]) -> _Call:
        # A view that is no range of bytes has its position in its spec, so each would compile.
        arguments = [x if x._spec.is_plain or _is_whole(x._spec) else x._plain() for x in arrays]
        for given, argument in zip(
            arrays[len(self.blueprint.arguments) :], arguments[len(self.blueprint.arguments) :]
        ):
            if given is not argument:
                raise MXNetError("an auxiliary state must be a whole array, and not such a view")
        specs, constants = [x._spec for x in arguments], [arguments[i] for i in self._places]
        with self._lock:
            if any(map(operator.is_not, constants, self._packed)):
                self._workspace = Workspace()
            if self._typed is None or any(map(operator.is_not, specs, self._typed[0])):
                self._typed = specs, self.blueprint.typed(specs)
            self._packed, typed, workspace = constants, self._typed[1], self._workspace
        gradients = self._expected_gradients(typed, arrays) if tape.state.recording else {}
        states = [arrays[place] for place in self.blueprint.statistics]
        freezes = tape.state.recording and tape.state.training and any(map(is_parameter, states))
        mode = Mode(tape.state.training, bool(gradients))  # as an executor's, to share functions
        if states and freezes != mode.has_backward:
            mode = mode._replace(freezes=freezes)
        overlaps, conditions = _native.overlaps(arguments, 0), Conditions.now()

        def function_for(gradients: Gradients) -> Function:
            requests = {name: req for name, (_, req) in gradients.items()}
            all_specs = specs + [spec for spec, _ in gradients.values()]
            signature = Signature(all_specs, overlaps, requests, self._constants, conditions)
            return typed.function(signature, mode)

        return _Call(arguments, gradients, function_for, workspace, typed)

    def _expected_gradients(self, typed: Typed, arrays: Sequence[NDArray]) -> Gradients:
        """Where backward will most likely put each: into a leaf's own array, or into a new one."""
        found: dict[str, Any] = {}
        for name, array in zip(self.blueprint.arguments, arrays):
            origin = tape.source_of(array)
            if type(origin) is not tape.Leaf:
                if origin is not None:
                    found[name] = None
            elif origin.req is not OpReq.kNullOp:
                found[name] = origin.grad._spec, origin.req
        if None in found.values():
            new = typed.gradient_specs(frozenset(found))
            return {name: known or (new[name], OpReq.kWriteTo) for name, known in found.items()}
        return found


def _is_whole(spec: Spec) -> bool:
    return spec.tag is not None or spec.is_sparse


class _Call:
    def __init__(
        self,
        arguments: Sequence[NDArray],
        gradients: Gradients,
        function_for: Callable[[Gradients], Function],
        workspace: Workspace,
        typed: Typed,
    ) -> None:
        self.arguments, self.gradients, self.workspace = arguments, gradients, workspace
        self.function_for, self.function, self.typed = function_for, function_for(gradients), typed


class _Recorded(Op):
    """What stands on the tape for one call. It owns what forward saved."""

    call: _Call
    saved: Saved
    names: tuple[str, ...]

    name = "a hybridized graph"

    def input_names(self) -> tuple[str, ...]:
        return self.names

    def output_names(self) -> tuple[str, ...]:
        return ("output",) * len(self.call.function.outputs)

    def gradient(
        self, F: Namespace[Any], grads: list[Any], inputs: list[Any], needed: tuple[bool, ...]
    ) -> Sequence[Any]:
        if tape.state.recording:
            raise MXNetError(f"create_graph is not supported through {self.name}; call it eagerly")
        call, blueprint_states = self.call, self.call.typed.states
        for name, is_needed in zip(self.names, needed):
            if is_needed and name not in call.gradients and name not in blueprint_states:
                raise MXNetError(f"{name!r} had the request 'null' when {self.name} was recorded")
        # Those that backward reads, so that autograd notices if one was overwritten.
        read = [x for name, x in zip(self.names, inputs) if name in call.function.read_by_backward]
        heads = [grads[index] for index in call.function.heads]
        backward = _Backward(recorded=self, count=len(heads) + len(read))
        found = dict(zip(call.gradients, F.apply(backward, heads + read)))
        return [found.get(name) for name in self.names]


class _Backward(IntoArrays):
    recorded: _Recorded
    count: int

    name = "the backward of a hybridized graph"

    def may_refuse(self) -> bool:
        return self.recorded.call.typed.backward_may_refuse

    def input_names(self) -> tuple[str, ...]:
        return ("operand",) * self.count

    def output_names(self) -> tuple[str, ...]:
        return tuple(self.recorded.call.gradients)

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [spec.shape for spec, _ in self.recorded.call.gradients.values()]

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return [spec.dtype for spec, _ in self.recorded.call.gradients.values()]

    def run_into(
        self, inputs: Sequence[Any], out: Sequence[Any], fates: Sequence[Fate]
    ) -> list[Any]:
        call, given = self.recorded.call, iter(out)
        heads = list(map(_stored_as, inputs, call.function.heads.values()))
        targets, actual = [], {}
        for (name, (spec, _)), fate in zip(call.gradients.items(), fates):
            is_given = isinstance(fate, OpReq)
            targets.append(
                next(given)
                if is_given
                else NDArray(spec if _is_whole(spec) else spec.stored_as("default"))
            )
            actual[name] = targets[-1]._spec, fate if isinstance(fate, OpReq) else OpReq.kWriteTo
        # A block that ran twice writes its gradients once and adds to them once.
        function = call.function if actual == call.gradients else call.function_for(actual)
        read = [*call.arguments, *heads]
        if function.saves_like(call.function) and not _native.overlaps(read + targets, len(read)):
            function.backward(self.recorded.saved, heads, targets, call.workspace)
        else:
            own = [_blank(spec) for spec, _ in call.gradients.values()]
            call.function.backward(self.recorded.saved, heads, own, call.workspace)
            for result, target, (_, req) in zip(own, targets, actual.values()):
                run(NDArray, COPY, (result,), (target,), (req,))
        return [
            x for x, fate in zip(targets, fates) if not isinstance(fate, OpReq) and fate != DROPPED
        ]


def _stored_as(array: NDArray, spec: Spec) -> NDArray:
    return (
        array if array._spec.same_bytes(spec) else run(NDArray, COPY, (array,), (NDArray(spec),))[0]
    )


def _blank(spec: Spec) -> NDArray:
    """Zeros in exactly this layout."""
    array = NDArray(spec)
    if not spec.is_sparse:
        array._stored().fill(0)
    return array
