"""Runs as each Python process under `addback run` starts, and waits for NumPy to be imported.

It imports neither NumPy nor addback, since a script may first set the variables that they read.
"""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import _addback_old_numpy  # type: ignore[import-not-found]


class _NumPyWatch:
    is_asking = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "numpy" or self.is_asking:
            return None
        self.is_asking = True
        try:
            spec: Any = find_spec(name)
        finally:
            self.is_asking = False
        if spec is not None and spec.origin is not None:
            load = spec.loader.exec_module

            def load_and_restore(module: Any) -> None:
                del spec.loader.exec_module
                load(module)
                _addback_old_numpy.restore(module)

            spec.loader.exec_module = load_and_restore
        return spec


def _run_the_hidden_one() -> None:
    """Python runs only the first `sitecustomize` on its path, and there may be another."""
    others = [folder for folder in sys.path if not PathFinder.find_spec(_HELPER, [folder])]
    if (spec := PathFinder.find_spec(__name__, others)) and spec.loader:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


_HELPER = _addback_old_numpy.__name__

if "numpy" in sys.modules:  # by a `.pth` file
    _addback_old_numpy.restore(sys.modules["numpy"])
else:
    sys.meta_path.insert(0, _NumPyWatch())
_run_the_hidden_one()
