"""The kernel that every operator has: its NumPy reference, on the default layout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.errors import blame
from addback.core.steps import Tensor
from addback.core.tags import DEFAULT
from addback.core.types import FLOAT16, FLOAT32, Array
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Call, Kernel
from addback.ops.lowering.transfer import assign
from addback.ops.patch import Patch


def reference_kernel(call: Call) -> Kernel:
    op = call.op
    widened = np.asarray if op.keeps_float16 else _widened
    is_read = [name not in op.shape_only for name in op.input_names()]

    def emit(
        builder: Builder, inputs: Sequence[Tensor], outputs: Sequence[Tensor], adds: Sequence[bool]
    ) -> None:
        culprit = op.culprit(builder.label.node)

        def step(scalars: Sequence[float], *views: Array) -> None:
            given, targets = iter(views), views[sum(is_read) :]
            arguments = [
                widened(next(given)) if read else np.broadcast_to(spec.dtype.type(0), spec.shape)
                for spec, read in zip(call.inputs, is_read)
            ]
            with blame(culprit), np.errstate(all="ignore"):
                results = op.with_scalars(scalars).reference(*arguments)
                listed = results if isinstance(results, list | tuple) else [results]
                wanted = [result for result, keep in zip(listed, call.wanted) if keep]
                _store(wanted, targets, adds)

        builder.run(step, inputs, outputs)

    everything = range(len(call.outputs))
    return Kernel(
        takes=[
            spec.laid_out(DEFAULT) if read else None for spec, read in zip(call.inputs, is_read)
        ],
        gives=[spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)],
        emit=emit,
        in_place=dict.fromkeys(everything, range(len(call.inputs))),
        accumulates=everything,
    )


def _widened(array: Array) -> Array:
    return array.astype(FLOAT32) if array.dtype == FLOAT16 else array


def _store(results: Sequence[Any], targets: Sequence[Array], adds: Sequence[bool]) -> None:
    values: list[Array | Patch] = []
    for result, target in zip(results, targets, strict=True):
        if isinstance(result, Patch) and _can_patch(result, target, targets):
            values.append(result)
            continue
        value = np.zeros_like(target) if result is None else np.reshape(result, target.shape)
        # A result may be a view of an input, which an earlier output is about to replace.
        is_at_risk = any(np.may_share_memory(value, earlier) for earlier in targets[: len(values)])
        values.append(value.copy() if is_at_risk else value)
    for stored, target, add in zip(values, targets, adds):
        if isinstance(stored, Patch):
            stored.store(target, add)
        else:
            assign(target, stored, add)


def _can_patch(patch: Patch, target: Array, targets: Sequence[Array]) -> bool:
    """Not if a sum would be rounded term by term, or if clearing a target may erase an input."""
    parts = [patch.values, *(item for item in patch.key if isinstance(item, np.ndarray))]
    if any(np.may_share_memory(part, other) for part in parts for other in targets):
        return False
    return not patch.repeats or patch.values.dtype == target.dtype
