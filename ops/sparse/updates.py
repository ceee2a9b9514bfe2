"""Lazy updates: an optimizer's step on the rows that a row-sparse gradient stores, and no others.

A row-sparse weight and its states come to store the same rows, those of the gradient among them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from addback.core import _native
from addback.core.entries import Entries, union
from addback.core.errors import blame
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import FLOAT16, FLOAT32, Array
from addback.ops.definitions.optimizer.updates import Update
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain_if_dense
from addback.ops.lowering.sparse_moves import form_of
from addback.ops.lowering.transfer import transfer
from addback.ops.native.updates import NATIVE_UPDATES, update_step

BLOCK = 1024  # values of each array that are gathered, updated and put back together


def _fills_from(weight: Spec) -> int:
    """A new row moves all those after it, so a table that has this many is given all at once."""
    return max(weight.shape[0] // 16, 4096)


def _lazy(op: Update, call: Call, finish: Callable[[Builder, Tensor, Tensors], None]) -> Kernel:
    """`finish` updates the outputs in place. Those that are not their inputs start as copies."""
    require(op.is_lazy(*call.inputs), "it is not lazy")
    takes = [plain_if_dense(x) for x in call.inputs]
    updated = [0, *op.updates]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        for position, out in zip(updated, outputs, strict=True):
            if not inputs[position].coincides(out):
                transfer(builder, inputs[position], out, "kernel")
        finish(builder, inputs[1], outputs)

    in_place = {index: {position} for index, position in enumerate(updated)}
    return Kernel(takes, [takes[position] for position in updated], emit, in_place, detail="lazy")


@kernel("native", *NATIVE_UPDATES, sparse=True)
def native_update(op: Update, call: Call) -> Kernel:
    weight = call.inputs[0]
    form = form_of(weight)
    rows = max(BLOCK // form["width"], 1)

    def finish(builder: Builder, grad: Tensor, updated: Tensors) -> None:
        block = builder.temporary(Spec((rows * form["width"],)))
        routine, _, _ = update_step(op, [block] * len(call.inputs), [block] * len(updated))
        parameters = {**form, "routine": routine, "block_rows": rows, "arrays": len(updated)}
        parameters |= {"is_sparse": weight.is_sparse, "fills_from": _fills_from(weight)}
        builder.run(
            *_native.kernel("sparse_lazy_update", parameters, grad=grad, updated=list(updated))
        )

    return _lazy(op, call, finish)


@kernel("numpy", Update, dtype=None, sparse=True)
def numpy_update(op: Update, call: Call) -> Kernel:
    specs = [call.inputs[position] for position in (0, *op.updates)]

    def finish(builder: Builder, grad: Tensor, updated: Tensors) -> None:
        culprit = op.culprit(builder.label.node)

        def step(scalars: Sequence[float], stored_grad: Any, *arrays: Any) -> None:
            with blame(culprit), np.errstate(all="ignore"):
                gradient = Entries.read(stored_grad, call.inputs[1])
                tables, places = list(arrays), gradient.keys
                if specs[0].is_sparse:
                    tables, places = _with_common_keys(arrays, specs, gradient)
                weight, *states = (_widened(table[places]) for table in tables)
                found = op.with_scalars(scalars).reference(
                    weight, _widened(gradient.values), *states
                )
                for table, rows in zip(tables, found if states else [found]):
                    table[places] = rows

        builder.run(step, [grad], updated)

    return _lazy(op, call, finish)


def _widened(rows: Array) -> Array:
    return rows.astype(FLOAT32) if rows.dtype == FLOAT16 else rows


def _with_common_keys(
    arrays: Sequence[_native.Sparse], specs: Sequence[Spec], gradient: Entries
) -> tuple[list[Array], Array]:
    """The writable values of each array, and where the gradient's rows are in all of them."""
    parts = list(map(Entries.read, arrays, specs))
    keys = max((part.keys for part in parts), key=len)
    if len(keys) < gradient.extent:
        keys = union([*parts, gradient])
        keys = np.arange(gradient.extent) if len(keys) >= _fills_from(specs[0]) else keys
    for part, stored, spec in zip(parts, arrays, specs):
        if len(part.keys) < len(keys):
            part.on(keys).write(stored, spec)
    tables = [Entries.read(*pair, writable=True).values for pair in zip(arrays, specs)]
    return tables, np.searchsorted(keys, gradient.keys)
