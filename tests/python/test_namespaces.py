import importlib
import inspect
import pickle
import subprocess
import sys

import pytest

import addback as mx

MISSING = """
    rtc contrib.Swirl gluon.Swirl nd.Swirl sym.contrib.Swirl
    io.Swirl nd.linalg.Swirl sym.linalg.Swirl nd.random.Swirl
    sym.op.Swirl
"""


@pytest.mark.parametrize("path", MISSING.split())
def test_a_missing_part_says_so(path):
    *parents, name = path.split(".")
    owner = mx
    for parent in parents:
        owner = getattr(owner, parent)
    assert not hasattr(owner, name)
    message = rf"{name} is missing from addback; docs/compatibility\.md"
    with pytest.raises(AttributeError, match=message):
        getattr(owner, name)
    for statement in (f"import {owner.__name__}.{name}", f"from {owner.__name__} import {name}"):
        with pytest.raises(ImportError, match=message):
            exec(statement, {})


def test_modules_explain_what_is_missing_when_a_statement_imports_them():
    code = """
import addback, importlib
for name in addback._LAZY_MODULES:
    try:
        importlib.import_module(f"addback.{name}").Swirl
    except AttributeError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    expected = [f"addback.{name}.Swirl is missing from addback" for name in mx._LAZY_MODULES]
    assert [line.split(";")[0] for line in lines] == expected


def test_no_public_name_is_listed_twice():
    assert len(set(mx.__all__)) == len(mx.__all__)


@pytest.mark.parametrize("name", mx.__all__)
def test_every_public_name_exists(name):
    assert hasattr(mx, name)


def test_larger_modules_load_on_first_use():
    code = (
        "import sys, addback as mx; "
        "before = [name for name in mx._LAZY_MODULES if f'addback.{name}' in sys.modules]; "
        "print(before, mx.gluon is sys.modules['addback.gluon'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] True\n"


@pytest.mark.parametrize(
    "use",
    [
        "mx.nd.linalg.potrf(mx.nd.eye(2))",
        "'box_nms' in mx.nd.contrib.__all__ and 'Convolution' in dir(mx.nd)",
        "mx.nd.sparse.adagrad_update and mx.nd.CachedOp",
        "'_foreach' in mx.operator.get_all_registered_operators()",
        "mx.nd.ones(2).exp()",
    ],
)
def test_kernels_and_rarer_operators_load_on_first_use(use):
    parts = "{'addback.ops.native', 'addback.ops.definitions.nn'}"
    code = (
        f"import sys, addback as mx; assert not {parts} & sys.modules.keys(); "
        f"assert ({use}) is not False; assert {parts} <= sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


INTERRUPTED_LOAD = """
import addback as mx
from addback.ops import registry

def interrupt(definition):
    if definition.__name__ == "LRN":  # in the same file as BatchNorm, and after it
        registry.follow_catalog = follow
        raise KeyboardInterrupt

follow, registry.follow_catalog = registry.follow_catalog, interrupt
try:
    mx.nd.BatchNorm
except KeyboardInterrupt:
    one = mx.nd.ones(1)
    print(mx.nd.BatchNorm(one.reshape(1, 1), one, one, one, one).asscalar())
"""


def test_ctrl_c_while_operators_load_does_no_harm():
    assert subprocess.check_output([sys.executable, "-c", INTERRUPTED_LOAD], text=True) == "1.0\n"


def test_an_operator_cannot_take_the_name_of_one_that_is_not_loaded_yet():
    code = "from addback.ops.registry import Op, register; register('RNN')(type('Mine', (Op,), {}))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "'RNN' exists already" in result.stderr


def test_operator_namespaces():
    x = mx.nd._internal._plus_scalar(mx.nd.op.relu(mx.nd.array([-1])), scalar=2)
    net = mx.sym._internal._mul_scalar(mx.sym.op.relu(mx.sym.var("x")), scalar=3)
    assert net.eval(x=x)[0].asscalar() == 6


@pytest.mark.parametrize("package", [mx.nd, mx.sym])
@pytest.mark.parametrize("path", ["linalg.gemm", "random.normal", "random.multinomial", "op.relu"])
def test_a_namespace_acts_as_a_module_with_a_file(package, path):
    namespace, name = path.split(".")
    module = getattr(package, namespace)
    function = getattr(module, name)
    assert importlib.import_module(f"{package.__name__}.{namespace}") is module
    assert namespace in package.__all__ and name in dir(module)
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_namespace_can_be_the_first_thing_imported():
    code = "from addback.symbol.linalg import *; print(gemm.__module__)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "addback.symbol.linalg\n"


def test_a_sampler_ends_in_the_arguments_of_its_front_end():
    def names(function):
        return " ".join(inspect.signature(function).parameters)

    assert names(mx.nd.random.gamma) == "alpha beta shape dtype ctx out kwargs"
    assert names(mx.sym.random.gamma) == "alpha beta shape dtype kwargs"
    assert mx.nd.random.gamma(1, 2, 3, "float16", mx.cpu()).dtype.__name__ == "float16"
    with pytest.raises(TypeError, match="too many positional arguments"):
        mx.sym.random.gamma(1, 2, 3, "float16", mx.cpu())


def test_use_np_shape_lasts_for_the_call():
    assert mx.use_np_shape(mx.is_np_shape)()
    assert not mx.is_np_shape()


def test_the_box_coders_are_in_the_dict_of_contrib_before_any_use():
    found = "{'box_encode', 'box_decode'} <= vars(mx.nd.contrib).keys() & vars(mx.sym.contrib)"
    code = f"import addback as mx; print({found})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
