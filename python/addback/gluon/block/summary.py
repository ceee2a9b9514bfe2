"""The table that `Block.summary` prints."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from addback.core.errors import BadAssumption
from addback.ndarray.array import NDArray

_WIDTH = 80


def summary(network: Any, inputs: Sequence[Any]) -> str:
    blocks: list[Any] = []
    network.apply(blocks.append)
    if hybridized := [block.name for block in blocks if getattr(block, "_active", False)]:
        raise BadAssumption(f"{hybridized[-1]} is hybridized; call summary before hybridize")
    calls: list[tuple[Any, Any]] = []
    with ExitStack() as hooks:
        for block in {id(x): x for x in blocks if not _is_sequence(x)}.values():
            hooks.enter_context(block.register_forward_hook(lambda b, _, y: calls.append((b, y))))
        network(*inputs)

    rows = [_row("Input", _shapes(inputs), 0)]
    for number, (block, out) in enumerate(calls, 1):
        count = _size(block.params.values())
        rows.append(_row(f"{type(block).__name__}-{number}", _shapes(out), count))
    used = [parameter for block, _ in calls for parameter in block.params.values()]
    total, unique = _size(used), _size(set(used))
    trained = _size(parameter for parameter in used if parameter.grad_req != "null")
    return "\n".join(
        [
            "-" * _WIDTH,
            _row("Layer (type)", "Output Shape", "Param #"),
            "=" * _WIDTH,
            *rows,
            "=" * _WIDTH,
            f"Total params: {total}, counting a shared one at each use",
            f"Trainable params: {trained}",
            f"Non-trainable params: {total - trained}",
            f"Shared params: {total - unique}",
            f"Unique params: {unique}",
            "-" * _WIDTH,
        ]
    )


def _is_sequence(block: Any) -> bool:
    return any(kind.__name__ in ("Sequential", "HybridSequential") for kind in type(block).__mro__)


def _size(parameters: Any) -> int:
    return sum(parameter._arrays()[0].size for parameter in parameters)


def _shapes(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shapes, value))
    return str(value.shape if isinstance(value, NDArray) else value)


def _row(layer: str, shapes: str, count: object) -> str:
    return f"{layer:>20}  {shapes:>42} {count:>15}"
