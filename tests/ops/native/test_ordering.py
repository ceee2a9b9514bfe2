"""Native sorting and searching among NaN, infinities, both zeros and ties."""

import numpy as np
import pytest

import addback as mx

SPECIAL = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, 1])


@pytest.mark.parametrize("share", [0.002, 0.3, 1])
@pytest.mark.parametrize(
    ("shape", "axis"), [((9, 3), 1), ((5, 70), 1), ((4, 900), 1), ((300, 19), 0)]
)
def test_the_order_is_the_references(shape, axis, share):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(shape) < share, rng.choice(SPECIAL, shape), rng.normal(size=shape))

    def positions(library):
        with mx.kernels.prefer(library):
            x, found = mx.nd.array(values), []
            for ascends in (False, True):
                order = {"axis": axis, "is_ascend": ascends}
                found += [mx.nd.argsort(x, **order), mx.nd.topk(x, k=3, **order)]
                found.append(mx.nd.topk(x, k=shape[axis] // 3, **order))
            return [y.asnumpy().tolist() for y in (*found, x.argmax(axis), x.argmin(axis))]

    assert positions("native") == positions("numpy")
