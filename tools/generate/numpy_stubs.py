"""Type stubs for `mx.np` and `mx.npx`, which are filled at run time.

A function that is written by hand is imported, so editors show its source. Any other gets a line.
"""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

import addback as mx
from addback.numpy import constants
from tools.generate.stubs import HEADER


def numpy_stubs() -> dict[str, str]:
    """The text of each stub, by its path in the repository."""
    return {
        "python/addback/numpy/_functions.pyi": _stub(mx.np),
        "python/addback/numpy_extension/_functions.pyi": _stub(mx.npx),
    }


def _stub(package: ModuleType) -> str:
    imports, definitions = defaultdict(list), []
    written = set(inspect.getsource(package).replace(",", " ").split())  # it imports these itself
    for name in sorted(set(package.__all__)):
        value = getattr(package, name)
        if home := _home(name, value):
            if name not in written:
                imports[home].append(f"{name} as {name}")
        elif not inspect.ismodule(value):
            definitions.append(_definition(name, value))
    for name, module in sorted(vars(package).items()):
        if inspect.ismodule(module) and module.__spec__ is None and not name.startswith("_"):
            methods = [_definition(x, getattr(module, x), "self") for x in sorted(module.__all__)]
            definitions += [f"class _{name}_module:", *(f"    {x}" for x in methods)]
            definitions.append(f"{name}: _{name}_module")
    lines = [f"from {home} import {', '.join(names)}" for home, names in sorted(imports.items())]
    return "\n".join([HEADER, *lines, "", *definitions, ""])


def _home(name: str, value: Any) -> str | None:
    """The module whose source defines it under this name."""
    if name in constants.__all__:
        return constants.__name__
    if inspect.isfunction(value) and value.__code__.co_qualname != name:
        return None
    home = getattr(value, "__module__", None)
    return home if getattr(sys.modules.get(home or ""), name, None) is value else None


def _definition(name: str, function: Callable[..., Any], *first: str) -> str:
    signature = inspect.signature(function)
    parameters = [
        x.replace(
            annotation=_Text("_t.Any"), default=x.empty if x.default is x.empty else _Text("...")
        )
        for x in signature.parameters.values()
    ]
    text = str(inspect.Signature(parameters))[1:-1]
    return f"def {name}({', '.join(filter(None, [*first, text]))}) -> _t.Any: ..."


class _Text(str):
    """In a signature, it prints without quotes."""

    __repr__ = str.__str__
