"""The arrays that all executors of a module bind, and how they get their values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from addback._formats.parameter_files import Params
from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq
from addback.executor import binding
from addback.executor.bound_arrays import Assignment, assign_all
from addback.executor.nodes.propagation import check_names, listing
from addback.initializer import InitDesc
from addback.module.network import Network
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
        for kind, names, arrays, given in (
            ("parameter", network.param_names, self.args, arg_params),
            ("auxiliary state", network.aux_names, self.aux, aux_params),
        ):
            values = dict(given or {})
            missing = sorted(name for name in names if name not in values)
            if missing and not allow_missing and (given is not None or initializer is None):
                raise MXNetError(f"no value is given for the {kind} {listing(missing)}")
            if initializer is not None:
                for name in missing:
                    values[name] = zeros(arrays[name].shape, dtype=arrays[name].dtype)
                    initializer(InitDesc(name, attrs.get(name)), values[name])
            assignments += [(f"{kind} {n!r}", arrays[n], values[n]) for n in names if n in values]
        assign_all(assignments)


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
