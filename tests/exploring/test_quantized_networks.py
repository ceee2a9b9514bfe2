"""Random networks: the quantizer's results against float32's."""

import random
from itertools import count

import numpy as np
import pytest
from support import quantizable as q

import addback as mx

S = mx.sym


class Drawing:
    """Every value has `q.SHAPE`, so that any two can be added."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), (f"layer{n}" for n in count())
        self.weight = S.var("common_weight")

    def conv(self, x):
        pick = self.random.choice
        attrs = pick(
            [{}, {"kernel": 1}, {"num_group": pick([2, 4, 8])}, {"weight": self.weight}]
        ) | {"no_bias": pick([True, False])}
        x = q.conv(x, next(self.names), **attrs)
        if pick([True, False]):
            x = S.BatchNorm(x, fix_gamma=pick([True, False]), eps=1e-5, name=next(self.names))
        return self.activation(x) if pick([True, False]) else x

    def activation(self, x):
        pick = self.random.choice
        return pick(
            [
                q.relu(x),
                S.relu(x),
                S.clip(x, *pick([(0, 6), (0, 0.5), (-1, 1), (0.1, 2), (-2, 0.2)])),
                S.LeakyReLU(x, slope=pick([0.1, 1.5, -0.5, 0])),
                pick([S.tanh, S.abs, S.negative, S.Dropout])(x),
            ]
        )

    def step(self, x, other):
        pick = self.random.choice
        add = pick([S.elemwise_add, S.broadcast_add])
        summed = add(*self.random.sample([self.conv(x), other], 2))
        rows = q.dense(x, next(self.names), q.SHAPE[-1], flatten=False)
        return pick(
            [
                self.conv(x),
                self.activation(x),
                summed,
                q.relu(summed),
                add(x, pick([x, other])),
                q.conv(S.concat(x, other, pick([x, q.relu(x)]), dim=1), next(self.names)),
                S.Pooling(x, kernel=(3, 3), pad=(1, 1), pool_type=pick(["max", "max", "avg"])),
                S.Pooling(S.concat(x, other, dim=2), kernel=(2, 1), stride=(2, 1)),
                pick([rows, q.relu(rows)]),
            ]
        )

    def __call__(self, data):
        pick, values = self.random.choice, [data]
        for _ in range(self.random.randint(2, 5)):
            values.append(self.step(values[-1], pick(values)))
        x = values[-1]
        last = pick([self.conv(x), q.dense(pick([x, S.flatten(x)]), size=32)])
        return S.Group([last, *self.random.sample(values[1:], pick([0, 0, 1, 2]))])


def drawn_model(seed):
    """Some filters are dead, some gammas negative, and some variances tiny like their filters."""
    symbol, args, aux = q.model(Drawing(seed))
    for name, values in args.items():
        if name.endswith("gamma"):
            values[::3] *= -1
        elif name.endswith("weight"):
            values[1] = 0
    nodes = list(q.nodes(symbol).values())
    for norm in (node for node in nodes if node["op"] == "BatchNorm"):
        layer = symbol.get_internals()[f"{norm['name']}_output"].get_children()[0]
        names = layer.get_children().list_outputs()[1:]
        if "common_weight" not in names:
            for values in (*map(args.get, names), aux[f"{norm['name']}_moving_mean"]):
                values[2] *= 1e-3
            aux[f"{norm['name']}_moving_var"][2] = 1e-9
    return symbol, args, aux


@pytest.mark.parametrize("seed", range(24))
def test_the_outputs_stay_near_those_of_float32(seed):
    given, pick = drawn_model(seed), random.Random(seed).choice
    result = q.quantized(
        given,
        ("naive", "entropy", "none")[seed % 3],
        quantized_dtype=pick(["auto", "int8"]),
        quantize_mode=pick(["smart", "full"]),
        quantize_granularity=pick(["tensor-wise", "channel-wise"]),
    )
    assert result[0].list_outputs() == given[0].list_outputs()
    assert not {"Convolution", "FullyConnected"} & q.operators(result[0]).keys()
    for got, want in zip(q.bound(result).outputs, q.bound(given).outputs):
        error = np.sqrt(np.mean(np.square((got - want).asnumpy())))
        assert error < 0.06 * want.asnumpy().std()
