"""int8 layers on oneDNN. Gentle weights let a CPU without VNNI run what one with VNNI would."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.codes import ACTIVATIONS, check, convolution, dense, layer_call, onednn_as_on_vnni, run
from support.native import on_threads

import addback as mx
from addback.core import _native
from addback.core.spec import Spec
from addback.ops.convolution_parts.integer_operands import MAX_DEPTH
from addback.ops.convolution_parts.sweep import forward_sweep
from addback.ops.definitions.quantized.rounding import rounded_weights, weight_steps
from addback.ops.native import integer, integer_algorithms
from addback.ops.onednn import faults

BYTES = ("uint8", "int8")
LAYERS = {
    "3x3": (convolution(19, 3, 3, pad=1), (2, 10, 6, 7)),
    "1x1": (convolution(40, 1, 1), (2, 36, 5, 5)),
    "strided 1x1": (convolution(16, 1, 1, stride=2), (1, 16, 7, 7)),
    "stem": (convolution(16, 7, 7, stride=2, pad=3), (1, 3, 20, 20)),
    "dilated": (convolution(8, 3, 3, dilate=2, pad=2), (1, 8, 9, 9)),
    "groups": (convolution(48, 3, 3, pad=1, groups=3), (1, 48, 5, 5)),
    "narrow groups": (convolution(16, 3, 3, groups=4), (1, 16, 5, 5)),
    "1-D": (convolution(7, 5, pad=2), (3, 6, 20)),
    "3-D": (convolution(9, 3, 3, 3, pad=1), (1, 6, 4, 5, 6)),
    "one filter": (convolution(1, 3, 3), (1, 8, 5, 5)),
    "one row": (dense(33), (1, 4, 5, 5)),
    "many rows": (dense(20, flatten=False), (5, 9, 70)),
}


@pytest.fixture(autouse=True)
def prefer_onednn():
    with mx.kernels.prefer("onednn"):
        yield


@pytest.mark.parametrize("case", LAYERS)
@pytest.mark.parametrize("data", BYTES)
def test_each_kind_of_layer(case, data):
    for dtype, residual, threads in [
        ("float32", None, 1),
        ("uint8", "int8", 3),
        ("int8", "int8", 16),
    ]:
        call = layer_call(*LAYERS[case], data, dtype, "gentle", residual=residual)
        with onednn_as_on_vnni(threads):
            assert check(call, req="in place") == ["onednn"]


@pytest.mark.parametrize("case", ["3x3", "1x1"])
@pytest.mark.parametrize("dtype", [*BYTES, "float32"])
@pytest.mark.parametrize("inner", ACTIVATIONS)
def test_what_follows_the_sums(case, dtype, inner):
    followers = [(None, None), ("uint8", "relu"), ("int8", None), ("int8", "clip"), (None, "clip")]
    with onednn_as_on_vnni(2):
        for i, (residual, outer) in enumerate(followers):
            call = layer_call(*LAYERS[case], BYTES[i % 2], dtype, "gentle", inner, residual, outer)
            libraries = check(call, req=("write", "in place", "add")[i % 3])
            is_declined = residual and (dtype == "float32" or "clip" in (inner, outer))
            assert libraries[0] == ("native" if is_declined else "onednn")


def test_it_is_the_default_where_only_it_has_vnni():
    with mx.kernels.prefer("native"), onednn_as_on_vnni(1):
        assert check(layer_call(*LAYERS["3x3"], dtype="uint8", weights="gentle")) == ["onednn"]
        assert check(layer_call(*LAYERS["3x3"], dtype="int32")) == ["native"]
        too_long = layer_call(dense(2), (1, MAX_DEPTH + 3), dtype="float32", weights="gentle")
        assert check(too_long)[0] == "native"


@pytest.mark.parametrize(
    ("layer", "shape", "kernel", "is_default"),
    [
        (convolution(128, 3, 3, pad=1), (8, 128, 28, 28), "brgconv:avx512_core_amx", True),
        (convolution(128, 3, 3, pad=1), (8, 128, 28, 28), "brgconv:avx512_core_vnni", False),
        (convolution(96, 1, 1), (1, 16, 112, 112), "brgconv_1x1:avx512_core_amx", False),
        (convolution(2048, 1, 1), (1, 512, 7, 7), "brgconv_1x1:avx512_core_amx", False),
        (convolution(128, 3, 3, groups=32), (1, 128, 56, 56), "jit_int8:avx512_core_vnni", True),
        (convolution(128, 3, 3, groups=32), (1, 128, 56, 56), None, False),
    ],
)
def test_beside_our_vnni_it_gets_narrow_groups_and_large_products_on_amx(
    layer, shape, kernel, is_default, monkeypatch
):
    monkeypatch.setattr(_native, "has_vnni", True)
    monkeypatch.setattr(integer_algorithms, "BYTE_PRODUCT", 0.25)
    monkeypatch.setattr(integer_algorithms, "WORD_PRODUCT", 0.5)
    monkeypatch.setattr(integer, "dot_product_kernel", lambda *_: kernel)
    call = SimpleNamespace(threads=2, keeps_derived=True)
    assert integer.onednn_is_faster(None, call, forward_sweep(layer, shape)) == is_default


@pytest.mark.parametrize("name", ["scale", "step", "factor"])
@pytest.mark.parametrize("value", [0, 1e-30])
def test_an_empty_range(name, value):
    call = layer_call(*LAYERS["3x3"], "uint8", "int8", "gentle", "leaky", "uint8")
    with onednn_as_on_vnni(1):
        assert check(call.with_input(name, value)) == ["onednn"]


@pytest.mark.parametrize("inner", ACTIVATIONS)
def test_what_is_not_finite_is_refused_or_kept(inner):
    coded, real = (
        layer_call(*LAYERS["1x1"], "uint8", d, "gentle", inner) for d in ("int8", "float32")
    )
    with onednn_as_on_vnni(1):
        for name, value in [("scale", np.inf), ("bias", np.nan), ("factor", np.nan)]:
            with pytest.raises(mx.MXNetError, match="NaN has no int8 code"):
                run(coded.with_input(name, value))
        for name in ("scale", "bias"):
            assert np.isnan(run(real.with_input(name, np.nan))[0]).all()
        for call in (coded, real):
            for value in (np.inf, -np.inf):
                endless = call.with_input("bias", value)
                np.testing.assert_array_equal(run(endless)[0], call.op.reference(*endless.inputs))


@pytest.mark.parametrize("data", BYTES)
@pytest.mark.parametrize("case", ["3x3", "1x1", "groups", "one row"])
def test_no_sum_saturates(case, data):
    call = layer_call(*LAYERS[case], data, "float32").with_input("weight", 127)
    with on_threads(1):
        check(call.with_input("data", np.iinfo(data).max))


@pytest.mark.parametrize("data", BYTES)
def test_without_vnni_and_the_remedy_they_would(data, monkeypatch):
    call = layer_call(*LAYERS["3x3"], data, "float32").with_input("weight", 127)
    call = call.with_input("data", np.iinfo(data).max)
    with on_threads(1):
        if check(call) == ["onednn"]:
            pytest.skip("this CPU has VNNI")
    with onednn_as_on_vnni(1), pytest.raises(AssertionError):
        check(call)


@pytest.mark.parametrize("case", LAYERS)
def test_weights_of_our_rounding_do_not_saturate(case):
    call = layer_call(*LAYERS[case], "uint8", "float32")
    weight = abs(np.float32(call.inputs[1]))
    call = call.with_input("weight", rounded_weights(weight, weight_steps(weight)))
    call = call._replace(op=call.op.replace(has_small_pairs=True)).with_input("data", 255)
    with on_threads(1):
        libraries = check(call)
    assert libraries == ["onednn"] or case == "stem"


@pytest.mark.parametrize("width", [2, 4])
def test_a_strided_row_of_many_channels(width):
    layer = convolution(456, 2, width, stride=2)
    with on_threads(1):
        check(layer_call(layer, (2, 160, 4, 38), "uint8", "float32"))


def test_a_faulty_implementation_is_passed_over(monkeypatch):
    asked = []

    def spoils_first(name, *_):
        asked.append(name)
        return name == asked[0]

    monkeypatch.setattr(faults, "spoils_codes", spoils_first)
    with onednn_as_on_vnni(1):
        libraries = check(layer_call(*LAYERS["1x1"], "int8", "int8", "gentle"))
    assert libraries[0] == ("onednn" if len(set(asked)) > 1 else "native")


VNNI, AMX = "brgconv:avx512_core_vnni", "brgconv:avx512_core_amx"


@pytest.mark.parametrize(
    ("name", "layer", "data", "is_spoilt"),
    [
        (VNNI, convolution(8, 3, 3, pad=1), "uint8", False),
        (VNNI, convolution(8, 3, 3, pad=1), "int8", True),
        (VNNI, convolution(8, 3, 3, pad=3), "uint8", True),
        (VNNI, convolution(8, 3, 3, pad=12, dilate=12), "uint8", True),
        (VNNI, convolution(8, 2, 2, stride=2), "uint8", True),
        (VNNI, convolution(8, 3, 3, stride=3), "uint8", False),
        (AMX, convolution(8, 3, 3, stride=2, pad=1), "int8", False),
        (AMX, convolution(8, 1, 3, stride=2), "uint8", True),
        (AMX, convolution(8, 3, 3, stride=3), "uint8", True),
        ("brgconv_1x1:avx512_core_amx", convolution(8, 1, 1, stride=2), "int8", False),
        ("brgconv_1x1:avx512_core_amx", convolution(8, 1, 1, 1), "uint8", True),
        ("jit_1x1:avx512_core_amx", convolution(8, 1, 1), "uint8", True),
        ("jit_int8:avx512_core_vnni", convolution(8, 3, 3, pad=3), "int8", False),
    ],
)
def test_which_implementations_are_passed_over(name, layer, data, is_spoilt):
    spec = Spec((1, 8, *[9] * len(layer.kernel)), np.dtype(data))
    assert faults.spoils_codes(name, layer, spec) == is_spoilt
