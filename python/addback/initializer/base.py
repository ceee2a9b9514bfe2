"""`Initializer`: which rule fills a parameter, given its name and attributes."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from addback._support.class_registry import ClassRegistry
from addback.core.errors import BadType, BadValue, blame
from addback.ndarray import NDArray, random

_RULES_BY_SUFFIX = {
    "weight": "_init_weight",
    "bias": "_init_bias",
    "gamma": "_init_gamma",
    "beta": "_init_beta",
    "min": "_init_zero",
    "max": "_init_one",
    "weight_quantize": "_init_quantized_weight",
    "bias_quantize": "_init_quantized_bias",
}
# As in MXNet, these apply to plain strings and not to an InitDesc.
_RULES_BY_PREFIX = {
    "upsampling": "_init_bilinear",
    "stn_loc_weight": "_init_zero",
    "stn_loc_bias": "_init_loc_bias",
}


class InitDesc(str):
    """A parameter's name, with its variable's attributes and the network's initializer."""

    attrs: Mapping[str, str]
    global_init: Any

    def __new__(
        cls, name: str, attrs: Mapping[str, str] | None = None, global_init: Any = None
    ) -> Self:
        desc = super().__new__(cls, name)
        desc.attrs, desc.global_init = attrs or {}, global_init
        return desc


class Initializer:
    """The base of initializers. A subclass defines `_init_weight(name, arr)`.

    `initializer(name, arr)` fills `arr`. A variable's own `__init__` attribute comes first. Else
    the end of the name decides: "weight" and an RNN's "parameters" get `_init_weight`; "bias",
    "beta", "min" and "moving_mean" get 0; "gamma", "max" and "moving_var" get 1.
    The keywords given to this constructor are those that `dumps` records.
    """

    # Defaults for subclasses that do not call this constructor.
    _kwargs: Mapping[str, Any] = {}
    _verbose = False
    _print_func: Callable[[NDArray], Any] | None = None

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def __eq__(self, other: object) -> bool:
        """Whether both are of one class, with the same settings."""
        if not isinstance(other, Initializer) or type(other) is not type(self):
            return NotImplemented
        mine, theirs = ({**x._kwargs, **vars(x), "_kwargs": None} for x in (self, other))
        return mine.keys() == theirs.keys() and all(
            value is theirs[key] or np.array_equal(value, theirs[key])
            for key, value in mine.items()
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def set_verbosity(
        self, verbose: bool = False, print_func: Callable[[NDArray], Any] | None = None
    ) -> Self:
        """Log `print_func(arr)` for each array filled: by default its root mean square."""
        self._verbose, self._print_func = verbose, print_func
        return self

    def dumps(self) -> str:
        """JSON text from which `create` builds an equal initializer."""
        described = [type(self).__name__.lower(), self._kwargs]
        return json.dumps(described, default=lambda values: np.asarray(values, float).tolist())

    def __call__(self, desc: str, arr: NDArray) -> None:
        if not isinstance(desc, str):
            raise BadType(f"a parameter's name is a string or an InitDesc, got {desc!r}")
        if isinstance(desc, InitDesc) and desc.global_init is None:
            desc.global_init = self
        with blame(f"initializing {str(desc)!r}"):
            self._rule_for(desc)(desc, arr)
        if self._verbose:
            summary = (self._print_func or _root_mean_square)(arr)
            logging.info("Initialized %s: %s", desc, summary)

    def _rule_for(self, name: str) -> Callable[[str, NDArray], None]:
        rules = [rule for suffix, rule in _RULES_BY_SUFFIX.items() if name.endswith(suffix)]
        if not isinstance(name, InitDesc):
            rules[:0] = [rule for start, rule in _RULES_BY_PREFIX.items() if name.startswith(start)]
        elif own := name.attrs.get("__init__"):
            return create(own)._init_weight
        return getattr(self, rules[0]) if rules else self._init_default

    # Users' subclasses override the rules by these names.

    def _init_weight(self, name: str, arr: NDArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _init_weight")

    def _init_zero(self, name: str, arr: NDArray) -> None:
        arr[:] = 0

    def _init_one(self, name: str, arr: NDArray) -> None:
        arr[:] = 1

    _init_bias = _init_beta = _init_quantized_bias = _init_zero
    _init_gamma = _init_one

    def _init_quantized_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = random.randint(-127, 128, arr.shape)

    def _init_bilinear(self, name: str, arr: NDArray) -> None:
        if arr.ndim != 4:
            raise BadValue(f"a bilinear kernel has 4 axes, got shape {arr.shape}")
        radius = (arr.shape[3] + 1) // 2
        center = radius - (1 + radius % 2) / 2
        rows, columns = (1 - abs(np.arange(size) - center) / radius for size in arr.shape[2:])
        arr[:] = np.outer(rows, columns)

    def _init_loc_bias(self, name: str, arr: NDArray) -> None:
        arr[:] = np.eye(2, 3).ravel()  # the affine map that moves nothing

    def _init_default(self, name: str, arr: NDArray) -> None:
        if name.endswith(("moving_mean", "moving_avg", "moving_inv_var", "running_mean")):
            self._init_zero(name, arr)
        elif name.endswith(("moving_var", "running_var")):
            self._init_one(name, arr)
        elif name.endswith("parameters"):
            self._init_weight(name, arr)
        else:
            raise BadValue(
                "no rule fits this name; end it in weight, bias, gamma or beta, or give the "
                "variable its own rule with mx.sym.var(name, init=...)"
            )


def _root_mean_square(arr: NDArray) -> float:
    return float(np.sqrt(np.mean(np.asarray(arr, float) ** 2)))


_REGISTRY = ClassRegistry(Initializer, "initializer")
register, alias, create = _REGISTRY.register, _REGISTRY.alias, _REGISTRY.create
