"""Gathering a box out of an array, and scattering or adding it back."""

import numpy as np
import pytest

import addback as mx
from addback.core import _native
from addback.core.arena import plan_arena
from addback.core.overlaps import slots_for
from addback.core.program import assemble
from addback.core.spec import Spec
from addback.core.steps import Buffer, Tensor
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.transfer import transfer

BOXES = {
    "consecutive rows": ((5, 6, 37), np.s_[1:4, ::2, 3:36]),
    "consecutive planes": ((5, 6, 3), np.s_[::-2, 1:5, :]),
    "everything": ((4, 3, 5), np.s_[:, :, :]),
    "one element": ((4, 3), np.s_[2:3, 1:2]),
    "a column": ((9, 4), np.s_[1:, 2:3]),
    "steps": ((5, 40), np.s_[1:4, 1::3]),
    "backwards": ((5, 40), np.s_[:, ::-1]),
    "one long row": ((70_001,), np.s_[5:-3,]),
    "fewer long rows than threads": ((3, 40_003), np.s_[1:, 2:]),
    "many rows with steps": ((301, 403), np.s_[1:, ::2]),
}


def addressing(array, box, start, size):
    axes = [np.arange(n)[part] * s for n, part, s in zip(array.shape, box, array.strides)]
    offsets = (np.concatenate(axes) // array.itemsize).tolist()
    shape = array[box].shape
    return {"shape": shape, "offsets": offsets, "start": start, "size": size, "dtype": array.dtype}


def run(name, parameters, x, out):
    arrays = [mx.nd.array(values, dtype=values.dtype) for values in (x, out)]
    slots, builder = slots_for([x._spec for x in arrays]), Builder(threads=3)
    builder.run(*_native.kernel(name, parameters, x=slots[0], out=slots[1]))
    program = assemble(builder.steps, slots, [plan_arena(builder.steps)], builder.threads)
    program.run([*arrays, mx.nd.zeros(1)], False)
    return arrays[1].asnumpy()


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64", "int64"])
@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("name", BOXES)
def test_gather_and_scatter(name, is_whole, dtype):
    (shape, box), rng = BOXES[name], np.random.default_rng(0)
    array = rng.uniform(0, 100, shape).astype(dtype)
    positions = np.arange(array.size).reshape(shape)[box].ravel()
    start, end = (0, None) if is_whole else (len(positions) // 7, len(positions) * 9 // 10 + 1)
    positions = positions[start:end]
    values = rng.uniform(0, 100, len(positions)).astype(dtype)
    parameters = addressing(array, box, start, len(positions))

    np.testing.assert_array_equal(run("gather", parameters, array, values), array.flat[positions])
    for adds in (False, True) if dtype in ("float32", "float64") else (False,):
        expected = array.copy()
        expected.flat[positions] = array.flat[positions] + values if adds else values
        found = run("scatter", parameters | {"adds": adds}, values, array)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dtype": np.dtype("int32")}, "it adds only float32 and float64"),
        ({"dtype": np.dtype("int64")}, "it adds only float32 and float64"),
        ({"dtype": np.dtype("float16")}, "it adds only float32 and float64"),
        ({"dtype": np.dtype("complex128"), "adds": False}, "an element must have 1, 2, 4 or 8"),
        ({"offsets": [0, 1]}, "the offsets do not fit the shape"),
        ({"shape": ()}, "the shape is empty"),
        ({"start": 1}, "the range is not within the shape"),
    ],
)
def test_refusals(change, message):
    parameters = addressing(np.zeros((2, 3)), np.s_[:, :], 0, 6) | {"adds": True} | change
    with pytest.raises(ValueError, match=f"kernel scatter: {message}"):
        _native.kernel("scatter", parameters, x="x", out="out")


@pytest.mark.parametrize(("dtype", "steps"), [("float64", 1), ("int32", 3)])
def test_floats_are_added_into_another_layout_in_one_step(dtype, steps):
    plain = Spec((2, 3, 4, 5), np.dtype(dtype))
    source, target = (Tensor(Buffer(s.nbytes), s) for s in (plain, plain.laid_out("nhwc")))
    builder = Builder(threads=1)
    transfer(builder, source, target, "add_back", adds=True)
    assert len(builder.steps) == steps
