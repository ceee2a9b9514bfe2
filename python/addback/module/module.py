"""`Module`: one symbol with its parameters and optimizer."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Self

from addback import model
from addback._support.distributed.job import is_follower
from addback.core.files import FilePath, atomic_write
from addback.executor.symbol.symbol import Symbol
from addback.module.network import Network
from addback.module.trainable_module import TrainableModule


class Module(TrainableModule):
    """Runs and trains `symbol` on batches of any shape.

    The arguments in `data_names` and `label_names` come from each batch, those in `state_names`
    from `set_states`. The rest are parameters, trained unless they are in `fixed_param_names`.
    A list of contexts acts as one, so `work_load_list` has nothing to divide.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Any = None,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
        compression_params: Any = None,
    ) -> None:
        network = Network(symbol, data_names, label_names, state_names)
        super().__init__(
            network, logger, context, fixed_param_names, group2ctxs, compression_params
        )

    @classmethod
    def load(
        cls, prefix: FilePath, epoch: int, load_optimizer_states: bool = False, **kwargs: Any
    ) -> Self:
        """The module of a checkpoint, yet to be bound. `kwargs` go to the constructor."""
        symbol, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
        module = cls(symbol, **kwargs)
        module._preload(arg_params, aux_params)
        if load_optimizer_states:
            module._states_file = model._states_file(prefix, epoch)
        return module

    def save_checkpoint(
        self,
        prefix: FilePath,
        epoch: int,
        save_optimizer_states: bool = False,
        remove_amp_cast: bool = True,
    ) -> None:
        """Write `PREFIX-symbol.json`, `PREFIX-EPOCH.params` and, if asked, `PREFIX-EPOCH.states`.

        No file is replaced unless all were written whole.
        """
        params = self._params()
        if is_follower():
            return
        with ExitStack() as stack:
            if save_optimizer_states:
                states = self._require_trainer().updater.get_states()
                write_ahead(stack, model._states_file(prefix, epoch), states)
            model.save_checkpoint(prefix, epoch, self.symbol, *params, remove_amp_cast)
        self.logger.info('Saved checkpoint to "%s"', model._params_file(prefix, epoch))
        if save_optimizer_states:
            self.logger.info('Saved optimizer state to "%s"', model._states_file(prefix, epoch))


def write_ahead(stack: ExitStack, path: FilePath, content: bytes) -> None:
    """Put `content` on the disk now, to replace `path` if `stack` closes without an error."""
    file = stack.enter_context(atomic_write(path))
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
