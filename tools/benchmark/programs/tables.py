"""Opening a CSV file with `CSVIter`, and one epoch of its batches."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmark.job import Array, Step

VALUES, BATCH = 2_000_000, 250


def write_table(width: int, folder: Path) -> None:
    values = np.random.default_rng(0).standard_normal((VALUES // width, width))
    np.savetxt(folder / "table.csv", values, "%.4f", ",")


def on_mx(width: int, mx: Any, folder: Path) -> Step:
    def step() -> list[Array]:
        path = str(folder / "table.csv")
        batches = mx.io.CSVIter(data_csv=path, data_shape=(width,), batch_size=BATCH)
        return [batch.data[0].asnumpy() for batch in batches][-1:]

    return step
