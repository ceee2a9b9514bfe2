"""Dropout's masks: their statistics, and that they follow the seed alone."""

import numpy as np
import pytest
from support.native import forced

import addback as mx
from addback.core.arena import plan_arena
from addback.core.overlaps import slots_for
from addback.core.program import assemble
from addback.ops.definitions.shared.masks import drawn_mask
from addback.ops.lowering.builder import Builder
from addback.ops.native.dropout import draw_mask


def kept(shape, p):
    return mx.nd.Dropout(mx.nd.ones(shape), p=p, mode="always").asnumpy() > 0


@pytest.mark.parametrize("p", [0.01, 0.1, 0.5])
def test_elements_and_runs_are_independent(p):
    mx.random.seed(0)
    first, second = ((kept(2**18, p) - (1 - p)) / np.sqrt(p * (1 - p)) for _ in range(2))
    lags = [*range(1, 20), *(2**n for n in range(5, 18)), 768]
    means = [first, first * second, *(first * np.roll(first, lag) for lag in lags)]
    assert max(abs(x.mean()) for x in means) < 4.5 / 2**9  # standard errors


def test_the_seed_fixes_the_mask_for_any_library_and_number_of_threads():
    found = []
    for library, threads in ("numpy", 1), ("native", 1), ("native", 7):
        with forced(threads), mx.kernels.prefer(library):
            mx.random.seed(3)
            found.append([kept((3, 50_001), 0.3) for _ in range(2)])
    assert not np.array_equal(*found[0])
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)


def test_the_gradient_has_a_gradient_with_the_same_mask():
    x = mx.nd.ones(100)
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.Dropout(x, p=0.5)
        (slope,) = mx.autograd.grad(y * y, [x], create_graph=True)
    slope.backward()
    assert set(y.asnumpy()) == {0, 2}
    np.testing.assert_array_equal(x.grad.asnumpy(), 4 * y.asnumpy())


def test_a_mask_can_be_drawn_into_a_tensor():
    mask, builder = mx.nd.empty((2, 5, 19)), Builder(threads=1)
    slots = slots_for([mask._spec])
    draw_mask(builder, 0.25, slots[0])
    arena = plan_arena(builder.steps)
    mx.random.seed(1)
    assemble(builder.steps, slots, [arena], 1).run([mask, mx.nd.empty(arena.nbytes)], False)
    mx.random.seed(1)
    np.testing.assert_array_equal(mask.asnumpy(), drawn_mask(0.25, mask.shape, np.dtype("f")))
