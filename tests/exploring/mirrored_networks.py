"""Small networks whose weights an executor packs or folds, with their formulas in NumPy."""

import numpy as np

import addback as mx

from .mirrored import LARGEST, convolution, convolve, rounding_error, windows

S = mx.sym
STATISTICS = ("gamma", "beta", "mean", "var")
EPS = 2.0 * LARGEST  # so that any element can be a variance


class Convolution:
    has_gradients = True

    def __init__(self, channels):
        self.channels = channels
        self.parameters = {"weight": (channels, channels, 3, 3), "bias": (channels,)}

    def symbol(self):
        return convolution(S, *map(S.var, ("data", "weight", "bias")), num_filter=self.channels)

    def forward(self, data, weight, bias):
        return convolve(data, weight) + bias[:, None, None]

    def backward(self, head, data, weight, bias):
        return {
            "data": convolve(head, weight.swapaxes(0, 1)[..., ::-1, ::-1]),
            "weight": np.tensordot(head, windows(data), ([0, 2, 3], [0, 2, 3])),
            "bias": head.sum((0, 2, 3)),
        }

    def error(self, data, weight, **_):
        return rounding_error(9 * self.channels, data, weight)


class Folded(Convolution):
    has_gradients = False

    def __init__(self, channels):
        super().__init__(channels)
        self.parameters |= dict.fromkeys(STATISTICS, (channels,))

    def symbol(self):
        statistics = map(S.var, STATISTICS)
        return S.relu(S.BatchNorm(super().symbol(), *statistics, eps=EPS, fix_gamma=False))

    def forward(self, data, weight, bias, **statistics):
        gamma, beta, mean, var = (statistics[name][:, None, None] for name in STATISTICS)
        centred = super().forward(data, weight, bias) - mean
        return np.maximum(centred * gamma / np.sqrt(var + EPS) + beta, 0)

    def error(self, data, weight, gamma, **_):
        return super().error(data, weight) * max(np.abs(gamma).max() / np.sqrt(LARGEST), 1)


class Dense(Convolution):
    def symbol(self):
        weight = S.flatten(S.var("weight", shape=self.parameters["weight"]))
        return S.FullyConnected(S.var("data"), weight, S.var("bias"), num_hidden=self.channels)

    def forward(self, data, weight, bias):
        return np.tensordot(data, weight, ([1, 2, 3], [1, 2, 3])) + bias

    def backward(self, head, data, weight, bias):
        return {
            "data": np.tensordot(head, weight, 1),
            "weight": np.tensordot(head.T, data, 1),
            "bias": head.sum(0),
        }


NETWORKS = {"convolution": Convolution, "folded": Folded, "dense": Dense}
