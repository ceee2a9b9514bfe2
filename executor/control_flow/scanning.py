"""`foreach` on one compiled function, which reads and writes the rows of whole arrays in place."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.executor.compiler.pipeline import Mode
from addback.executor.control_flow.holding import Held
from addback.executor.function import Conditions, Saved, Signature
from addback.executor.workspace import Workspace
from addback.ndarray.array import NDArray


def first_step(inputs: Sequence[NDArray], carried: range) -> list[NDArray]:
    """The inputs, with the first row in the place of each of the data."""
    return [*(x[0] for x in inputs[: carried.start]), *inputs[carried.start :]]


class Scan:
    """Runs a body with fixed shapes and dense outputs, for at least one step.

    `inputs` share no memory. They are the data, the states at `carried`, and then what every step
    reads. `wanted` are the positions of those that get a gradient.
    """

    def __init__(
        self,
        body: Held,
        inputs: Sequence[NDArray],
        carried: range,
        training: bool,
        wanted: Collection[int] = (),
    ) -> None:
        self._inputs, self._carried, self._workspace = inputs, carried, Workspace()
        names = body.blueprint.variables
        self._places = body.places
        first = first_step(inputs, carried)
        arguments = [first[place] for place in self._places]
        # What every step reads collects a term from each.
        requests = {
            name: OpReq.kAddTo if place >= carried.stop else OpReq.kWriteTo
            for name, place in zip(body.blueprint.arguments, self._places)
            if place in wanted
        }
        self._differentiated = [body.sources[name] for name in requests]
        specs = [x._spec for x in arguments]
        signature = Signature(
            specs + [first[place]._spec for place in self._differentiated],
            _native.overlaps(arguments, 0),
            requests,
            frozenset(name for name, place in zip(names, self._places) if place >= carried.stop),
            Conditions.now(),
        )
        mode = Mode(training, bool(requests), freezes=False)
        self._function = body.blueprint.typed(specs).function(signature, mode)
        self._saved: list[Saved] = []

    def forward(self) -> list[NDArray]:
        """The stacked outputs, and the last states."""
        start, stop = self._carried.start, self._carried.stop
        data, now, specs = self._inputs[:start], list(self._inputs), self._function.outputs
        steps, count = len(data[0]), len(specs) - len(self._carried)
        stacked = [NDArray(Spec((steps, *x.shape), x.dtype)) for x in specs[:count]]
        for step in range(steps):
            now[:start] = [x[step] for x in data]
            arguments = [now[place] for place in self._places]
            now[start:stop] = states = list(map(NDArray, specs[count:]))
            outputs = [x[step] for x in stacked] + states
            saved = self._function.forward(arguments, outputs, self._workspace)
            if self._differentiated:
                self._saved.append(saved)
        return stacked + now[start:stop]

    def backward(self, heads: Sequence[NDArray]) -> list[NDArray | None]:
        """After `forward`, each input's gradient from each output's. None stands for zeros."""
        start, stop = self._carried.start, self._carried.stop
        count = len(heads) - len(self._carried)
        totals = {
            place: NDArray._zeros(self._inputs[place]._spec) for place in self._differentiated
        }
        # A state that the body does not read has the gradient 0 before the last step.
        zeros = [NDArray._zeros(x._spec) for x in self._inputs[start:stop]]
        later = list(heads[count:])
        for step in reversed(range(len(self._saved))):
            given = [x[step] for x in heads[:count]] + later
            later, targets = list(zeros), []
            for place in self._differentiated:
                if place in self._carried:
                    later[place - start] = totals[place] = NDArray(totals[place]._spec)
                targets.append(totals[place][step] if place < start else totals[place])
            read = [given[index] for index in self._function.heads]
            self._function.backward(self._saved.pop(), read, targets, self._workspace)
        return [totals.get(place) for place in range(len(self._inputs))]
