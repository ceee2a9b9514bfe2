import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx

VALUES = np.arange(120, dtype="float32").reshape(2, 3, 4, 5)
versioned = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy has no versioned capsules"
)


class OldProducer:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


IMPORTS = [
    pytest.param(mx.nd.from_numpy, id="from_numpy"),
    pytest.param(mx.nd.from_dlpack, id="object"),
    pytest.param(lambda x: mx.nd.from_dlpack(OldProducer(x)), id="old object"),
    pytest.param(
        lambda x: mx.nd.from_dlpack(x.__dlpack__(max_version=(1, 0))), id="capsule", marks=versioned
    ),
]


@pytest.fixture(params=["default", "nhwc", "nChw8c"])
def x(request):
    return mx.nd.array(VALUES).to_layout(request.param)


def test_dlpack_reads_any_layout(x):
    assert_array_equal(np.from_dlpack(x), VALUES)


def test_dlpack_shares_memory_both_ways():
    source = VALUES.copy()
    first = mx.nd.from_dlpack(source)
    second = mx.nd.from_dlpack(first.to_dlpack_for_write())
    seen = np.from_dlpack(second)
    del first
    second += 1
    assert_array_equal(source, VALUES + 1)
    assert_array_equal(seen, VALUES + 1)


def test_a_capsule_is_used_once():
    capsule = mx.nd.ones(2).to_dlpack_for_read()
    assert mx.nd.from_dlpack(capsule).asnumpy().tolist() == [1, 1]
    with pytest.raises(mx.MXNetError, match="unused"):
        mx.nd.from_dlpack(capsule)


@pytest.mark.parametrize("share", IMPORTS)
def test_read_only_memory_is_refused(share):
    with pytest.raises(mx.MXNetError, match=r"read-?only"):
        share(np.frombuffer(bytes(16), "float32"))


@pytest.mark.parametrize("share", IMPORTS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "int64"])
@pytest.mark.parametrize("shape", [(2, 4, 3), (2, 4, 5, 3), (1, 4, 1, 3), (2, 2, 4, 5, 3)])
def test_channels_last_memory_is_shared(share, shape, dtype):
    source = np.moveaxis(np.arange(np.prod(shape), dtype=dtype).reshape(shape), -1, 1)
    want, shared = source.copy(), share(source)
    assert_array_equal(shared.asnumpy(), want, strict=True)
    shared[0, 1] += 1
    want[0, 1] += 1
    assert_array_equal(source, want)


@pytest.mark.parametrize("share", IMPORTS)
@pytest.mark.parametrize(
    "view", [np.transpose, np.flip, lambda x: x[:, :2], lambda x: np.moveaxis(x, -1, 1)[..., ::2]]
)
def test_other_strides_are_refused(share, view):
    with pytest.raises(mx.MXNetError, match="with strides"):
        share(view(VALUES.copy()))


def test_a_convolutions_output_survives_a_round_trip():
    weight = mx.nd.eye(3).reshape((3, 3, 1, 1))
    y = mx.nd.Convolution(mx.nd.array(VALUES), weight, kernel=(1, 1), num_filter=3, no_bias=True)
    shared = mx.nd.from_dlpack(y.to_dlpack_for_write())
    assert shared.layout == y.layout == "nhwc"
    shared += 1
    assert_array_equal(y.asnumpy(), VALUES + 1)


def test_an_ndarray_is_shared_in_any_layout(x):
    mx.nd.from_dlpack(x)[:] += 1
    assert_array_equal(x.asnumpy(), VALUES + 1)


@versioned
def test_the_copy_of_blocked_memory_is_exported_read_only():
    capsule = mx.nd.array(VALUES).to_layout("nChw8c").__dlpack__(max_version=(1, 0))
    with pytest.raises(mx.MXNetError, match="read-only"):
        mx.nd.from_dlpack(capsule)
