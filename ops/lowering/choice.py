"""Choosing the kernel for a call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from addback.core._native import dnnl
from addback.core.errors import MXNetError
from addback.core.spec import Sparse, Spec
from addback.core.types import FLOAT16, FLOAT32
from addback.ops.lowering.fallback import reference_kernel
from addback.ops.lowering.kernel import (
    Call,
    Factory,
    Kernel,
    KernelKey,
    Unsupported,
    registered,
    require,
    subject,
)
from addback.ops.lowering.layouts import plain
from addback.ops.lowering.transfer import ONEDNN_MAX_BYTES

LIBRARIES = ("native", "onednn", "numpy")  # the default priority, fastest first


class Choice(NamedTuple):
    library: str
    kernel: Kernel
    reason: str | None = None  # why it is the NumPy reference


def check_library(name: object) -> None:
    if name not in LIBRARIES:
        raise MXNetError(f"{name!r} is not a kernel library; use {', '.join(map(repr, LIBRARIES))}")


def choose(call: Call, preferred: Sequence[str], place: str = "cpu") -> Choice:
    """The first kernel that accepts the call, trying the `preferred` libraries first."""
    op, method = subject(call.op)
    entries = [entry for entry in registered(type(op), method) if entry[0].place == place]
    order = list(dict.fromkeys([*preferred, *LIBRARIES]))
    order = order[: order.index("numpy") + 1]
    refusals: list[str] = []

    def first_to_accept(call: Call, sparse: bool) -> Choice | None:
        for library in order:
            for key, factory in entries:
                if key.library == library and key.sparse == sparse:
                    try:
                        return Choice(library, _build(key, factory, call))
                    except (Unsupported, dnnl.Error) as refusal:
                        refusals.append(f"{library}: {refusal}")
        return None

    def reason() -> str:
        otherwise = "preferred" if "numpy" in preferred else "no other kernel"
        return "; ".join(dict.fromkeys(refusals)) or otherwise

    has_sparse = any(spec.is_sparse for spec in (*call.inputs, *call.outputs))
    if has_sparse or any(isinstance(home, Sparse) for home in call.homes):
        if choice := first_to_accept(call, sparse=True):
            return choice
        if has_sparse and (as_stored := call.op.sparse_inputs(*call.inputs)) is not None:
            return Choice("numpy", reference_kernel(call, as_stored), reason())
        call = _through_dense(call)
        refusals.clear()
    return first_to_accept(call, sparse=False) or Choice("numpy", reference_kernel(call), reason())


def _through_dense(call: Call) -> Call:
    """The call as dense kernels see it. Transfers then convert what is sparse."""
    inputs = [plain(spec) if spec.is_sparse else spec for spec in call.inputs]
    homes = [None if isinstance(home, Sparse) else home for home in call.homes]
    return call._replace(inputs=inputs, outputs=list(map(plain, call.outputs)), homes=homes)


def _build(key: KernelKey, factory: Factory, call: Call) -> Kernel:
    if not key.strided:
        call = call._replace(inputs=[spec.packed() for spec in call.inputs])
    if key.dtype == FLOAT32 and not key.sparse:
        is_exact = not call.op.keeps_float16 or all(x.dtype != FLOAT16 for x in call.inputs)
        require(is_exact, "no kernel for float16")
        # Casting float16 both ways is faster than any float16 arithmetic, and more exact.
        call = call._replace(inputs=_widened(call.inputs), outputs=_widened(call.outputs))
    names = (*call.op.input_names(), *call.op.result_names())
    numbers = [i for i, name in enumerate(names) if name in key.numbers]
    inputs = [_as_numbers(x) if i in numbers else x for i, x in enumerate(call.inputs)]
    call = call._replace(inputs=inputs)
    for position, spec in enumerate((*call.inputs, *call.outputs)):
        if key.dtype is not None and spec.dtype != key.dtype and position not in numbers:
            raise Unsupported(f"no kernel for {spec.dtype}")  # a dtype is slow to spell
        require(spec.size, "an array is empty")
        require(key.library != "onednn" or spec.nbytes <= ONEDNN_MAX_BYTES, "an array is too large")
    return factory(subject(call.op)[0], call)


def _as_numbers(spec: Spec) -> Spec:
    """float32 holds every value of a narrower dtype."""
    return spec if spec.dtype.itemsize >= 4 else Spec(spec.shape)


def _widened(specs: Sequence[Spec]) -> list[Spec]:
    return [Spec(spec.shape) if spec.dtype == FLOAT16 else spec for spec in specs]
