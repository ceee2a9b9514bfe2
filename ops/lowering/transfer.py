"""Copying or adding one tensor into another, between any layouts and dtypes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from addback.core import _native, tags
from addback.core._native import dnnl
from addback.core.errors import blame
from addback.core.requests import OpReq
from addback.core.spec import Excerpt, Opaque, Spec, Strided
from addback.core.steps import Action, Kind, Tensor
from addback.core.tags import DEFAULT
from addback.core.types import DTYPES, FLOAT16, FLOAT32, FLOAT64, Array, DType
from addback.ops.lowering.builder import Builder, Label
from addback.ops.lowering.evaluate import copying
from addback.ops.lowering.sparse_moves import sparse_move

# 3.2 keeps byte offsets in 32 bits in places, as its later fixes for pooling, weight gradients and
# reorders show. Half of that range leaves room for the padding of its own buffers.
ONEDNN_MAX_BYTES = 2**30


def transformed(builder: Builder, source: Tensor, spec: Spec) -> Tensor:
    """`source` in another layout or dtype: converted once for each value and target."""
    if source.spec.same_bytes(spec):
        return source.seen_as(spec)
    kind: Kind = "reorder" if source.spec.dtype == spec.dtype else "cast"
    if source.spec.is_sparse and not spec.is_sparse:
        kind = "densify"

    def recipe(builder: Builder, sources: Sequence[Tensor], result: Tensor) -> None:
        transfer(builder, sources[0], result, kind)

    make = builder.derive if isinstance(spec.layout, Opaque) else builder.once
    return make("transformed", [source], spec, recipe)


def reorder(builder: Builder, sources: Sequence[Tensor], result: Tensor) -> None:
    """The recipe of a copy in another layout."""
    transfer(builder, sources[0], result, "reorder")


def transfer(
    builder: Builder, source: Tensor, target: Tensor, kind: Kind, adds: bool = False
) -> None:
    """Emit target = source, or target += source. They have one shape and do not overlap."""
    have, want = source.spec, target.spec

    def emit(
        library: str, action: Action, reads: Sequence[Tensor], writes: Sequence[Tensor]
    ) -> None:
        reqs = (OpReq.kAddTo if adds else OpReq.kWriteTo,)
        label = Label(builder.label.node, builder.label.op, kind, library, reqs)
        builder.run(action, reads, writes, **label._asdict())

    def native(name: str, x: Tensor | None, **parameters: object) -> None:
        emit("native", *_native.kernel(name, parameters, x=x, out=target))

    def plain_copy(of: Tensor, spec: Spec) -> Tensor:
        copy = builder.temporary(spec.laid_out(DEFAULT))
        transfer(builder, of, copy, "reorder" if of.spec.dtype == spec.dtype else "cast")
        return copy

    def convert() -> None:
        """Element by element, in the order of memory."""
        size = want.nbytes // want.dtype.itemsize
        if _casts_natively(have.dtype, want.dtype, adds):
            codes = {"source": DTYPES.index(have.dtype), "target": DTYPES.index(want.dtype)}
            native("cast", source, size=size, adds=adds, **codes)
        else:
            flat = [x.seen_as(Spec((size,), x.spec.dtype)) for x in (source, target)]
            emit("numpy", partial(_assign, adds), flat[:1], flat[1:])

    if not have.size:
        return
    if have.is_sparse or want.is_sparse:
        if all(spec.is_sparse or spec.is_plain for spec in (have, want)):
            sparse_move(builder, source, target, kind, adds)
        else:
            dense = builder.temporary(have.laid_out(DEFAULT))
            transfer(builder, source, dense, "densify" if have.is_sparse else "reorder")
            transfer(builder, dense, target, kind, adds)
    elif have.dtype != want.dtype:
        if have.is_dense and Spec(have.shape, want.dtype, have.layout).same_bytes(want):
            convert()
        elif not have.is_plain:
            transfer(builder, plain_copy(source, have), target, kind, adds)
        else:
            transfer(builder, plain_copy(source, want), target, kind, adds)
    elif isinstance(have.layout, Strided) or isinstance(want.layout, Strided):
        if have.region() is None or (want.region() is None and not have.is_plain):
            transfer(builder, plain_copy(source, have), target, kind, adds)
        else:
            emit("native", *copying(source, target, adds, builder.threads))
    elif have.same_bytes(want) and not isinstance(want.layout, Excerpt):
        flat = Spec((want.nbytes // want.dtype.itemsize,), want.dtype)
        if not adds:
            native("copy_bytes", source, nbytes=want.nbytes)
        elif want.dtype == FLOAT32:
            emit(
                "native",
                *copying(source.seen_as(flat), target.seen_as(flat), True, builder.threads),
            )
        else:
            convert()
    elif _suits_onednn(have, want) and not (adds and want.dtype != FLOAT32):  # it would saturate
        descs = _descs(have, want)
        emit("onednn", reorder_routine(descs[0], descs[1], adds), [source], [target])
    elif not have.is_plain and (adds or not want.is_plain):
        transfer(builder, plain_copy(source, have), target, kind, adds)
    elif not have.is_plain:
        native("gather", source, **_addressing(have))
    elif adds and want.dtype not in (FLOAT32, FLOAT64):
        total = plain_copy(target, want)
        transfer(builder, source, total, kind, adds=True)
        transfer(builder, total, target, "copy_back")
    else:
        if not adds and want.tag is not None and not want.is_dense:
            native("zero_bytes", None, nbytes=want.nbytes)
        native("scatter", source, adds=adds, **_addressing(want))


def _casts_natively(source: DType, target: DType, adds: bool) -> bool:
    """Whether ops/native/src/cast.cpp has a loop for it."""
    return (source, target) != (FLOAT64, FLOAT16) and (
        not adds or source.kind == target.kind == "f"
    )


def post_ops(adds: bool) -> Any:
    """oneDNN's way to accumulate. Never for a backward primitive: some accept it and overwrite."""
    post = dnnl.PostOps()
    if adds:
        post.sum()
    return post


