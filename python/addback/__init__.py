"""MXNet's NDArray, Symbol and Executor, on oneDNN: `import addback as mx`."""

import importlib as _importlib
import os as _os
import typing as _typing

# First, because NumPy takes a fifth longer to load from within the modules below.
import numpy as _numpy  # noqa: F401

from addback import context, kernels, ndarray, random, util
from addback import ndarray as nd
from addback import random as rnd
from addback.context import Context, cpu, cpu_pinned, current_context, gpu
from addback.core import missing as _missing
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.core.threads import get_num_threads, set_num_threads
from addback.util import (
    is_np_array,
    is_np_shape,
    np_array,
    np_shape,
    set_np_shape,
    use_np,
    use_np_array,
    use_np_shape,
)

__version__ = "0.1.0"

__all__ = [
    "AttrScope",
    "Context",
    "MXNetError",
    "OpReq",
    "attribute",
    "autograd",
    "base",
    "callback",
    "context",
    "contrib",
    "cpu",
    "cpu_pinned",
    "current_context",
    "engine",
    "error",
    "executor",
    "executor_manager",
    "get_num_threads",
    "gluon",
    "gpu",
    "image",
    "img",
    "init",
    "initializer",
    "install_as_mxnet",
    "io",
    "is_np_array",
    "is_np_shape",
    "kernels",
    "kv",
    "kvstore",
    "libinfo",
    "log",
    "lr_scheduler",
    "metric",
    "misc",
    "mod",
    "model",
    "module",
    "mon",
    "monitor",
    "name",
    "nd",
    "ndarray",
    "np",
    "np_array",
    "np_shape",
    "npx",
    "numpy",
    "numpy_extension",
    "onnx",
    "operator",
    "optimizer",
    "profiler",
    "random",
    "recordio",
    "registry",
    "rnd",
    "rnn",
    "runtime",
    "set_np_shape",
    "set_num_threads",
    "sym",
    "symbol",
    "test_utils",
    "testing",
    "use_np",
    "use_np_array",
    "use_np_shape",
    "util",
    "visualization",
    "viz",
]

# These load on first use, which keeps `import addback` quick. An import statement bypasses
# `__getattr__`, so each calls `explain_missing` itself.
_LAZY_MODULES = (
    "attribute",
    "autograd",
    "base",
    "callback",
    "contrib",
    "engine",
    "error",
    "executor",
    "executor_manager",
    "gluon",
    "image",
    "initializer",
    "io",
    "kvstore",
    "libinfo",
    "log",
    "lr_scheduler",
    "metric",
    "misc",
    "model",
    "module",
    "monitor",
    "name",
    "numpy",
    "numpy_extension",
    "onnx",
    "operator",
    "optimizer",
    "profiler",
    "recordio",
    "registry",
    "rnn",
    "runtime",
    "symbol",
    "test_utils",
    "testing",
    "visualization",
    "viz",
)
_SHORT_NAMES = {
    "img": "image",
    "init": "initializer",
    "kv": "kvstore",
    "mod": "module",
    "mon": "monitor",
    "np": "numpy",
    "npx": "numpy_extension",
    "sym": "symbol",
}
_LAZY_NAMES = {"AttrScope": "attribute", "install_as_mxnet": "_support.alias"}

if _typing.TYPE_CHECKING:
    from addback import (
        attribute,
        autograd,
        base,
        callback,
        contrib,
        engine,
        error,
        executor,
        executor_manager,
        gluon,
        image,
        initializer,
        io,
        kvstore,
        libinfo,
        log,
        lr_scheduler,
        metric,
        misc,
        model,
        module,
        monitor,
        name,
        numpy,
        numpy_extension,
        onnx,
        operator,
        optimizer,
        profiler,
        recordio,
        registry,
        rnn,
        runtime,
        symbol,
        test_utils,
        testing,
        visualization,
        viz,
    )
    from addback import image as img
    from addback import initializer as init
    from addback import kvstore as kv
    from addback import module as mod
    from addback import monitor as mon
    from addback import numpy as np
    from addback import numpy_extension as npx
    from addback import symbol as sym
    from addback._support.alias import install_as_mxnet
    from addback.attribute import AttrScope
else:

    def __getattr__(name):
        if name in _LAZY_NAMES:
            return getattr(_importlib.import_module(f"addback.{_LAZY_NAMES[name]}"), name)
        module = _SHORT_NAMES.get(name, name)
        if module not in _LAZY_MODULES:
            raise _missing.missing_attribute(__name__, name)
        loaded = globals()[name] = _importlib.import_module(f"addback.{module}")
        return loaded


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


for _module in (context, nd, random, util):
    _missing.explain_missing(vars(_module))

if "PMI_SIZE" in _os.environ:  # a rank must end its job even if it fails before it makes a store
    _importlib.import_module("addback._support.distributed.job")
