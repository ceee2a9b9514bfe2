"""`BucketingModule`: a symbol for each bucket, all with the same parameters."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self, TypeAlias

from addback._support.distributed.job import is_follower
from addback.core.cache import Cache
from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.executor.symbol.creation import load as load_symbol
from addback.executor.symbol.symbol import Symbol
from addback.io import DataDesc
from addback.module import checkpoints
from addback.module.inputs import described
from addback.module.module import Module, write_ahead
from addback.module.network import Network
from addback.module.script_attributes import BucketAttributes
from addback.name import NameManager
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array
from addback.ndarray.params.files import load, save

SymbolMaker: TypeAlias = Callable[[Any], tuple[Symbol, Any, Any]]


class BucketingModule(BucketAttributes, Module):
    """Runs each batch on the symbol of its `bucket_key`.

    `sym_gen(key)` returns `(symbol, data_names, label_names)`, and may be asked for a key again.
    The symbol of `default_bucket_key` must have every parameter. The rest is as in `Module`.
    """

    def __init__(
        self,
        sym_gen: SymbolMaker,
        default_bucket_key: Any = None,
        logger: Any = logging,
        context: Any = None,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
        compression_params: Any = None,
    ) -> None:
        if default_bucket_key is None:
            raise MXNetError("BucketingModule needs a default_bucket_key")
        self._sym_gen, self._default_bucket_key = sym_gen, default_bucket_key
        self._keys = {default_bucket_key: None}  # of every bucket so far, in order
        self._networks = Cache()
        others = logger, context, work_load_list, fixed_param_names, state_names, group2ctxs
        super().__init__(*self._generated(default_bucket_key), *others, compression_params)

    @property
    def _current_key(self) -> Any:
        return self._default_bucket_key if self._network is self._default else self._network.key

    def switch_bucket(self, bucket_key: Any, data_shapes: Any, label_shapes: Any = None) -> None:
        """Turn to a bucket, as `forward` does by itself."""
        self._exec_group.turn_to(self._bucket(bucket_key), data_shapes, label_shapes)

    def save_checkpoint(  # type: ignore[override]
        self, prefix: FilePath, epoch: int, remove_amp_cast: bool = False
    ) -> None:
        """Write `PREFIX-EPOCH.params`, and for the integer keys so far, `PREFIX-KEY-symbol.json`
        and their list, `PREFIX.buckets`."""
        params = self._params()
        if is_follower():
            return
        keys = [int(key) for key in self._keys if hasattr(key, "__index__")]
        with ExitStack() as stack:
            for key in keys:
                graph = self._bucket(key).symbol.tojson(remove_amp_cast)
                write_ahead(stack, _symbol_file(prefix, key), graph.encode())
            checkpoints.save_checkpoint(prefix, epoch, None, *params)
        save(_buckets_file(prefix), array(keys, dtype="int32"))

    @classmethod
    def load(  # type: ignore[override]
        cls,
        prefix: FilePath,
        epoch: int,
        sym_gen: SymbolMaker | None = None,
        default_bucket_key: Any = None,
        **kwargs: Any,
    ) -> Self:
        """The module that `save_checkpoint` wrote, yet to be bound."""
        listed = load(_buckets_file(prefix))
        if not isinstance(listed, list) or [keys.ndim for keys in listed] != [1]:
            raise MXNetError(f"{_buckets_file(prefix)}: not a list of bucket keys")
        keys = listed[0].asnumpy().tolist()
        symbols = {key: load_symbol(_symbol_file(prefix, key)) for key in keys}
        params = checkpoints.load_params(prefix, epoch)
        return cls.load_dict(symbols, sym_gen, default_bucket_key, *params, **kwargs)

    @classmethod
    def load_dict(
        cls,
        sym_dict: Mapping[Any, Symbol] | None = None,
        sym_gen: SymbolMaker | None = None,
        default_bucket_key: Any = None,
        arg_params: Mapping[str, NDArray] | None = None,
        aux_params: Mapping[str, NDArray] | None = None,
        **kwargs: Any,
    ) -> Self:
        """A module with copies of these parameters, whose symbols in `sym_dict` replace those
        of `sym_gen`."""
        if sym_gen is None or arg_params is None:
            raise MXNetError("loading a BucketingModule needs sym_gen and the parameters")
        symbols = dict(sym_dict or {})

        def generate(key: Any) -> tuple[Symbol, Any, Any]:
            symbol, data_names, label_names = sym_gen(key)
            return symbols.get(key, symbol), data_names, label_names

        module = cls(generate, default_bucket_key, **kwargs)
        module._keys |= dict.fromkeys(symbols)
        module._preload(
            *({n: x.copy() for n, x in p.items()} for p in (arg_params, aux_params or {}))
        )
        return module

    def _bucket(self, key: Any) -> Network:
        if key is None or key == self._default_bucket_key:
            return self._default
        states = self._default.state_names
        network = self._networks.get(
            key, lambda: Network(*self._generated(key), states, key), Network.nbytes
        )
        self._keys[key] = None
        return network

    def _generated(self, key: Any) -> tuple[Symbol, Any, Any]:
        # Unnamed layers must get the same names, and so the same parameters, in every bucket.
        with NameManager():
            symbol, data_names, label_names = self._sym_gen(key)
        return symbol, data_names, label_names

    def _expected(self, batch: Any) -> tuple[Network, list[DataDesc], list[DataDesc]]:
        network = self._bucket(getattr(batch, "bucket_key", None))
        data = getattr(batch, "provide_data", None) or self._exec_group.data
        labels = getattr(batch, "provide_label", None) or self._exec_group.labels
        return network, *described(network, data, labels)


def _symbol_file(prefix: FilePath, key: int) -> str:
    return checkpoints.symbol_file(f"{os.fsdecode(prefix)}-{key}")


def _buckets_file(prefix: FilePath) -> str:
    return f"{os.fsdecode(prefix)}.buckets"
