"""The optimizer's side of Module and BucketingModule."""

from __future__ import annotations

from typing import Any

from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.core.requests import OpReq
from addback.core.threads import get_num_threads
from addback.executor.nodes.propagation import listing
from addback.kvstore import KVStore
from addback.module.bound_module import BoundModule
from addback.module.interface import DEFAULT_OPTIMIZER_PARAMS
from addback.module.network import Network
from addback.module.replicas import Replicas
from addback.module.trainer import Trainer


class TrainableModule(BoundModule):
    def __init__(
        self,
        network: Network,
        logger: Any,
        context: Any,
        fixed_param_names: Any,
        group2ctxs: Any,
        compression_params: Any,
    ) -> None:
        if compression_params:
            raise MXNetError("compression_params is not supported")
        super().__init__(network, logger, context, fixed_param_names, group2ctxs)
        self._trainer: Trainer | None = None
        self._states_file: FilePath | None = None  # waits for `init_optimizer`
        self._differentiated: set[str] = set()  # parameters, since the latest update

    @property
    def _optimizer(self) -> Any:
        """MXNet scripts set the learning rate through this."""
        return self._trainer and self._trainer.optimizer

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        parameters = self._require_params()
        if self.optimizer_initialized and not force_init:
            self.logger.warning("optimizer already initialized, ignoring...")
            return
        threads = get_num_threads()
        job = (kvstore if isinstance(kvstore, KVStore) else KVStore(kvstore or "local"))._job
        if get_num_threads() != threads:  # the ranks of this machine have shared out its cores
            self._exec_group.use_threads(get_num_threads())
        replicas = Replicas(job, parameters) if job else None
        trainer = Trainer(self._default, self._data, replicas, optimizer, optimizer_params)
        if self._states_file is not None:
            trainer.updater._load(self._states_file)
        if replicas:
            replicas.share_optimizer_states(trainer.updater)
        self._trainer, self._states_file, self.optimizer_initialized = trainer, None, True

    def borrow_optimizer(self, shared_module: Any) -> None:
        if not isinstance(shared_module, TrainableModule):
            raise MXNetError(f"cannot borrow an optimizer from a {type(shared_module).__name__}")
        trainer = shared_module._require_trainer()
        if strays := [name for name in self._default.param_names if name not in trainer.indices]:
            raise MXNetError(f"the borrowed optimizer does not know {listing(strays)}")
        self._trainer, self.optimizer_initialized = trainer, True

    def backward(self, out_grads: Any = None) -> None:
        super().backward(out_grads)
        self._differentiated.update(self._network.param_names)

    def update(self) -> None:
        trainer, group = self._require_trainer(), self._exec_group
        if not self.for_training:
            raise MXNetError("update needs a module that is bound with for_training=True")
        # A parameter that this bucket lacks has a stale gradient, unless it was added to.
        added = {name for name in self._differentiated if group.requests.get(name) is OpReq.kAddTo}
        due = (added | {*self._network.param_names}) & group.requests.keys()
        trainer.step(group.parameters, [n for n in self._default.param_names if n in due])
        self._differentiated.clear()

    def _finish_epoch(self) -> None:
        self._require_trainer().finish_epoch(self._exec_group.parameters)

    def save_optimizer_states(self, fname: FilePath) -> None:
        """Save the states and update counts, in a format that MXNet does not read."""
        self._require_trainer().updater._save(fname)

    def load_optimizer_states(self, fname: FilePath) -> None:
        self._require_trainer().updater._load(fname)

    def _require_trainer(self) -> Trainer:
        if self._trainer is None:
            raise MXNetError("the module has no optimizer; call init_optimizer first")
        return self._trainer
