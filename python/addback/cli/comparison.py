"""How the results and the speed of a quantized checkpoint compare with the original's."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from addback.cli.checkpoint import Checkpoint
from addback.core.types import Array, Shape
from addback.executor.executor import Executor
from addback.ndarray.array import NDArray

_SECONDS, _RUNS = 1.0, 30  # whichever comes first ends a timing


@dataclass
class _Agreement:
    """Sums over the batches, for one output."""

    errors: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    count: int = 0
    rows: int = 0
    same_top: int = 0
    reshaped: int = 0

    def add(self, want: Array, got: Array) -> None:
        if want.shape != got.shape:  # one that depends on values
            self.reshaped += 1
            return
        differs = want != got  # equal infinities have no difference
        self.errors += np.square(want[differs].astype(np.float64) - got[differs]).sum()
        finite = want[np.isfinite(want)].astype(np.float64)
        self.total += finite.sum()
        self.squares += np.square(finite).sum()
        self.count += finite.size
        if want.ndim > 1 and 1 < want.shape[1] == math.prod(want.shape[1:]):
            self.rows += len(want)
            self.same_top += int((want.argmax(1) == got.argmax(1)).sum())

    def __str__(self) -> str:
        if self.reshaped:
            return f"another shape in {self.reshaped} batches"
        error, mean, square = (
            x / max(self.count, 1) for x in (self.errors, self.total, self.squares)
        )
        spread = math.sqrt(max(square - mean**2, 0))
        top = f", the same top class in {self.same_top} of {self.rows}" if self.rows else ""
        return f"RMS error {math.sqrt(error):.3g} at a standard deviation of {spread:.3g}{top}"


class Comparison:
    def __init__(self, original: Checkpoint, quantized: Checkpoint) -> None:
        self._checkpoints = original, quantized
        self._outputs = [(name, _Agreement()) for name in original.symbol.list_outputs()]
        self._shapes: dict[str, Shape] = {}
        self._executors: list[Executor] = []
        self._speed = ""

    def add(self, inputs: Mapping[str, NDArray]) -> None:
        """The first batch is timed too."""
        if (shapes := {name: x.shape for name, x in inputs.items()}) != self._shapes:
            self._shapes, self._executors = shapes, [x.bind(shapes) for x in self._checkpoints]
        results = [executor.forward(False, **inputs) for executor in self._executors]
        for (_, agreement), want, got in zip(self._outputs, *results):
            agreement.add(want.asnumpy(), got.asnumpy())
        self._speed = self._speed or self._timed()

    def _timed(self) -> str:
        times: list[list[float]] = [[], []]
        while len(times[0]) < _RUNS and sum(map(sum, times)) < _SECONDS:
            for executor, own in zip(self._executors, times):
                start = time.perf_counter()
                executor.forward()
                own.append(time.perf_counter() - start)
        before, after = (1e3 * statistics.median(own) for own in times)
        shapes = ", ".join(f"{name} {shape}" for name, shape in self._shapes.items())
        ratio = f"{before / after:.2f} times as fast"
        return f"speed: {after:.4g} ms, against {before:.4g} ms in float32 ({ratio}), for {shapes}"

    def report(self, data: str) -> Iterator[str]:
        yield self._speed
        yield f"agreement with float32, on the {data}:"
        for name, agreement in self._outputs:
            yield f"  {name}: {agreement}"
