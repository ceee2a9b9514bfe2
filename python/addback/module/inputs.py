"""From the shapes and batches that users give to a network's inputs by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.executor.nodes.propagation import listing
from addback.io import DataDesc
from addback.module.network import Network
from addback.ndarray.array import NDArray


def described(
    network: Network, data_shapes: Any, label_shapes: Any
) -> tuple[list[DataDesc], list[DataDesc]]:
    """The data and the labels as DataDescs, checked against the network's names."""
    data, labels = _descs(data_shapes, "data_shapes"), _descs(label_shapes, "label_shapes")
    if sorted(names := [desc.name for desc in data]) != sorted(network.data_names):
        raise MXNetError(
            f"data_shapes names {listing(names)}, but data_names are {listing(network.data_names)}"
        )
    if strays := [desc.name for desc in labels if desc.name in network.param_names]:
        raise MXNetError(f"label_shapes names {listing(strays)}, which label_names does not")
    return data, labels


def _descs(shapes: Any, what: str) -> list[DataDesc]:
    try:
        return [
            with_shape(x, x.shape) if isinstance(x, DataDesc) else DataDesc(x[0], (*x[1],), *x[2:])
            for x in shapes or ()
        ]
    except (TypeError, LookupError):
        raise MXNetError(f"{what} is {shapes!r}, expected a list of (name, shape)") from None


def with_shape(desc: DataDesc, shape: Sequence[int]) -> DataDesc:
    return DataDesc(desc.name, tuple(shape), desc._stated_dtype, desc.layout)


def batch_size(data: Sequence[DataDesc]) -> int:
    """The size of the first batch axis that a layout names."""
    for desc in data:
        if 0 <= (axis := DataDesc.get_batch_axis(desc.layout)) < len(desc.shape):
            return int(desc.shape[axis])
    raise MXNetError("no data has a batch axis, so optimizer_params must give rescale_grad")


def named_arrays(arrays: Any, provided: Any, names: Sequence[str], what: str) -> dict[str, Any]:
    """A batch's data or labels by name: as the batch describes them, or else in order."""
    if not isinstance(arrays, list | tuple):
        raise MXNetError(f"the batch's {what} is a {type(arrays).__name__}, expected a list")
    if len(arrays) < len(names):
        raise MXNetError(f"the batch's {what} has {len(arrays)} arrays, expected {listing(names)}")
    own = [desc[0] for desc in provided or ()]
    named = dict(zip(own if sorted(own) == sorted(names) else names, arrays))
    for name, array in named.items():
        if not isinstance(array, NDArray | np.ndarray):
            raise MXNetError(f"{what} {name!r} is a {type(array).__name__}, expected an NDArray")
    return named
