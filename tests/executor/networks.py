"""Layers to build networks of, and ways to run and compare their executors."""

import numpy as np

import addback as mx

S = mx.sym


def convolution(x, channels, kernel=3, **attributes):
    window = {"kernel": (kernel, kernel), "pad": (kernel // 2, kernel // 2)}
    return S.Convolution(x, num_filter=channels, **window, **attributes)


def hard_swish(x):
    return x * (S.clip(x + 3, 0, 6) / 6)


def pooling(x, kind):
    return S.Pooling(x, kernel=(3, 3), pad=(1, 1), pool_type=kind)


def randomize(executor, seed=0):
    """Give the arguments and states values that keep activations near 1."""
    rng = np.random.default_rng(seed)
    for name, array in executor.arg_dict.items():
        fan_in = 1 if name == "data" else np.prod(array.shape[1:])
        array[:] = rng.standard_normal(array.shape) / np.sqrt(fan_in)
    for array in executor.aux_arrays:
        array[:] = rng.uniform(0.5, 1.5, array.shape)
    return executor


def head_gradients(executor):
    rng = np.random.default_rng(1)
    return [mx.nd.array(rng.standard_normal(output.shape)) for output in executor.outputs]


def snapshot(executor):
    """Copies of all that an executor writes, by name."""
    arrays = {f"output {index}": array for index, array in enumerate(executor.outputs)}
    arrays |= {f"gradient of {name}": array for name, array in executor.grad_dict.items()}
    arrays |= executor.aux_dict
    return {name: array.asnumpy() for name, array in arrays.items() if array is not None}


def assert_agree(found, expected):
    """Rounding errors are relative to the terms of a sum, so to an array's largest element."""
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        atol = 1e-4 * max(1, np.abs(values).max())
        np.testing.assert_allclose(found[name], values, 0, atol, equal_nan=False, err_msg=name)
