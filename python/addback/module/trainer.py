"""An optimizer with its states, applied to a module's parameters by name."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from addback import optimizer as optimizers
from addback._support.distributed.replicas import Replicas
from addback.core.errors import MXNetError
from addback.io import DataDesc
from addback.module.inputs import batch_size
from addback.module.network import Network
from addback.module.parameters import Parameters
from addback.ndarray.array import NDArray


class Trainer:
    """Modules that borrow an optimizer share one of these."""

    def __init__(
        self,
        network: Network,
        data: Sequence[DataDesc],
        replicas: Replicas | None,
        optimizer: Any,
        optimizer_params: Any,
        first_index: int,
    ) -> None:
        def size() -> int:
            return replicas.global_batch(batch_size(data)) if replicas else batch_size(data)

        names = dict(enumerate(network.param_names, first_index))
        if isinstance(optimizer, str):
            settings = {"sym": network.symbol, "param_idx2name": names}
            settings |= dict(optimizer_params or ())
            rescale = {} if "rescale_grad" in settings else {"rescale_grad": 1 / size()}
            optimizer = optimizers.create(optimizer, **settings, **rescale)
        elif not isinstance(optimizer, optimizers.Optimizer):
            raise MXNetError(f"optimizer is {optimizer!r}, expected a name or an Optimizer")
        elif optimizer.rescale_grad == 1 and (rows := size()) != 1:
            warnings.warn(
                f"the optimizer's rescale_grad is 1 and not 1/{rows}, "
                "so gradients are summed over the batch and not averaged",
                stacklevel=3,
            )
        optimizer.idx2name = names | (optimizer.idx2name or {})
        self.optimizer, self.replicas = optimizer, replicas
        self.updater = optimizers.get_updater(optimizer)
        self.indices = {name: index for index, name in names.items()}

    def step(self, parameters: Parameters, names: Sequence[str]) -> None:
        """Update these parameters from their gradients, summed over the ranks if there are any."""
        if self.replicas is None:
            self._apply(parameters, {name: parameters.grads[name] for name in names})
        else:
            self.replicas.any_continues(True)
            self._apply(parameters, self._summed(self.replicas, parameters, names))

    def finish_epoch(self, parameters: Parameters) -> None:
        """Follow the updates of ranks with longer shards, so that none waits and all stay alike."""
        if self.replicas is not None:
            while self.replicas.any_continues(False):
                self._apply(parameters, self._summed(self.replicas, parameters, []))
            self.replicas.share_auxiliary_states(parameters.args, parameters.aux)

    def _summed(
        self, replicas: Replicas, parameters: Parameters, names: Sequence[str]
    ) -> dict[str, NDArray]:
        own = {name: parameters.grads[name] for name in names}
        return replicas.summed(parameters.args, parameters.grads, own, self.updater)

    def _apply(self, parameters: Parameters, grads: Mapping[str, Any]) -> None:
        for name, grad in grads.items():
            self.updater(self.indices[name], grad, parameters.args[name])
