"""`Trainer`: applies an optimizer to the parameters of a network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from addback import optimizer as optimizers
from addback._support.distributed.replicas import Replicas
from addback.core.context import Context
from addback.core.errors import BadAssumption, BadValue, MXNetError
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon.parameter import Parameter, ParameterDict
from addback.gluon.plugin_store import PluginStore
from addback.kvstore import KVStore, KVStoreBase, create
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.invoke import call
from addback.optimizer.lockstep import in_lockstep
from addback.optimizer.master_weights import MasterWeights

__all__ = ["Trainer"]


class _StaleGradient(MXNetError, UserWarning):
    """Programs written for MXNet catch this as a `UserWarning`."""


class Trainer:
    """`optimizer` is an `Optimizer`, or a name with `optimizer_params`.

    Gradients are summed over the contexts, and with `kvstore="dist_sync"` over the ranks of an MPI
    job. With `update_on_kvstore`, each weight is updated once and copied to its other contexts.
    Without it, each context has its own optimizer states. Any other `KVStoreBase` is used through
    its `broadcast` and `pushpull`, with the parameters' positions as keys.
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
        uses = Counter(x.name for x in self._params)  # two networks may have the same prefix
        self._labels = [
            x.name if uses[x.name] == 1 else f"{x.name} at {index}"
            for index, x in enumerate(self._params)
        ]
        self._contexts = self._check_contexts()
        self._optimizer = _optimizer(optimizer, optimizer_params or {})
        self._optimizer.param_dict = dict(enumerate(self._params))
        self._scale = self._optimizer.rescale_grad
        self._updaters = [optimizers.get_updater(self._optimizer) for _ in self._contexts]
        self._masters = MasterWeights()
        store = self._store = create(kvstore) if isinstance(kvstore, str) else kvstore
        if not isinstance(store, KVStoreBase | None):
            raise BadValue(f"kvstore is {kvstore!r}, expected a name, a KVStore or None")
        is_own = store is None or type(store) is KVStore
        self._plugin = None if is_own else PluginStore(store, len(self._params))
        job = store._job if type(store) is KVStore else None
        self._replicas = Replicas(job) if job else None
        self._on_kvstore_wanted = update_on_kvstore
        self._update_on_kvstore: bool | None = None
        self._sums: dict[int, NDArray] = {}  # on their way from the exchange to the update
        self._reset_kvstore()
        for parameter in self._params:
            parameter._set_trainer(self)
        if self._replicas:  # already now, so that the first gradients are of the same weights
            ready = {label: x._data for label, x in zip(self._labels, self._params) if x._data}
            self._replicas.share_common({label: arrays[0] for label, arrays in ready.items()})
            for arrays in ready.values():
                _spread(arrays)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's optimizer must read the multipliers of the copied parameters."""
        vars(self).update(state)
        self._optimizer.param_dict = dict(enumerate(self._params))
        for parameter in self._params:
            parameter._trainer = self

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
        self._kvstore: Any = None
        self._kv_initialized = False
        self._params_to_init = list(self._params)

    def _init_kvstore(self) -> None:
        store, wanted = self._store, self._on_kvstore_wanted
        has_sparse = any(x._stype != "default" for x in self._params)
        if self._plugin:
            self._plugin.start(self._optimizer, wanted)
            self._kvstore, self._update_on_kvstore = store, self._plugin.updates
        elif has_sparse and wanted is False:
            raise BadValue(
                "sparse parameters are updated once, so update_on_kvstore cannot be False"
            )
        elif store is not None and (self._replicas or has_sparse or len(self._contexts) > 1):
            is_usual = has_sparse or all(x._grad_stype == "default" for x in self._params)
            self._kvstore = store
            self._update_on_kvstore = is_usual if wanted is None else wanted
            if self._update_on_kvstore:
                store._set_updater(self._updaters[0])
        self._kv_initialized = True

    def _init_params(self) -> None:
        waiting = set(self._params_to_init)
        ready = {i: x._data for i, x in enumerate(self._params) if x in waiting and x._data}
        if self._replicas and ready:
            self._replicas.share({self._labels[i]: arrays[0] for i, arrays in ready.items()})
            for arrays in ready.values():
                _spread(arrays)
        if self._plugin:
            self._plugin.share(ready)
        self._params_to_init = [x for x in self._params_to_init if x._data is None]

    def _prepare(self) -> None:
        count = len(self._contexts)
        if moved := [x for x in self._params if x._data and len(x._data) != count]:
            raise BadAssumption(
                f"{moved[0].name} is now on {moved[0].list_ctx()}, and this Trainer was made for "
                f"{self._contexts}; make a new one after reset_ctx"
            )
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
        with self._rescaled(batch_size):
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
        self._check_fresh(ignore_stale_grad)
        with self._rescaled(batch_size):
            self._update(ignore_stale_grad)

    @contextmanager
    def _rescaled(self, batch_size: float) -> Iterator[None]:
        """Only for the step, or another trainer of this optimizer would divide once more."""
        optimizer, before = self._optimizer, self._optimizer.rescale_grad
        optimizer.rescale_grad = self._scale / batch_size
        try:
            yield
        finally:
            optimizer.rescale_grad = before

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
        """A stale gradient counts as zero. With `update_on_kvstore`, no gradient changes."""
        if self._kvstore is None:
            return
        trained = dict(self._trained())
        with modes(recording=False):
            if self._plugin:
                self._plugin.push_and_pull(trained)
            elif self._update_on_kvstore:
                self._sums = self._summed(trained)
            else:
                for index, total in self._summed(trained).items():
                    for x in trained[index]:
                        if x.grad is not total:
                            total.copyto(x.grad)
                        x._fresh_grad = True

    def _summed(self, trained: Mapping[int, list[NDArray]]) -> dict[int, NDArray]:
        sums = {}
        for index, arrays in trained.items():
            if grads := [x.grad for x in arrays if x._fresh_grad]:
                sums[index] = grads[0] if len(grads) == 1 else call(NDArray, "add_n", *grads)
        if not self._replicas:
            return sums
        labels = self._labels
        weights = {labels[index]: arrays[0] for index, arrays in trained.items()}
        like = {label: weight.grad for label, weight in weights.items()}
        own = {labels[index]: total for index, total in sums.items()}
        totals = self._replicas.summed(weights, like, own, self._updaters[0])
        return {index: totals[labels[index]] for index in trained if labels[index] in totals}

    def _update(self, ignore_stale_grad: bool = False) -> None:
        trained = dict(self._trained())
        sums, self._sums = self._sums, {}

        def update(place: int) -> None:
            fresh = {i: x[place].grad for i, x in trained.items() if x[place]._fresh_grad}
            self._apply(place, fresh, trained)

        with modes(recording=False):
            if self._update_on_kvstore:
                self._apply(0, sums, trained)
                for index in sums:
                    _spread(trained[index])
            elif self._kvstore is not None:
                in_lockstep(self._optimizer, update, len(self._updaters))
            else:  # each context has gradients of its own
                for place in range(len(self._updaters)):
                    update(place)
        for arrays in trained.values():
            for x in arrays:
                x._fresh_grad = False

    def _apply(
        self, place: int, grads: Mapping[int, NDArray], trained: Mapping[int, list[NDArray]]
    ) -> None:
        updater, weights = self._updaters[place], {i: trained[i][place] for i in grads}
        with self._masters.following(updater, weights):
            updater(list(grads), list(grads.values()), list(weights.values()))

    # ---- Files ----

    def save_states(self, fname: FilePath) -> None:
        """Write the optimizer's states, its update counts and its learning rate."""
        if self._plugin_updates():
            self._kvstore.save_optimizer_states(fname, dump_optimizer=True)
        else:
            self._updaters[0]._save(fname, dump_optimizer=True)

    def load_states(self, fname: FilePath) -> None:
        """Restore what `save_states` wrote, in a trainer with the same optimizer."""
        if self._plugin_updates():
            self._kvstore.load_optimizer_states(fname)
            return
        for updater in self._updaters:
            updater._load(fname)
        self._optimizer.rescale_grad = self._scale  # which the steps use, whatever was saved
        self._masters = MasterWeights()

    def _plugin_updates(self) -> bool:
        if self._plugin:
            self._prepare()
        return bool(self._plugin and self._update_on_kvstore)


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
