"""The attributes of nodes that no operator reads: hints for inference and for training."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from addback.core.errors import MXNetError
from addback.core.spec import STYPES
from addback.core.types import DTYPES, DType, Shape, as_dtype
from addback.executor.nodes.node import Node
from addback.ops.attributes import parser_for

# Users write these bare, and graphs hold them between double underscores.
_BARE = ("ctx_group", "lr_mult", "wd_mult", "force_mirroring", "mirror_stage")
_DTYPE_CODES = {str(code): dtype for code, dtype in enumerate(DTYPES)}
_parse_shape = lru_cache(1024)(parser_for(tuple[int | None, ...] | None))  # weights share a few


def stored_name(name: str) -> str:
    return f"__{name}__" if name in _BARE else name


def as_stored(attrs: Mapping[str, str]) -> dict[str, str]:
    return {stored_name(name): text for name, text in attrs.items()}


def as_listed(attrs: Mapping[str, str]) -> dict[str, str]:
    """Attributes as users see them, with `lr_mult` beside `__lr_mult__`."""
    return {**attrs, **{name: attrs[f"__{name}__"] for name in _BARE if f"__{name}__" in attrs}}


def pass_to_inputs(node: Node) -> None:
    """Turn an operator's `weight_lr_mult` into the `__lr_mult__` of its variable `weight`."""
    for key in [key for key in node.attrs if key.endswith(_BARE)]:
        for name, (source, _) in zip(node.op.input_names() if node.op else (), node.inputs):
            if source.op is None and (bare := key.removeprefix(f"{name}_")) in _BARE:
                source.attrs[stored_name(bare)] = node.attrs.pop(key)
                break


def declared_shape(variable: Node) -> Shape | None:
    """A variable's `__shape__`, in which a size of None reads as -1."""
    text = variable.attrs.get("__shape__")
    try:
        sizes = _parse_shape(text)
    except (ValueError, OverflowError):
        raise MXNetError(f"__shape__ is {text!r}, expected a tuple of int") from None
    return None if sizes is None else tuple(-1 if size is None else size for size in sizes)


def declared_dtype(variable: Node) -> DType | None:
    """A variable's `__dtype__`: one of MXNet's type codes, or a name."""
    text = variable.attrs.get("__dtype__", "-1")
    if text == "-1":
        return None
    if text in _DTYPE_CODES:
        return _DTYPE_CODES[text]
    if not text.isidentifier():
        raise MXNetError(f"__dtype__ is {text!r}, which is no supported type code")
    return as_dtype(text)


def declared_stype(variable: Node) -> str:
    """A variable's `__storage_type__`, which is one of MXNet's codes."""
    text = variable.attrs.get("__storage_type__", "0")
    if text not in ("-1", "0", "1", "2"):
        raise MXNetError(f"__storage_type__ is {text!r}, which is no storage type's code")
    return STYPES[max(int(text), 0)]
