"""`install_as_mxnet`, in processes of their own because it cannot be undone."""

import subprocess
import sys

SAME_MODULES = """
import importlib, sys
import addback
addback.install_as_mxnet()
addback.install_as_mxnet()

import mxnet
import mxnet.ndarray as F
import mxnet.symbol.contrib
from mxnet import nd
from mxnet.base import MXNetError
from mxnet.io import DataBatch
from mxnet.ndarray.ndarray import NDArray
from mxnet.io.io import DataIter
from mxnet.io.utils import _init_data
from mxnet.kvstore.kvstore import KVStore
from mxnet.module.module import Module
from mxnet.ndarray.random import uniform
from mxnet.ndarray.utils import load
from mxnet.optimizer.optimizer import SGD
from addback.symbol.symbol import Symbol
assert addback.image.image.imread is addback.image.imread
assert not hasattr(__import__("numpy"), "asscalar")
from mxnet.visualization import print_summary

assert mxnet is addback and F is nd is addback.nd and NDArray is nd.NDArray
assert DataBatch is addback.io.DataBatch and MXNetError is addback.MXNetError
assert sys.modules["mxnet.symbol.contrib"] is addback.sym.contrib
assert (mxnet.Context.__module__, mxnet.context.Context) == ("mxnet.context", type(mxnet.cpu()))
assert F.__spec__.name == "addback.ndarray"
assert tuple(map(int, mxnet.__version__.split("."))) >= (1, 6, 0)
for absent in ("mxnet.nonsense", "mxnet.ndarray.array", "mxnet.rtc"):
    try:
        importlib.import_module(absent)
    except ImportError as error:
        print(error)
    else:
        sys.exit(absent)
assert nd.array([1]).shape == (1,)
"""

SPAWNING = """
import concurrent.futures, multiprocessing
import addback
addback.install_as_mxnet()
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    print(pool.submit(eval, "__import__('mxnet.io').io.__name__").result())
"""


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_mxnet_and_its_submodules_are_addbacks():
    result = run(SAME_MODULES)
    assert result.returncode == 0, result.stderr
    assert "compatibility.md" in result.stdout.splitlines()[-1]


def test_a_spawned_child_inherits_the_alias():
    result = run(SPAWNING)
    assert result.stdout == "addback.io\n", result.stderr


def test_an_mxnet_that_is_imported_already_is_not_replaced():
    result = run("import sys, addback; sys.modules['mxnet'] = sys; addback.install_as_mxnet()")
    assert "another mxnet is imported already" in result.stderr


def test_numpy_gets_its_old_names_for_a_library_that_needs_them(tmp_path):
    (tmp_path / "gluoncv.py").write_text("import mxnet, numpy\nprint(numpy.float(2))")
    start = f"import addback, sys; addback.install_as_mxnet(); sys.path.append({str(tmp_path)!r})"
    result = run(f"{start}; import gluoncv")
    assert result.stdout == "2.0\n", result.stderr
