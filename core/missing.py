"""What addback says when a script asks for a part of MXNet that it does not have."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

ADVICE = "docs/compatibility.md lists the parts of MXNet that addback lacks"

# The files of MXNet's packages that scripts import from. Each is the package itself, unless
# addback has a module of that name.
_FILES = {
    "addback.contrib.amp": ("amp", "loss_scaler"),
    "addback.gluon.contrib.cnn": ("conv_layers",),
    "addback.gluon.contrib.nn": ("basic_layers",),
    "addback.image": ("detection", "image"),
    "addback.io": ("io",),
    "addback.kvstore": ("base", "kvstore"),
    "addback.module": ("python_module", "sequential_module"),
    "addback.ndarray": ("ndarray", "utils"),
    "addback.numpy": ("arrayprint", "function_base", "io", "multiarray", "stride_tricks", "utils"),
    "addback.numpy_extension": ("utils",),
    "addback.optimizer": ("contrib", "optimizer"),
    "addback.rnn": ("io", "rnn", "rnn_cell"),
    "addback.symbol": ("symbol",),
    "addback.symbol.numpy": ("_symbol",),
}


def _message(name: str) -> str:
    return f"{name} is missing from addback; {ADVICE}"


def missing_attribute(owner: str, name: str) -> AttributeError:
    """The error for a name that a module or class lacks. Its type keeps `hasattr` false."""
    return AttributeError(_message(f"{owner}.{name}"))


def explain_missing(scope: dict[str, Any]) -> None:
    """Make the module with these globals explain each name that it lacks, however asked for.

    It also gets the paths that its names have in MXNet, such as `mx.nd.ndarray.NDArray`.
    """
    package = scope["__name__"]
    for file in _FILES.get(package, ()):
        scope[file] = sys.modules.setdefault(f"{package}.{file}", sys.modules[package])

    def refuse(name: str) -> NoReturn:
        raise missing_attribute(package, name)

    scope.setdefault("__getattr__", refuse)
    # `from module import name` discards an AttributeError, but of a package it asks the finder too.
    scope.setdefault("__path__", [])


class _LastFinder:
    """Asked after every other finder has failed."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name.startswith("addback."):
            # Without `name=`, since `from package import name` would discard this error too.
            raise ModuleNotFoundError(_message(name))


sys.meta_path.append(_LastFinder)
