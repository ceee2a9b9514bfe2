"""argsort, topk, argmax and argmin, of float32 and float16."""

from __future__ import annotations

import numpy as np

from addback.core.spec import Spec
from addback.core.types import FLOAT16, FLOAT32, DType
from addback.ops.definitions.reduce.ordering import Argsort, Sort, TopK
from addback.ops.definitions.reduce.reduction import Argmax, ArgmaxChannel, Argmin
from addback.ops.lowering.emit import writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines

Ordering = Sort | Argsort | TopK
_RESULTS = {"both": ["values", "indices"], "value": ["values"], "mask": ["scattered"]}


def _lines(data: Spec, axis: int | None, follows_layout: bool) -> tuple[Spec, dict[str, int]]:
    """The data as the kernel takes it, and its sizes."""
    require(data.dtype in (FLOAT32, FLOAT16), f"no kernel for {data.dtype}")
    spec, sizes = Spec(data.shape), (1, data.size, 1)
    if axis is not None and data.shape:
        given = [Spec(data.shape, layout=data.tag)] if follows_layout and data.tag else []
        spec, sizes = as_lines(spec, axis, given)
    require(sizes[1] < 2**31, "it has positions of 32 bits")
    return spec, dict(zip(("outer", "size", "inner"), sizes))


def _require_room(dtype: DType, size: int) -> None:
    """The reference then refuses a position that is found and does not fit."""
    if dtype.kind == "f":
        most = 2 ** (np.finfo(dtype).nmant + 1)
    else:
        most = 1 if dtype.kind == "b" else np.iinfo(dtype).max
    require(size <= most, f"{dtype} cannot hold every position")


def _order(op: Ordering, call: Call, reads: list[str], writes: list[str]) -> Kernel:
    _, lines = _lines(call.inputs[-1], op.axis, follows_layout=False)
    gives = [Spec(x.shape, x.dtype if x.dtype.itemsize >= 4 else FLOAT32) for x in call.outputs]
    if "indices" in writes:
        _require_room(call.outputs[-1].dtype, lines["size"])
    k = op.k if isinstance(op, TopK) and op.k > 0 else lines["size"]
    settings = {"ascends": op.is_ascend, "index_dtype": gives[-1].dtype, "threads": call.threads}
    emit = writing_step("order", {**lines, "k": k, **settings}, reads, writes)
    return Kernel([Spec(x.shape) for x in call.inputs], gives, emit)


@kernel("native", Argsort, TopK, dtype=None)  # NumPy sorts bare values faster
def order(op: Argsort | TopK, call: Call) -> Kernel:
    kind = op.ret_typ if isinstance(op, TopK) else "indices"
    return _order(op, call, ["data"], _RESULTS.get(kind, ["indices"]))


@kernel("native", Sort, TopK, method="backward", dtype=None)
def order_backward(op: Ordering, call: Call) -> Kernel:
    return _order(op, call, ["grad", "data"], ["scattered"])


@kernel("native", Argmax, Argmin, ArgmaxChannel, dtype=None)
def locate(op: Argmax | Argmin | ArgmaxChannel, call: Call) -> Kernel:
    axis = 1 if isinstance(op, ArgmaxChannel) else op.axis
    data, lines = _lines(call.inputs[0], axis, follows_layout=True)
    _require_room(call.outputs[0].dtype, lines["size"])
    parameters = {**lines, "finds_largest": not isinstance(op, Argmin)}
    emit = writing_step("locate", parameters, ["data"], ["out"])
    return Kernel([data], [Spec(call.outputs[0].shape)], emit)
