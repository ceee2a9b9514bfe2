"""Making `import mxnet` give addback."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np

from addback._support.on_run._addback_old_numpy import restore
from addback.core.context import Context
from addback.core.errors import MXNetError

__all__ = ["install_as_mxnet"]

MXNET_VERSION = "1.9.1"
ALIAS_FOLDER = os.path.join(os.path.dirname(__file__), "on_path")
STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "on_run")  # gives NumPy its old names
_NEED_OLD_NUMPY = ("gluoncv", "gluonnlp")  # their last releases use `np.float` and `np.int`


def install_as_mxnet() -> None:
    """From now on, `mxnet` and its submodules are addback's own module objects.

    This holds in children of `multiprocessing` too. `__version__` becomes "1.9.1", which is what
    MXNet's users test for; `importlib.metadata.version("addback")` gives addback's own.
    NumPy gets back its old names only once GluonCV or GluonNLP is imported.
    """
    package = sys.modules["addback"]
    if sys.modules.setdefault("mxnet", package) is not package:
        raise MXNetError("another mxnet is imported already; call install_as_mxnet() before that")
    vars(package)["__version__"] = MXNET_VERSION
    # GluonTS saves this class's path with each predictor, which MXNet can then load too.
    Context.__module__ = "mxnet.context"
    if _SUBMODULES not in sys.meta_path:
        # First, or Python would run each file again under its second name.
        sys.meta_path.insert(0, _SUBMODULES)
    if ALIAS_FOLDER not in sys.path:
        sys.path.insert(0, ALIAS_FOLDER)  # a spawned child inherits the path, but no modules


class _Submodules:
    """The finder and loader of `mxnet.*`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] in _NEED_OLD_NUMPY:
            restore(np)
        if not name.startswith("mxnet."):
            return None
        parent_name, _, child = name.rpartition(".")
        parent = importlib.import_module(parent_name)
        module = getattr(parent, child, None)
        if module is None:
            module = importlib.import_module(f"{parent.__name__}.{child}")
        if not isinstance(module, ModuleType):
            # The import would replace this function with a module.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return ModuleSpec(name, self, loader_state=module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make a placeholder, since it would overwrite the real module's `__spec__`."""

    def exec_module(self, placeholder: ModuleType) -> None:
        assert placeholder.__spec__ is not None
        sys.modules[placeholder.__name__] = placeholder.__spec__.loader_state


_SUBMODULES = _Submodules()
