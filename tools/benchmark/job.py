"""A piece of work that every engine can run, and the files that hold it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A training step scales the weights, as an optimizer would change them, so that no engine can
# keep packed weights from the step before.
WEIGHT_DECAY = 1 - 1e-5


class BenchmarkError(Exception):
    """A measurement cannot be made. The message is for the user."""


class Job(NamedTuple):
    folder: Path
    mode: str  # "infer", "imperative", or training with the request "write" or "add"

    @property
    def trains(self) -> bool:
        return self.mode in ("write", "add")

    @property
    def graph(self) -> Path:
        return self.folder / "symbol.json"

    @property
    def onnx(self) -> Path:
        return self.folder / "model.onnx"

    def save(self, group: str, arrays: dict[str, Any]) -> None:
        np.savez(self.folder / f"{group}.npz", **arrays)

    def load(self, group: str) -> Iterator[tuple[str, Array]]:
        """One array at a time, so that reading adds little to an engine's peak memory."""
        with np.load(self.folder / f"{group}.npz") as arrays:
            yield from arrays.items()


class Runner(NamedTuple):
    """`step` is timed: NumPy inputs to NumPy outputs. `gradient` reads a parameter's gradient."""

    step: Callable[[], list[Array]]
    gradient: Callable[[str], Array] | None = None


def imperative(array: Callable[[Array], Any], relu: Callable[[Any], Any]) -> Callable[[], Any]:
    """1,000 operators on 8x8 arrays, so milliseconds read as microseconds for each operator."""
    x, y = map(array, np.random.default_rng(0).standard_normal((2, 8, 8), np.float32))

    def thousand_operators() -> Any:
        for _ in range(250):
            result = relu(x + y) * 0.5
            result += x
        return result

    return thousand_operators