def reorder_routine(source: object, target: object, adds: bool) -> _native.Routine:
    descriptor = dnnl.reorder(source, target, post_ops(adds))
    routine: _native.Routine = descriptor.routine([dnnl.SRC, dnnl.DST])
    return routine


def _suits_onednn(*specs: Spec) -> bool:
    if any(isinstance(spec.layout, Opaque) for spec in specs):
        return any(spec.is_plain for spec in specs)
    has_dtype = specs[0].dtype.name in ("float32", "int8", "uint8")
    return has_dtype and all(s.tag and s.nbytes <= ONEDNN_MAX_BYTES for s in specs)


def _descs(*specs: Spec) -> list[object]:
    """Packed weights of a grouped convolution have one more axis than their plain partner."""
    packed = [spec.describe() for spec in specs if isinstance(spec.layout, Opaque)]
    return [
        tags.describe(tuple(packed[0].dims), DEFAULT, s.dtype.name)
        if packed and s.is_plain
        else s.describe()
        for s in specs
    ]


def _addressing(spec: Spec) -> dict[str, Any]:
    """The parameters that tell ops/native/src/gather.cpp where the elements of `spec` lie."""
    base, start = spec.layout if isinstance(spec.layout, Excerpt) else (spec, 0)
    assert base.tag is not None
    tables = tags.offset_tables(list(map(range, base.shape)), base.shape, base.tag)
    return {
        "shape": base.shape,
        "offsets": list(chain.from_iterable(tables)),
        "start": start,
        "size": spec.size,
        "dtype": spec.dtype,
    }


def assign(target: Array, value: Array, adds: bool) -> None:
    if adds:
        np.add(target, value.astype(target.dtype, copy=False), out=target)
    else:
        np.copyto(target, value, casting="unsafe")


def _assign(adds: bool, scalars: Sequence[float], source: Array, target: Array) -> None:
    with blame("a copy"), np.errstate(all="ignore"):
        assign(target, source, adds)
