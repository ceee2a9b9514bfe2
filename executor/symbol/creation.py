"""Symbols that start a graph: variables, groups, constants, and graphs from files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from addback.core.errors import BadType, BadValue, blame
from addback.core.files import FilePath, reading
from addback.core.spec import STYPES, check_stype
from addback.core.types import DTYPES, as_dtype
from addback.executor.nodes.composition import variable_node
from addback.executor.nodes.graph_json import read_graph
from addback.executor.nodes.node import Entry
from addback.executor.symbol.scopes import scoped_attributes
from addback.executor.symbol.symbol import Symbol, apply
from addback.ops.attributes import to_text


def var(
    name: str,
    attr: Mapping[str, str] | None = None,
    shape: Sequence[int] | None = None,
    lr_mult: float | None = None,
    wd_mult: float | None = None,
    dtype: Any = None,
    init: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> Symbol:
    """An input of a graph. Variables of one name are one argument.

    `shape` (0 for an unknown size), `dtype` and `stype` feed inference; `lr_mult`, `wd_mult` and
    `init` feed training. Further keywords are attributes, and must be spelled `__like_this__`.
    """
    if not isinstance(name, str):
        raise BadType(f"a variable's name is {name!r}, expected a string")
    for key in kwargs:
        if not (key.startswith("__") and key.endswith("__")):
            raise BadValue(f"variable {name!r}: spell the attribute {key!r} as '__{key}__'")
    with blame(f"variable {name!r}"):
        hints = {
            "__shape__": shape,
            "__lr_mult__": lr_mult,
            "__wd_mult__": wd_mult,
            "__dtype__": None if dtype is None else DTYPES.index(as_dtype(dtype)),
            "__init__": init if init is None or isinstance(init, str) else init.dumps(),
            "__storage_type__": None if stype is None else STYPES.index(check_stype(stype)),
            **kwargs,
        }
        texts = {key: to_text(value) for key, value in hints.items() if value is not None}
        return Symbol([Entry(variable_node(name, scoped_attributes(attr) | texts))])


def Group(symbols: Iterable[Symbol]) -> Symbol:
    """One symbol with the outputs of all of these, in order."""
    members = list(symbols)
    if not members or not all(isinstance(member, Symbol) for member in members):
        raise BadType("Group takes a list of one or more symbols")
    return type(members[0])(head for member in members for head in member._heads)


def load(fname: FilePath) -> Symbol:
    """The graph in a `-symbol.json` file, from any version of MXNet."""
    with reading(fname) as file:
        return Symbol(read_graph(file.read()))


def load_json(json_str: str) -> Symbol:
    """The graph in JSON text, such as `Symbol.tojson()` returns."""
    if not isinstance(json_str, str):
        raise BadType(f"json_str is a {type(json_str).__name__}, expected a string")
    return Symbol(read_graph(json_str.encode(errors="surrogatepass")))


def zeros(shape: int | Sequence[int], dtype: Any = None, **kwargs: Any) -> Symbol:
    """Zeros. A size of 0 is inferred from how the symbol is used."""
    return apply("_zeros", (), {"shape": shape, "dtype": as_dtype(dtype), **kwargs})


def ones(shape: int | Sequence[int], dtype: Any = None, **kwargs: Any) -> Symbol:
    """Ones. A size of 0 is inferred from how the symbol is used."""
    return apply("_ones", (), {"shape": shape, "dtype": as_dtype(dtype), **kwargs})


def full(shape: int | Sequence[int], val: float, dtype: Any = None, **kwargs: Any) -> Symbol:
    """`val` in every element. A size of 0 is inferred from how the symbol is used."""
    return apply("_full", (), {"shape": shape, "value": val, "dtype": as_dtype(dtype), **kwargs})


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool = False,
    name: str | None = None,
    dtype: Any = None,
) -> Symbol:
    """The numbers from `start` up to but excluding `stop`, or from 0 to `start` without one."""
    attributes = {"start": start, "stop": stop, "step": step, "repeat": repeat}
    options = {"infer_range": infer_range, "name": name, "dtype": as_dtype(dtype)}
    return apply("_arange", (), attributes | options)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    name: str | None = None,
    dtype: Any = None,
) -> Symbol:
    """`num` evenly spaced numbers from `start` to `stop`, which `endpoint` includes."""
    attributes = {"start": start, "stop": stop, "num": num, "endpoint": endpoint}
    return apply("_linspace", (), {**attributes, "name": name, "dtype": as_dtype(dtype)})


def eye(N: int, M: int = 0, k: int = 0, dtype: Any = None, **kwargs: Any) -> Symbol:
    """An N by M matrix (N by N if M is 0) with ones on diagonal `k`."""
    return apply("_eye", (), {"N": N, "M": M, "k": k, "dtype": as_dtype(dtype), **kwargs})
