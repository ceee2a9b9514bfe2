import io
import json
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback._formats.optimizer_states import dumps, loads


def archive(save, uses, values):
    file = io.BytesIO()
    save(file, tree=np.array(json.dumps({"list": [{"ndarray": "x"}] * uses}).encode()), x=values)
    return file.getvalue()


@pytest.mark.parametrize(
    "values", [np.arange(6).reshape(2, 3).T, np.array(2.5), np.zeros((0, 3)), np.array([True])]
)
def test_numpy_arrays_come_back_writable(values):
    loaded = loads(dumps(values))
    assert_array_equal(loaded, values, strict=True)
    assert loaded.flags.writeable


def test_a_small_file_cannot_ask_for_much_memory():
    large = np.zeros(10**4)
    inflated = archive(np.savez, 1, large).replace(b"(10000,), }    ", b"(100000000,), }")
    assert loads(archive(np.savez, 1, large))[0].size == large.size  # undamaged, it loads
    for content in (inflated, archive(np.savez_compressed, 1, large), archive(np.savez, 99, large)):
        tracemalloc.start()
        with pytest.raises(mx.MXNetError, match="damaged"):
            loads(content)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 10**7
