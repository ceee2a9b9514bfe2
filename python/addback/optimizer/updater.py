"""`Updater`: an optimizer together with the state of every weight."""

from __future__ import annotations

from typing import Any

from addback._formats.optimizer_states import dumps, loads
from addback._support.distributed.job import is_follower
from addback.core.context import Context
from addback.core.errors import BadType, BadValue
from addback.core.files import FilePath, atomic_write, reading
from addback.ndarray.array import NDArray
from addback.optimizer import saved_settings
from addback.optimizer.base import Optimizer, ParameterId

_SETTINGS = "the settings"  # no attribute has this name


class Updater:
    """`updater(index, grad, weight)` updates a weight, and makes its state on first use."""

    def __init__(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise BadType(f"expected an Optimizer, got {optimizer!r}; see mx.optimizer.create")
        self.optimizer = optimizer
        self.states: dict[ParameterId, Any] = {}
        self.states_synced: dict[ParameterId, bool] = {}  # False until a state meets its weight
        self.aggregate_updates = optimizer.aggregate_num > 0

    def __call__(self, index: Any, grad: Any, weight: Any) -> None:
        """Update one weight, or several if all three arguments are lists."""
        if not isinstance(index, list | tuple):
            index, grad, weight = [index], [grad], [weight]
        if not len(index) == len(grad) == len(weight):
            raise BadValue(f"got {len(index)} indices, {len(grad)} grads and {len(weight)} weights")
        optimizer, states = self.optimizer, self.states
        grad, weight = list(map(_classic, grad)), list(map(_classic, weight))
        if weight and isinstance(weight[0], NDArray):
            optimizer._set_current_context(weight[0].context._number)
        by_dtype: dict[Any, list[tuple[Any, ...]]] = {}
        for i, g, w in zip(index, grad, weight):
            if i not in states:
                states[i] = optimizer.create_state_multi_precision(i, w)
            elif not self.states_synced.get(i, True):
                states[i] = self.sync_state_context(states[i], w.context)
                if _has_sparse([w, states[i]]):  # it may have been saved beside another type
                    model = optimizer.create_state_multi_precision(i, w)
                    states[i] = _stored_like(model, states[i])
            self.states_synced[i] = True
            if self.aggregate_updates:
                by_dtype.setdefault(w.dtype, []).append((i, w, g, states[i]))
            else:
                optimizer.update_multi_precision(i, w, g, states[i])
        for rows in by_dtype.values():
            size = max(optimizer.aggregate_num, 1)
            for start in range(0, len(rows), size):
                optimizer.update_multi_precision(*map(list, zip(*rows[start : start + size])))

    def sync_state_context(self, state: Any, context: Context) -> Any:
        """`state`, with its arrays in `context`."""
        if type(state) in (tuple, list):
            return type(state)(self.sync_state_context(part, context) for part in state)
        return state.as_in_context(context) if isinstance(state, NDArray) else state

    def get_states(self, dump_optimizer: bool = False) -> bytes:
        """The states and the update counts, as the bytes of an `.npz` file.

        `dump_optimizer` adds the settings of the optimizer and its scheduler, but no code.
        """
        optimizer = self.optimizer
        states = {index: optimizer._ordered(state) for index, state in self.states.items()}
        progress = [{name: getattr(optimizer, name)} for name in optimizer._progress]
        if dump_optimizer:
            progress.append({_SETTINGS: saved_settings.describe(optimizer)})
        return dumps((states, optimizer._counts(), optimizer.num_update, *progress))

    def set_states(self, states: bytes) -> None:
        """Restore what `get_states` gave. A failure changes nothing."""
        match loads(states):
            case (dict(saved), dict(counts), int(latest), *progress) if all(
                isinstance(count, int) and count >= 0 for count in (latest, *counts.values())
            ) and all(isinstance(entry, dict) for entry in progress):
                for entry in progress:
                    if _SETTINGS in entry:
                        saved_settings.restore(self.optimizer, entry[_SETTINGS])
                self.states = {i: self.optimizer._ordered(state) for i, state in saved.items()}
                self.states_synced = dict.fromkeys(saved, False)
                self.optimizer._restore_counts(counts, latest)
                for entry in progress:
                    for name in entry.keys() & self.optimizer._progress:
                        setattr(self.optimizer, name, entry[name])
            case _:
                raise BadValue("the optimizer states are damaged: they lack the update counts")

    def _save(self, path: FilePath, dump_optimizer: bool = False) -> None:
        states = self.get_states(dump_optimizer)
        if not is_follower():
            with atomic_write(path) as file:
                file.write(states)

    def _load(self, path: FilePath) -> None:
        with reading(path) as file:
            self.set_states(file.read())


def _classic(x: Any) -> Any:
    """Optimizers are written for `mx.nd`, also those that train `mx.np` arrays."""
    return x.as_nd_ndarray() if isinstance(x, NDArray) else x


def _has_sparse(state: Any) -> bool:
    if isinstance(state, tuple | list):
        return any(map(_has_sparse, state))
    return isinstance(state, NDArray) and state._spec.is_sparse


def _stored_like(model: Any, state: Any) -> Any:
    """`state` in the storage types of `model`, without which an update would not be lazy."""
    if isinstance(state, NDArray) and isinstance(model, NDArray) and state.stype != model.stype:
        return state.tostype(model.stype)
    if type(state) in (tuple, list) and type(model) is type(state) and len(model) == len(state):
        return type(state)(map(_stored_like, model, state))
    return state


def get_updater(optimizer: Optimizer) -> Updater:
    """An `Updater` for this optimizer, with no states yet."""
    return Updater(optimizer)
