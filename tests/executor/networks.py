"""Random branching networks, in which every value has one shape and so can meet any other."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import addback as mx

S = mx.sym


def convolution(x, channels, kernel=3, **attributes):
    window = {"kernel": (kernel, kernel), "pad": (kernel // 2, kernel // 2)}
    return S.Convolution(x, num_filter=channels, **window, **attributes)


def pooling(x, kind):
    return S.Pooling(x, kernel=(3, 3), pad=(1, 1), pool_type=kind)


def gate(x, y, shape):
    pooled = S.Pooling(y, global_pool=True, kernel=(1, 1), pool_type="avg")
    return S.broadcast_mul(x, S.FullyConnected(pooled, num_hidden=shape[1]).reshape((0, 0, 1, 1)))


def tied(x, y, shape):
    first = convolution(x, shape[1], no_bias=True)
    return convolution(first + y, shape[1], weight=first.get_children()[1], no_bias=True)


# Each takes two earlier values and their shape.
LAYERS = {
    "conv3": lambda x, y, shape: convolution(x, shape[1]),
    "conv1": lambda x, y, shape: convolution(x, shape[1], 1, no_bias=True),
    "depthwise": lambda x, y, shape: convolution(x, shape[1], num_group=shape[1]),
    "shared weight": tied,
    "batch norm": lambda x, y, shape: S.BatchNorm(x, fix_gamma=False, eps=0.1),
    "conv, norm, relu": lambda x, y, shape: S.relu(S.BatchNorm(convolution(x, shape[1]), eps=0.1)),
    "residual": lambda x, y, shape: S.relu(convolution(x, shape[1], 1) + y),
    "relu": lambda x, y, shape: S.Activation(x, act_type="relu"),
    "tanh": lambda x, y, shape: S.tanh(x),
    "sigmoid": lambda x, y, shape: S.sigmoid(x),
    "clip": lambda x, y, shape: S.clip(x, -0.7, 0.9),
    "softmax": lambda x, y, shape: S.softmax(x, axis=1),
    "lrn": lambda x, y, shape: S.LRN(x, nsize=3, alpha=0.1),
    "max pool": lambda x, y, shape: pooling(x, "max"),
    "avg pool": lambda x, y, shape: pooling(x, "avg"),
    "add": lambda x, y, shape: x + y,
    "subtract": lambda x, y, shape: x - 0.5 * y,
    "multiply": lambda x, y, shape: x * S.tanh(y),
    "add_n": lambda x, y, shape: S.add_n(x, y, x),
    "concat": lambda x, y, shape: convolution(S.concat(x, y), shape[1], 1),
    "gate": gate,
    "view": lambda x, y, shape: S.flatten(x).reshape(shape),
    "copy": lambda x, y, shape: S.identity(x),
    "transpose": lambda x, y, shape: S.transpose(x, axes=(0, 1, 3, 2)),
    "block gradient": lambda x, y, shape: S.BlockGrad(x) + y,
}


class Layer(NamedTuple):
    kind: str
    inputs: tuple[int, int]  # 0 is the data, and n the result of the nth layer
    library: str | None


class Network(NamedTuple):
    shape: tuple[int, ...]
    layers: list[Layer]
    tapped: int  # a value that is an output, beside those that are no layer's first input
    requests: list[str]  # dealt to the arguments in turn
    layout: str  # of the data and of its gradient

    def symbol(self, with_libraries):
        values = [S.var("data")]
        with mx.name.NameManager():
            for kind, (x, y), library in self.layers:
                scope = {"__library__": library} if library and with_libraries else {}
                with mx.AttrScope(**scope):
                    values.append(LAYERS[kind](values[x], values[y], self.shape))
        read = {layer.inputs[0] for layer in self.layers} - {self.tapped}
        return S.Group([value for index, value in enumerate(values) if index not in read])


@st.composite
def networks(draw):
    side = draw(st.sampled_from([1, 4, 5]))
    shape = (draw(st.sampled_from([2, 3])), draw(st.sampled_from([3, 8, 20])), side, side)
    kinds = st.sampled_from(list(LAYERS))
    libraries = st.sampled_from([None, None, None, "native", "onednn", "numpy"])
    layers = []
    for count in range(draw(st.integers(2, 10))):
        earlier = st.just(count) | st.integers(0, count)
        layers.append(Layer(draw(kinds), (draw(earlier), draw(earlier)), draw(libraries)))
    requests = draw(st.lists(st.sampled_from(["write", "add", "null"]), min_size=1, max_size=5))
    layout = draw(st.sampled_from(["default", "nhwc", "nChw8c"]))
    return Network(shape, layers, draw(st.integers(0, len(layers))), requests, layout)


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
