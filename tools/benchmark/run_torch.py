"""A job on eager PyTorch, with channels last and in place wherever that is safe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from tools.benchmark.job import WEIGHT_DECAY, Array, Job, Runner
from tools.benchmark.layers import Layer, read_layers
from tools.benchmark.recurrent import lstm_layers

# These give fresh memory, and their gradients do not read it.
OVERWRITABLE = {"convolution", "batch_norm", "dense", "linear", "add"}


def tensor(array: Array) -> Any:
    value = torch.from_numpy(array)
    return value.contiguous(memory_format=torch.channels_last) if array.ndim == 4 else value


def function(layer: Layer, spare: list[bool], trains: bool) -> Callable[..., Any]:
    """The layer as a function of its inputs. It may overwrite those that are `spare`."""
    option = layer.options

    def batch_norm(x: Any, gamma: Any, beta: Any, mean: Any, variance: Any) -> Any:
        gamma, rate = None if option["fix_gamma"] else gamma, 1 - option["momentum"]
        return functional.batch_norm(x, mean, variance, gamma, beta, trains, rate, option["eps"])

    def convolution(x: Any, weight: Any, bias: Any = None) -> Any:
        return functional.conv2d(x, weight, bias, *window[1:], option["dilate"], option["groups"])

    def add(x: Any, y: Any) -> Any:
        return x.add_(y) if spare[0] else y.add_(x) if spare[1] else x + y

    def attention(x: Any) -> Any:
        steps, batch, _ = x.shape
        parts = x.reshape(steps, batch, option["heads"], 3, -1).permute(3, 1, 2, 0, 4).unbind()
        context = functional.scaled_dot_product_attention(*parts)
        return context.permute(2, 0, 1, 3).reshape(steps, batch, -1)

    def lstm(x: Any, flat: Any, *states: Any) -> Any:
        layers = lstm_layers(flat, option["layers"], option["units"], torch.split)
        weights = [weight for layer in layers for weight in layer]
        return torch.lstm(x, states, weights, True, len(layers), 0.0, trains, False, False)[0]

    def layer_norm(x: Any, gamma: Any, beta: Any) -> Any:
        return functional.layer_norm(x, gamma.shape, gamma, beta, option["eps"])

    def bilinear(x: Any) -> Any:
        return functional.interpolate(x, option["size"], mode="bilinear", align_corners=True)

    window = [option.get(name) for name in ("kernel", "stride", "pad")]
    functions: dict[str, Callable[..., Any]] = {
        "add": add,
        "attention": attention,
        "avg_pool": lambda x: functional.avg_pool2d(x, *window, False, option["count_pad"]),
        "batch_norm": batch_norm,
        "bilinear": bilinear,
        "broadcast_add": torch.add,
        "clip": lambda x: functional.hardtanh(x, option["low"], option["high"], spare[0]),
        "concat": lambda *xs: torch.cat(xs, option["axis"]),
        "convolution": convolution,
        "dense": lambda x, *weights: functional.linear(torch.flatten(x, 1), *weights),
        "embedding": lambda x, table: functional.embedding(x.long(), table),
        "flatten": partial(torch.flatten, start_dim=1),
        "gelu": functional.gelu,
        "global_avg_pool": partial(functional.adaptive_avg_pool2d, output_size=1),
        "global_max_pool": partial(functional.adaptive_max_pool2d, output_size=1),
        "identity": lambda x: x,
        "layer_norm": layer_norm,
        "leaky_relu": lambda x: functional.leaky_relu(x, option["slope"], spare[0]),
        "linear": functional.linear,
        "log_softmax": lambda x: torch.log_softmax(x, option["axis"]),
        "lstm": lstm,
        "max_pool": lambda x: functional.max_pool2d(x, *window, ceil_mode=option["ceil"]),
        "nearest": lambda x: functional.interpolate(x, scale_factor=option["scale"]),
        "relu": partial(functional.relu, inplace=spare[0]),
        "reshape": lambda x: x.reshape([n or x.shape[i] for i, n in enumerate(option["shape"])]),
        "sigmoid": torch.sigmoid,
        "softmax": lambda x: torch.softmax(x, option["axis"]),
        "tanh": torch.tanh,
        "transpose": lambda x: x.permute(option["axes"]),
    }
    return functions[layer.kind]


def network(job: Job) -> Callable[[dict[str, Any]], list[Any]]:
    """A function from the variables to the outputs. It drops each value after its last use."""
    layers, outputs = read_layers(job.graph)
    readers = Counter([*outputs, *(name for layer in layers for name in layer.inputs)])
    spare = {x.output for x in layers if x.kind in OVERWRITABLE and readers[x.output] == 1}
    program = []
    for layer in layers:
        readers.subtract(layer.inputs)
        call = function(layer, [name in spare for name in layer.inputs], job.trains)
        program.append((layer, call, {name for name in layer.inputs if not readers[name]}))

    def run(values: dict[str, Any]) -> list[Any]:
        for layer, call, finished in program:
            values[layer.output] = call(*[values[name] for name in layer.inputs])
            for name in finished:
                del values[name]
        return [values[name] for name in outputs]

    return run


def prepare(job: Job) -> Runner:
    run, inputs = network(job), dict(job.load("inputs"))
    weights = {k: tensor(v).requires_grad_(job.trains) for k, v in job.load("parameters")}
    held = weights | {name: tensor(value) for name, value in job.load("states")}

    def forward() -> list[Any]:
        return run(held | {name: tensor(value) for name, value in inputs.items()})

    def infer() -> list[Array]:
        with torch.inference_mode():
            return [output.numpy() for output in forward()]

    if not job.trains:
        return Runner(infer)
    heads = [tensor(head) for _, head in job.load("heads")]

    def train() -> list[Array]:
        with torch.no_grad():
            for weight in weights.values():
                weight.mul_(WEIGHT_DECAY)
                if job.mode == "write":
                    weight.grad = None
        outputs = forward()
        torch.autograd.backward(outputs, heads)
        return [output.detach().numpy() for output in outputs]

    return Runner(train, lambda name: weights[name].grad.numpy())
