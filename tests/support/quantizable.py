"""Small float32 networks for the quantizer, and what its tests do with them."""

import json
from collections import Counter

import numpy as np

import addback as mx

SHAPE = (4, 8, 10, 10)
S = mx.sym


def conv(x, name, filters=8, kernel=3, **attrs):
    window = {"kernel": (kernel, kernel), "pad": (kernel // 2, kernel // 2)}
    return S.Convolution(x, num_filter=filters, name=name, **window, **attrs)


def unit(x, name, **attrs):
    return S.BatchNorm(conv(x, name, no_bias=True, **attrs), fix_gamma=False, name=f"{name}_bn")


def relu(x, name=None):
    return S.Activation(x, act_type="relu", name=name)


def pool(x, name="pool"):
    return S.Pooling(x, kernel=(2, 2), stride=(2, 2), name=name)


def dense(x, name="fc", size=6, **attrs):
    return S.FullyConnected(x, num_hidden=size, name=name, **attrs)


def residual(x):
    x = pool(relu(unit(x, "stem"), "stem_relu"))
    x = relu(x + unit(relu(unit(x, "a")), "b"))
    x = relu(S.broadcast_add(unit(x, "c"), unit(x, "shortcut", kernel=1)))
    return dense(S.flatten(S.Pooling(x, global_pool=True, pool_type="avg", kernel=(1, 1))))


def inverted(x):
    x = unit(x, "stem")
    y = S.clip(unit(S.clip(unit(x, "wide", kernel=1), 0, 1), "depthwise", num_group=8), 0, 1)
    return S.clip(conv(unit(y, "narrow", kernel=1) + x, "last"), 0, 1)


def leaky(x):
    x = S.LeakyReLU(unit(x, "stem"), slope=0.1)
    return conv(x + S.LeakyReLU(unit(x, "a", num_group=2), slope=0.1), "last")


def preactivated(x):
    x = conv(x, "stem")
    x = x + conv(relu(S.BatchNorm(x, name="bn")), "a")
    return dense(relu(S.BatchNorm(x, name="last_bn")))


def branches(x):
    x = S.relu(conv(x, "stem"))
    signed = conv(x, "b", kernel=1)
    joined = S.concat(relu(conv(x, "a")), signed, relu(signed), dim=1)
    return S.Group([dense(relu(dense(S.flatten(pool(joined)), "hidden", 16))), x, S.tanh(signed)])


def shared(x):
    weight = S.var("weight")
    x = relu(
        conv(relu(conv(x, "a", weight=weight, no_bias=True)), "b", weight=weight, no_bias=True)
    )
    return S.Group([S.BatchNorm(conv(x + x, "c", weight=weight), name="bn"), S.sum(weight)])


def unsigned_addend(x):
    x = relu(conv(x, "stem"))
    return conv(conv(x, "a") + x, "last")


def tokens(x):
    x = S.tanh(dense(S.reshape(x, (0, 8, -1)), "a", 12, flatten=False))
    return dense(relu(dense(x, "b", 12, flatten=False, no_bias=True)), flatten=False)


NETWORKS = residual, inverted, leaky, preactivated, branches, shared, unsigned_addend, tokens


def data(seed=1, shape=SHAPE):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype("f")


def model(network, **shapes):
    symbol, shapes = network(S.var("data")), shapes or {"data": SHAPE}
    random, (args, _, aux) = np.random.default_rng(0), symbol.infer_shape(**shapes)

    def drawn(name, shape):
        if name.endswith(("gamma", "var")):
            return random.uniform(0.5, 1.5, shape)
        return random.normal(0, np.prod(shape[1:]) ** -0.5 if shape[1:] else 0.2, shape)

    return symbol, *(
        {
            name: mx.nd.array(drawn(name, shape))
            for name, shape in zip(names, found)
            if name not in shapes and not name.endswith("label")
        }
        for names, found in ((symbol.list_arguments(), args), (symbol.list_auxiliary_states(), aux))
    )


def quantized(given, mode="naive", **options):
    options.setdefault("calib_data", mx.io.NDArrayIter(data(), batch_size=2))
    return mx.contrib.quantization.quantize_model(*given, calib_mode=mode, **options)


def bound(given, **inputs):
    inputs = inputs or {"data": data()}
    executor = given[0].simple_bind(mx.cpu(), "null", **{k: x.shape for k, x in inputs.items()})
    executor.copy_params_from(*given[1:])
    executor.forward(**inputs)
    return executor


def error(got, want):
    """The largest root mean square among the outputs' differences, relative to their values'."""
    pairs = ((x.asnumpy(), y.asnumpy()) for x, y in zip(got, want, strict=True))
    return max(np.sqrt(np.mean((x - y) ** 2) / np.mean(y**2)) for x, y in pairs)


def nodes(symbol):
    return {node["name"]: node for node in json.loads(symbol.tojson())["nodes"]}


def operators(symbol):
    return Counter(node["op"] for node in json.loads(symbol.tojson())["nodes"])


def ranges(symbol):
    return {
        name: (float(attrs["min_calib_range"]), float(attrs["max_calib_range"]))
        for name, attrs in symbol.attr_dict().items()
        if "min_calib_range" in attrs
    }
