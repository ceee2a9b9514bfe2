"""The arrays that all executors of a module bind, and how they get their values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from addback._formats.parameter_files import Params
from addback.core import _native
from addback.core.entries import Entries
from addback.core.errors import MXNetError, blame
from addback.core.memory import check_dense_fit
from addback.core.requests import OpReq
from addback.core.spec import ROW_SPARSE
from addback.core.tags import DEFAULT
from addback.executor import binding
from addback.executor.bound_arrays import Assignment, assign_all
from addback.executor.nodes.propagation import check_names, listing
from addback.initializer import InitDesc
from addback.module.network import Network
from addback.ndarray.array import NDArray
from addback.ndarray.creation import zeros


class Parameters(NamedTuple):
    args: Params
    aux: Params
    grads: Params

    def fill(
        self,
        network: Network,
        initializer: Any,
        arg_params: Mapping[str, Any] | None,
        aux_params: Mapping[str, Any] | None,
        allow_missing: bool,
    ) -> None:
        """Copy in the given values and initialize the others: all of them, or none."""
        attrs = network.symbol.attr_dict() if initializer is not None else {}
        assignments: list[Assignment] = []
        with ExitStack() as undo:
            for kind, names, arrays, given in (
                ("parameter", network.param_names, self.args, arg_params),
                ("auxiliary state", network.aux_names, self.aux, aux_params),
            ):
                values = dict(given or {})
                missing = sorted(name for name in names if name not in values)
                if missing and not allow_missing and (given is not None or initializer is None):
                    raise MXNetError(f"no value is given for the {kind} {listing(missing)}")
                for name in missing if initializer is not None else ():
                    rule = partial(initializer, InitDesc(name, attrs.get(name)))
                    values[name] = _initialized(arrays[name], rule, undo)
                assignments += [
                    (f"{kind} {n!r}", arrays[n], values[n]) for n in names if n in values
                ]
            assign_all(assignments)
            undo.pop_all()


def _initialized(array: NDArray, rule: Callable[[NDArray], Any], undo: ExitStack) -> NDArray:
    """First values for `array`, from a rule that is given dense zeros.

    A row-sparse table that is still empty has nothing to lose, so it is filled where it lies.
    """
    spec = array._spec
    if array.stype != ROW_SPARSE or len(array._entries().keys) or not spec.size:
        values = zeros(spec.shape, dtype=spec.dtype)
        rule(values)
        return values
    check_dense_fit([spec.laid_out(DEFAULT)], "an initializer fills every row of a table")
    clear = partial(array.__setitem__, ..., 0)
    clear()  # as any write does, this tells those who watch the array
    undo.callback(clear)
    stored = _native.sparse_of(array)
    blank = np.broadcast_to(np.zeros((), spec.dtype), spec.shape)
    Entries(spec.shape, ROW_SPARSE, np.arange(len(array)), blank).write(stored, spec)
    rows = Entries.read(stored, spec, writable=True).values
    rule(NDArray._sharing(rows))
    if not rows.any():
        clear()
    return array


def refuse_extras(
    network: Network, arg_params: Mapping[str, Any] | None, aux_params: Mapping[str, Any] | None
) -> None:
    with blame("without allow_extra=True"):
        check_names(arg_params or (), network.arg_names, "argument")
        check_names(aux_params or (), network.aux_names, "auxiliary state")


def gradient_requests(
    network: Network, grad_req: Any, fixed: Sequence[str], inputs_need_grad: bool
) -> dict[str, OpReq]:
    """The request of each argument that gets a gradient. What a dict leaves out is written."""
    wanted = network.param_names + (network.data_names if inputs_need_grad else [])
    if isinstance(grad_req, Mapping):
        grad_req = {**dict.fromkeys(wanted, "write"), **grad_req}
    elif not isinstance(grad_req, list | tuple):
        grad_req = dict.fromkeys(wanted, grad_req)
    requests = binding.requests_by_name(grad_req, network.arg_names)
    return {n: req for n, req in requests.items() if req is not OpReq.kNullOp and n not in fixed}
