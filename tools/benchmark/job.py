"""A piece of work that every engine can run, and the files that hold it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Step = Callable[[], list[Array]]

# A training step scales the weights, as an optimizer would change them, so that no engine can
# keep packed weights from the step before.
WEIGHT_DECAY = 1 - 1e-5
INFERENCE = ("infer", "int8")  # for the second, each engine quantizes the network itself


class BenchmarkError(Exception):
    """A measurement cannot be made. The message is for the user."""


class Job(NamedTuple):
    folder: Path
    mode: str  # of inference, training with the request "write" or "add", or a program's name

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

    step: Step
    gradient: Callable[[str], Array] | None = None


class Program(NamedTuple):
    """Each function gets an engine's module and the job's folder, and returns the step to time."""

    on_mx: Callable[[Any, Path], Step]  # for addback and MXNet alike
    on_torch: Callable[[Any, Path], Step] | None = None
    write_files: Callable[[Path], None] | None = None  # once, before any engine starts
