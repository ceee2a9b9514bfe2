"""An optimizer with its states, applied to a module's parameters by name."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from addback import optimizer as optimizers
from addback.core.errors import MXNetError
from addback.core.files import FilePath, reading
from addback.io import DataDesc
from addback.module.inputs import batch_size
from addback.module.network import Network
from addback.module.parameters import Parameters


class Trainer:
    """Modules that borrow an optimizer share one of these."""

    def __init__(
        self,
        network: Network,
        data: Sequence[DataDesc],
        kvstore: Any,
        optimizer: Any,
        optimizer_params: Any,
    ) -> None:
        if kvstore not in (None, "local", "device"):
            raise MXNetError(f"kvstore {kvstore!r} is not supported; use 'local', 'device' or None")
        names = dict(enumerate(network.param_names))
        if isinstance(optimizer, str):
            settings = {"sym": network.symbol, "param_idx2name": names}
            settings |= dict(optimizer_params or ())
            rescale = {} if "rescale_grad" in settings else {"rescale_grad": 1 / batch_size(data)}
            optimizer = optimizers.create(optimizer, **settings, **rescale)
        elif not isinstance(optimizer, optimizers.Optimizer):
            raise MXNetError(f"optimizer is {optimizer!r}, expected a name or an Optimizer")
        elif optimizer.rescale_grad == 1 and (size := batch_size(data)) != 1:
            warnings.warn(
                f"the optimizer's rescale_grad is 1 and not 1/{size}, "
                "so gradients are summed over the batch and not averaged",
                stacklevel=3,
            )
        optimizer.idx2name = optimizer.idx2name or names
        self.optimizer = optimizer
        self.updater = optimizers.get_updater(optimizer)
        self.indices = {name: index for index, name in names.items()}

    def step(self, parameters: Parameters, names: Iterable[str]) -> None:
        """Update these parameters from their gradients. Every update goes through here."""
        for name in names:
            self.updater(self.indices[name], parameters.grads[name], parameters.args[name])

    def load_states(self, path: FilePath) -> None:
        with reading(path) as file:
            self.updater.set_states(file.read())
