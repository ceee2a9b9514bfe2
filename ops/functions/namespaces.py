"""The modules of a front end, such as `mx.nd.contrib`, and the operator functions in them.

These modules have no source files. Type checkers read the stubs that `make generate` writes.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any, TypeAlias

from addback.core.missing import missing_attribute
from addback.ops.functions.documenting import document
from addback.ops.functions.front_end import FrontEnd
from addback.ops.functions.samplers import SAMPLERS_DOC, samplers
from addback.ops.registry import REGISTRY, load_catalog

# Each namespace, and what the names of its operators start with.
NAMESPACES = {
    "contrib": "_contrib_",
    "image": "_image_",
    "linalg": "_linalg_",
    "random": "_random_",
    "op": "",
    "_internal": "",
}
# GluonCV looks for these in the module's `__dict__`. Without them its detectors have other graphs
# and other parameters.
_MADE_AT_ONCE = {"contrib": ("box_decode", "box_encode")}

_NUMPY_MODE = {"np": "numpy", "npx": "numpy_extension"}
_NUMPY_MODE |= {name: name for name in _NUMPY_MODE.values()}

Hooks: TypeAlias = tuple[Callable[[str], Any], Callable[[], list[str]]]  # __getattr__, __dir__


def operator_names(prefix: str = "") -> list[str]:
    """The public names in one namespace: "" for `mx.nd`, "_contrib_" for `mx.nd.contrib`."""
    load_catalog()
    names = (name.removeprefix(prefix) for name in REGISTRY if name.startswith(prefix))
    return sorted(name for name in names if not name.startswith("_"))


def _is_operator(name: str) -> bool:
    if name not in REGISTRY:
        load_catalog()
    return name in REGISTRY


def install(scope: dict[str, Any], front: FrontEnd, **elsewhere: str) -> Hooks:
    """Add every namespace to the package with these globals, and return the package's hooks.

    `elsewhere` gives the module of each further name, which is imported on first use.
    """
    for name in NAMESPACES:
        module = _namespace(scope["__name__"], name, front)
        sys.modules[module.__name__] = module
        if not name.startswith("_") and name not in scope["__all__"]:
            scope["__all__"].append(name)
    get, names = _hooks(scope, "", front)

    def get_any(name: str) -> Any:
        if name in NAMESPACES:
            namespace = sys.modules[f"{scope['__name__']}.{name}"]
            for function in _MADE_AT_ONCE.get(name, ()):  # only now, as it loads the catalog
                getattr(namespace, function)
            return scope.setdefault(name, namespace)
        if name in elsewhere:
            return scope.setdefault(name, getattr(import_module(elsewhere[name]), name))
        module = _NUMPY_MODE.get(name)
        return scope.setdefault(name, import_module(front.numpy + module)) if module else get(name)

    return get_any, lambda: sorted({*names(), *NAMESPACES, *elsewhere})


def sparse_hooks(scope: dict[str, Any], front: FrontEnd) -> Hooks:
    """Those of a `sparse` module, which has the operators of its prefix and all the plain ones."""
    (get_own, list_own), (get, list_all) = (_hooks(scope, x, front) for x in ("_sparse_", ""))
    return (
        lambda name: (get_own if _is_operator(f"_sparse_{name}") else get)(name),
        lambda: sorted({*list_own(), *list_all()}),
    )


def _namespace(package: str, name: str, front: FrontEnd) -> ModuleType:
    # Only of a package does `from module import missing` reach the finder that explains it.
    module = module_from_spec(ModuleSpec(f"{package}.{name}", None, is_package=True))
    scope, prefix = vars(module), NAMESPACES[name]
    functions = list(front.own_functions.get(name, ()))
    module.__doc__ = (
        f"The operators whose names start with `{prefix}`." if prefix else "Every operator."
    )
    if name == "random":
        functions += samplers(front)
        module.__doc__ = SAMPLERS_DOC
    for function in functions:
        function.__module__ = module.__name__  # where pickle looks for it
        scope[function.__name__] = function
    get, scope["__dir__"] = _hooks(scope, prefix, front)

    def get_or_list(name: str) -> Any:
        # Without a prefix, `import *` would replace `sum`, `max` and `slice`.
        if name == "__all__" and prefix:
            return sorted({*(f.__name__ for f in functions), *operator_names(prefix)})
        return get(name)

    scope["__getattr__"] = get_or_list
    return module


def _hooks(scope: dict[str, Any], prefix: str, front: FrontEnd) -> Hooks:
    """Functions are made on first use, since making hundreds would slow the import."""

    def get(name: str) -> Any:
        operator = prefix + name
        if name.startswith("__") or not _is_operator(operator):
            raise missing_attribute(scope["__name__"], name)
        function = front.function(operator, name)
        document(function, name, REGISTRY[operator], front.keywords)
        function.__module__ = scope["__name__"]
        return scope.setdefault(name, function)  # of two threads, both get the first one's

    return get, lambda: sorted({*scope, *operator_names(prefix)})
