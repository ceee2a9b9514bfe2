"""1,000 operators on 8x8 arrays, so milliseconds read as microseconds for each operator."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmark.job import Array, Step


def _thousand_operators(array: Callable[[Array], Any], relu: Any) -> Callable[[], Any]:
    x, y = map(array, np.random.default_rng(0).standard_normal((2, 8, 8), np.float32))

    def run() -> Any:
        for _ in range(250):
            result = relu(x + y) * 0.5
            result += x
        return result

    return run


def on_mx(mx: Any, folder: Path) -> Step:
    run = _thousand_operators(mx.nd.array, mx.nd.relu)
    return lambda: [run().asnumpy()]


def on_torch(torch: Any, folder: Path) -> Step:
    run = _thousand_operators(torch.from_numpy, torch.relu)
    return lambda: [run().numpy()]
