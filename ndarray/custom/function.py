"""`mx.autograd.Function`: a computation on NDArrays with a gradient of the user's own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from addback.core._native import Watch, next_moment
from addback.core.errors import MXNetError
from addback.core.types import DType, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.deferred import OnArrays
from addback.ndarray.custom.guard import reading_as_of
from addback.ops.gradient import Namespace
from addback.ops.operator import Op


class Function:
    """Subclass it, define `forward` and `backward`, and call an instance once."""

    saved_tensors: tuple[Any, ...] = ()
    _is_used = False

    def forward(self, *inputs: Any) -> Any:
        """The output, or a tuple of them. Nothing in here is recorded."""
        raise NotImplementedError

    def backward(self, *output_grads: Any) -> Any:
        """Given each output's gradient, that of the input, or a tuple with one for each."""
        raise NotImplementedError

    def save_for_backward(self, *args: Any) -> None:
        """Keep values as `self.saved_tensors`."""
        self.saved_tensors = args

    def __call__(self, *inputs: NDArray) -> Any:
        name = type(self).__name__
        if self._is_used:
            raise MXNetError(f"this {name} was called before; make a new one for each call")
        self._is_used = True
        if not tape.state.recording:
            return self.forward(*inputs)
        saved = tape.save(_arrays(inputs, f"the inputs of {name}"))
        before = dict(vars(self))
        with tape.modes(recording=False):
            returned = self.forward(*inputs)
        # An output may be an input itself, whose place on the tape must stay.
        outputs = [tape.alias(y) for y in _arrays(returned, f"the results of {name}.forward")]
        left = [value for key, value in vars(self).items() if value is not before.get(key)]
        call = _RecordedFunction(
            function=self,
            counts=(len(inputs), len(outputs)),
            kept=list(map(Watch, _arrays_within(left))),
            held=list(map(Watch, _arrays_within(before.values()))),
            moment=next_moment(),
        )
        tape.append(call, saved, outputs)
        return outputs[0] if isinstance(returned, NDArray) else tuple(outputs)


class _RecordedFunction(Op):
    """What stands on the tape for one call of a Function."""

    function: Function
    counts: tuple[int, int]  # of inputs and of outputs
    kept: list[Watch]  # on the arrays that forward left in the function
    held: list[Watch]  # on those that were there before, for writes through NumPy or DLPack
    moment: int

    name = "autograd.Function"

    def input_names(self) -> tuple[str, ...]:
        return tuple(f"arg{i}" for i in range(self.counts[0]))

    def output_names(self) -> tuple[str, ...]:
        return tuple(f"output{i}" for i in range(self.counts[1]))

    def gradient(
        self,
        F: Namespace[Any],
        grads: list[Any],
        shapes: tuple[Shape, ...],
        dtypes: tuple[DType, ...],
    ) -> Sequence[Any]:
        backward = _FunctionBackward(forward=self, shapes=shapes, dtypes=dtypes)
        if tape.state.recording:
            raise MXNetError(f"create_graph is not supported through {backward.name}")
        return F.apply(backward, grads)


class _FunctionBackward(OnArrays):
    forward: _RecordedFunction
    shapes: tuple[Shape, ...]  # of forward's inputs
    dtypes: tuple[DType, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{type(self.forward.function).__name__}.backward"

    def input_names(self) -> tuple[str, ...]:
        return self.forward.output_names()

    def output_names(self) -> tuple[str, ...]:
        return self.forward.input_names()

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return list(self.shapes)

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return list(self.dtypes)

    def run(self, *grads: NDArray) -> list[NDArray]:
        kept, held = self.forward.kept, self.forward.held
        if any(x.has_changed() for x in kept) or any(x.was_written_outside() for x in held):
            raise tape.overwritten(
                f"an array that was saved for {self.name}", "and it may be needed"
            )
        # Copies, because other branches may share a gradient that the user's code changes.
        copies = [grad.copy() for grad in grads]
        with reading_as_of(self.forward.moment, self.name):
            returned = self.forward.function.backward(*copies)
            found = [grad.copy() for grad in _arrays(returned, "its results")]
        have = [f"{x._spec.dtype}{x.shape}" for x in found]
        want = [f"{dtype}{shape}" for dtype, shape in zip(self.dtypes, self.shapes)]
        if have != want:
            raise MXNetError(f"{self.name} returned {have}, but the inputs are {want}")
        return found


def _arrays_within(values: Iterable[Any]) -> Iterator[NDArray]:
    for value in values:
        if isinstance(value, NDArray):
            yield value
        elif isinstance(value, list | tuple | dict):
            yield from _arrays_within(value.values() if isinstance(value, dict) else value)


def _arrays(values: Any, what: str) -> list[NDArray]:
    listed = list(values) if isinstance(values, list | tuple) else [values]
    if stray := [value for value in listed if not isinstance(value, NDArray)]:
        raise MXNetError(f"{what} must be NDArrays, got a {type(stray[0]).__name__}")
    return listed
