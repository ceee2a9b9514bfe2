import os

import pytest

import addback as mx


def test_a_registry_builds_subclasses_by_name():
    class Base:
        def __init__(self, size=1):
            self.size = size

    @mx.registry.get_alias_func(Base, "thing")("short")
    @mx.registry.get_register_func(Base, "thing")
    class Long(Base):
        pass

    assert mx.registry.get_create_func(Base, "thing")('["short", {"size": 3}]').size == 3
    assert mx.registry.get_registry(Base) == {"long": Long, "short": Long}
    assert mx.registry.get_registry(mx.init.Initializer)["xavier"] is mx.init.Xavier


def test_features():
    features = mx.runtime.Features()
    assert features is mx.runtime.Features()
    assert features.is_enabled("mkldnn")
    assert not features["CUDA"].enabled
    with pytest.raises(mx.error.MXNetError, match="unknown feature"):
        features.is_enabled("nothing")
    assert os.path.isfile(mx.libinfo.find_lib_path()[0])


def test_a_logger_gets_one_handler(tmp_path):
    for _ in range(2):
        logger = mx.log.get_logger(str(tmp_path), tmp_path / "log", level=mx.log.INFO)
    logger.info("hello")
    logger.handlers[0].close()
    (line,) = (tmp_path / "log").read_text().splitlines()
    assert (line[0], line[-7:]) == ("I", "] hello")


def test_the_old_scheduler():
    assert list(map(mx.misc.FactorScheduler(2, 0.5), range(1, 5))) == [0.01, 0.005, 0.005, 0.0025]


def test_the_environment(monkeypatch):
    monkeypatch.setenv("ADDBACK_TEST_VALUE", "1")
    for value in ("2", None):
        mx.util.setenv("ADDBACK_TEST_VALUE", value)
        assert mx.util.getenv("ADDBACK_TEST_VALUE") == value


def test_the_c_library_imports_and_refuses_each_use():
    from addback.base import _LIB, check_call

    with pytest.raises(AttributeError, match=r"_LIB\.MXSymbolCopy is missing"):
        _LIB.MXSymbolCopy()
    with pytest.raises(mx.MXNetError, match="C API is missing"):
        check_call(0)
