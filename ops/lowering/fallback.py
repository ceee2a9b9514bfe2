"""The kernel that every operator has: its NumPy reference, on the default layout."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import blame
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import FLOAT16, FLOAT32, Array
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Call, Kernel
from addback.ops.lowering.layouts import plain, plain_if_dense
from addback.ops.lowering.sparse_moves import store
from addback.ops.lowering.transfer import assign
from addback.ops.patch import Patch


def reference_kernel(call: Call, as_stored: Collection[int] | None = None) -> Kernel:
    """With `as_stored`, the inputs that it reads as they are stored, it is the sparse reference."""
    op = call.op
    widened: Callable[[Any], Any] = (lambda array: array) if op.keeps_float16 else _widened
    takes = [
        None
        if name in op.shape_only
        else plain_if_dense(spec)
        if i in (as_stored or ())
        else plain(spec)
        for i, (name, spec) in enumerate(zip(op.input_names(), call.inputs))
    ]
    gives = [spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)]

    def emit(
        builder: Builder, inputs: Sequence[Tensor], outputs: Sequence[Tensor], adds: Sequence[bool]
    ) -> None:
        culprit, count, specs = (
            op.culprit(builder.label.node),
            len(inputs),
            [x.spec for x in outputs],
        )

        def step(scalars: Sequence[float], *views: Any) -> None:
            given = iter(views)
            arguments = [
                np.broadcast_to(spec.dtype.type(0), spec.shape)
                if taken is None
                else widened(Entries.read(next(given), taken) if taken.is_sparse else next(given))
                for spec, taken in zip(call.inputs, takes)
            ]
            with blame(culprit), np.errstate(all="ignore"):
                now = op.with_scalars(scalars)
                results = (now.reference if as_stored is None else now.sparse_reference)(*arguments)
                is_many = isinstance(results, list | tuple) and not isinstance(results, Entries)
                listed = results if is_many else [results]
                wanted = [result for result, keep in zip(listed, call.wanted) if keep]
                (_store if as_stored is None else partial(_store_any, specs))(
                    wanted, views[count:], adds
                )

        builder.run(step, inputs, outputs)

    everything = range(len(call.outputs))
    in_place = dict.fromkeys(everything, range(len(call.inputs))) if as_stored is None else {}
    return Kernel(takes, gives, emit, in_place, accumulates=everything)


def _widened(array: Any) -> Any:
    if isinstance(array, Entries):
        return array.with_values(_widened(array.values))
    return array.astype(FLOAT32) if array.dtype == FLOAT16 else array


def _store_any(
    specs: Sequence[Spec], results: Sequence[Any], targets: Sequence[Any], adds: Sequence[bool]
) -> None:
    for spec, result, target, add in zip(specs, results, targets, adds, strict=True):
        if spec.is_sparse or isinstance(result, Entries):
            store(result, target, spec, add)
        else:
            _store([result], [target], [add])


def _store(results: Sequence[Any], targets: Sequence[Array], adds: Sequence[bool]) -> None:
    values: list[Array | Patch] = []
    for result, target in zip(results, targets, strict=True):
        if isinstance(result, Patch) and _can_patch(result, target, targets):
            values.append(result)
            continue
        value = (
            np.zeros_like(target) if result is None else np.asarray(result).reshape(target.shape)
        )
        # A result may be a view of an input, which an earlier output is about to replace.
        is_at_risk = values and any(np.may_share_memory(value, x) for x in targets[: len(values)])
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
