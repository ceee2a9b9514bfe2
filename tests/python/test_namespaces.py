import subprocess
import sys

import pytest

import addback as mx

MISSING = """
    np rnn contrib profiler gluon.nn model.FeedForward nd.sparse nd.Swirl sym.contrib.Swirl
    mod.SequentialModule io.LibSVMIter nd.linalg.Swirl sym.linalg.Swirl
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


def test_operator_namespaces():
    x = mx.nd._internal._plus_scalar(mx.nd.op.relu(mx.nd.array([-1])), scalar=2)
    net = mx.sym._internal._mul_scalar(mx.sym.op.relu(mx.sym.var("x")), scalar=3)
    assert net.eval(x=x)[0].asscalar() == 6


def test_use_np_shape_lasts_for_the_call():
    assert mx.use_np_shape(mx.is_np_shape)()
    assert not mx.is_np_shape()
