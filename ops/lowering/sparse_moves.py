"""The part of `transfer` that reads or writes a sparse tensor.

Densify and scatter-add go into a dense tensor. Compress, copy and merge go into a sparse one, whose
keys stay in order. Each has a native routine for float32, and runs on NumPy for other dtypes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from addback.core import _native
from addback.core.entries import Entries, key_form
from addback.core.errors import blame
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Kind, Tensor
from addback.core.types import FLOAT32
from addback.ops.lowering.builder import Builder, Label


def form_of(spec: Spec) -> dict[str, int]:
    """`Form` of ops/native/src/entries.h. A dense tensor counts as rows."""
    extent, each = key_form(spec.shape, spec.stype if spec.is_sparse else "row_sparse")
    return {"extent": extent, "width": math.prod(each)}


def sparse_move(builder: Builder, source: Tensor, target: Tensor, kind: Kind, adds: bool) -> None:
    """Emit target = source, or target += source. One that is dense has the default layout."""
    have, want = source.spec, target.spec
    if source.coincides(target):
        assert not adds
        return
    reqs = (OpReq.kAddTo if adds else OpReq.kWriteTo,)
    label = Label(builder.label.node, builder.label.op, kind, "native", reqs)
    if not want.is_sparse:
        move = "scatter-add" if adds else "densify"
    else:
        move = "merge" if adds else "copy" if have.is_sparse else "compress"
    stypes = {have.stype, want.stype} - {"default"}
    if len(stypes) > 1 or {have.dtype, want.dtype} != {FLOAT32}:
        label = label._replace(library="numpy", detail=move)
        builder.run(partial(_move, have, want, adds), [source], [target], **label._asdict())
        return
    if adds and not have.is_sparse:
        compressed = builder.temporary(want)
        sparse_move(builder, source, compressed, "reorder", adds=False)
        source = compressed
    parameters: dict[str, Any] = form_of(want if want.is_sparse else have)
    if move not in ("copy", "compress"):
        parameters["adds"] = adds
    routine = f"sparse_{move if want.is_sparse else 'scatter'}"
    step = _native.kernel(routine, parameters, x=source, out=target)
    builder.run(*step, **label._replace(detail=move)._asdict())


def store(value: Any, target: Any, spec: Spec, adds: bool) -> None:
    """Write or add an array or entries to what a Python step sees of a tensor."""
    if spec.is_sparse:
        if isinstance(value, Entries):
            value = value.with_values(value.values.astype(spec.dtype, copy=False))
            entries = value.stored_as(spec.stype)
        else:
            dense = np.reshape(value, spec.shape).astype(spec.dtype, copy=False)
            entries = Entries.of_dense(dense, spec.stype)
        (Entries.read(target, spec) + entries if adds else entries).write(target, spec)
        return
    listed = target.reshape(value.extent, *value.values.shape[1:])
    if not adds:
        listed.fill(0)
    values = value.values.astype(spec.dtype, copy=False)
    listed[value.keys] = listed[value.keys] + values if adds else values


def _move(
    have: Spec, want: Spec, adds: bool, scalars: Sequence[float], source: Any, target: Any
) -> None:
    with blame("a copy"), np.errstate(all="ignore"):
        store(Entries.read(source, have) if have.is_sparse else source, target, want, adds)
