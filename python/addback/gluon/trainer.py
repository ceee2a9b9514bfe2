"""`Trainer`: applies an optimizer to the parameters of a network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback import optimizer as optimizers
from addback._support.distributed.replicas import Replicas
from addback.core.context import Context
from addback.core.errors import BadAssumption, BadValue, MXNetError
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon.parameter import Parameter, ParameterDict
from addback.kvstore import KVStore
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.invoke import call

__all__ = ["Trainer"]


class _StaleGradient(MXNetError, UserWarning):
    """Programs written for MXNet catch this as a `UserWarning`."""


class Trainer:
    """`optimizer` is an `Optimizer`, or a name with `optimizer_params`.

    Gradients are summed over the contexts, and with `kvstore="dist_sync"` over the ranks of an MPI
    job. With `update_on_kvstore`, each weight is updated once and copied to its other contexts.
    Without it, each context has its own optimizer states.
    """

    def __init__(
        self,
        params: ParameterDict | Mapping[str, Parameter] | Sequence[Parameter],
        optimizer: Any,
        optimizer_params: Mapping[str, Any] | None = None,
        kvstore: Any = "device",
        compression_params: Any = None,
        update_on_kvstore: bool | None = None,
    ) -> None:
        if isinstance(params, ParameterDict | Mapping):
            params = [params[name] for name in sorted(params)]  # the same order on every rank
        if not isinstance(params, list | tuple) or not all(
            isinstance(x, Parameter) for x in params
        ):
            raise BadValue(
                "params must be a list or a dict of Parameters, as from collect_params()"
            )
        if compression_params:
            raise MXNetError("gradient compression is not supported")
        self._params: list[Parameter] = list(dict.fromkeys(params))
        self._param2idx = {x.name: index for index, x in enumerate(self._params)}
        self._contexts = self._check_contexts()
        self._optimizer = _optimizer(optimizer, optimizer_params or {})
        self._optimizer.param_dict = dict(enumerate(self._params))
        self._scale = self._optimizer.rescale_grad
        self._updaters = [optimizers.get_updater(self._optimizer) for _ in self._contexts]
        self._store = KVStore(kvstore) if isinstance(kvstore, str) else kvstore
        if not isinstance(self._store, KVStore | None):
            raise BadValue(f"kvstore is {kvstore!r}, expected a name, a KVStore or None")
        self._on_kvstore_wanted = update_on_kvstore
        self._update_on_kvstore: bool | None = None
        self._replicas: Replicas | None = None
        self._reset_kvstore()
        for parameter in self._params:
            parameter._set_trainer(self)

    def _check_contexts(self) -> list[Context]:
        contexts = self._params[0].list_ctx() if self._params else [Context("cpu")]
        if stray := next((x for x in self._params if x.list_ctx() != contexts), None):
            raise BadAssumption(f"{stray.name} is on {stray.list_ctx()}, the others on {contexts}")
        return contexts

    @property
    def optimizer(self) -> optimizers.Optimizer:
        return self._optimizer

    @property
    def learning_rate(self) -> float:
        return self._optimizer.learning_rate

    def set_learning_rate(self, lr: float) -> None:
        self._optimizer.set_learning_rate(lr)

    # ---- The store ----

    def _reset_kvstore(self) -> None:
        """The parameters have new values, which ranks must share before the next step."""
        self._kvstore: KVStore | None = None
        self._kv_initialized = False
        self._params_to_init = list(self._params)

    def _init_kvstore(self) -> None:
        store, wanted = self._store, self._on_kvstore_wanted
        has_sparse = any(x._stype != "default" for x in self._params)
        if store is not None and (store._job or has_sparse or len(self._contexts) > 1):
            is_usual = has_sparse or all(x._grad_stype == "default" for x in self._params)
            self._kvstore = store
            self._update_on_kvstore = is_usual if wanted is None else wanted
            store._set_updater(self._updaters[0])
            if store._job and self._replicas is None:
                self._replicas = Replicas(store._job)
        self._kv_initialized = True

    def _init_params(self) -> None:
        ready = {x.name: x._data for x in self._params_to_init if x._data is not None}
        if self._replicas and ready:
            self._replicas.share({name: arrays[0] for name, arrays in ready.items()})
            for arrays in ready.values():
                _spread(arrays)
        self._params_to_init = [x for x in self._params_to_init if x.name not in ready]

    def _prepare(self) -> None:
        if not self._kv_initialized:
            self._init_kvstore()
        if self._params_to_init:
            self._init_params()

    # ---- Steps ----

    def step(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Sum the gradients, divide them by `batch_size`, and update the parameters.

        A gradient that no backward has written since the last step is refused, or with
        `ignore_stale_grad` its parameter is left alone.
        """
        self._optimizer.rescale_grad = self._scale / batch_size
        self._prepare()
        self._check_fresh(ignore_stale_grad)
        self._allreduce_grads()
        self._update(ignore_stale_grad)

    def allreduce_grads(self) -> None:
        """The first half of `step`, after which the gradients can be clipped before `update`."""
        self._prepare()
        self._check_in_halves()
        self._allreduce_grads()

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """The second half of `step`."""
        self._prepare()
        self._check_in_halves()
        self._optimizer.rescale_grad = self._scale / batch_size
        self._check_fresh(ignore_stale_grad)
        self._update(ignore_stale_grad)

    def _check_in_halves(self) -> None:
        if self._update_on_kvstore:
            raise BadAssumption("allreduce_grads and update need update_on_kvstore=False")

    def _trained(self) -> list[tuple[int, list[NDArray]]]:
        return [
            (i, x._data) for i, x in enumerate(self._params) if x._grad_req != "null" and x._data
        ]

    def _check_fresh(self, ignore_stale_grad: bool) -> None:
        for parameter in () if ignore_stale_grad else self._params:
            for x in parameter._arrays() if parameter._grad_req != "null" else ():
                if not x._fresh_grad:
                    raise _StaleGradient(
                        f"no backward has written the gradient of {parameter.name!r} on "
                        f"{x.context} since the last step; if it is unused on purpose, pass "
                        "ignore_stale_grad=True"
                    )

    def _allreduce_grads(self) -> None:
        """A stale gradient counts as zero, and then has the sum like the others."""
        if self._kvstore is None:
            return
        trained = {self._params[index].name: arrays for index, arrays in self._trained()}
        with modes(recording=False):
            fresh = {n: [x.grad for x in arrays if x._fresh_grad] for n, arrays in trained.items()}
            sums = {
                name: grads[0] if len(grads) == 1 else call(NDArray, "add_n", *grads)
                for name, grads in fresh.items()
                if grads
            }
            if self._replicas:
                weights = {name: arrays[0] for name, arrays in trained.items()}
                like = {name: weight.grad for name, weight in weights.items()}
                sums = self._replicas.summed(weights, like, sums, self._updaters[0])
            for name, total in sums.items():
                for x in trained[name]:
                    if x.grad is not total:
                        total.copyto(x.grad)
                    x._fresh_grad = True

    def _update(self, ignore_stale_grad: bool = False) -> None:
        trained = self._trained()
        with modes(recording=False):
            for place, updater in enumerate(
                self._updaters[: 1 if self._update_on_kvstore else None]
            ):
                fresh = [(index, x[place]) for index, x in trained if x[place]._fresh_grad]
                weights = [weight for _, weight in fresh]
                updater([index for index, _ in fresh], [x.grad for x in weights], weights)
            for _, arrays in trained:
                if self._update_on_kvstore and arrays[0]._fresh_grad:
                    _spread(arrays)
                for x in arrays:
                    x._fresh_grad = False

    # ---- Files ----

    def save_states(self, fname: FilePath) -> None:
        """Write the optimizer's states, its update counts and its learning rate."""
        self._updaters[0]._save(fname, dump_optimizer=True)

    def load_states(self, fname: FilePath) -> None:
        """Restore what `save_states` wrote, in a trainer with the same optimizer."""
        for updater in self._updaters:
            updater._load(fname)


def _optimizer(optimizer: Any, settings: Mapping[str, Any]) -> optimizers.Optimizer:
    if not isinstance(optimizer, optimizers.Optimizer):
        return optimizers.create(optimizer, **settings)
    if settings:
        raise BadAssumption("optimizer_params go with an optimizer's name, not with an Optimizer")
    return optimizer


def _spread(arrays: Sequence[NDArray]) -> None:
    with modes(recording=False):
        for other in arrays[1:]:
            arrays[0].copyto(other)


explain_missing(globals())
