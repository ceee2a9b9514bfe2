"""A job on addback or MXNet: the same code, given the one module or the other as `mx`."""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import chain
from typing import Any

from tools.benchmark.job import WEIGHT_DECAY, Array, Job, Runner


def bind(mx: Any, job: Job, inputs: dict[str, Array], values: Iterable[tuple[str, Array]]) -> Any:
    symbol = mx.sym.load(str(job.graph))
    requests = {
        name: job.mode if job.trains and name not in inputs else "null"
        for name in symbol.list_arguments()
    }
    shapes = {name: value.shape for name, value in inputs.items()}
    executor = symbol.simple_bind(mx.cpu(), grad_req=requests, **shapes)
    for name, value in values:
        (executor.arg_dict if name in requests else executor.aux_dict)[name][:] = value
    return executor


def bind_quantized(mx: Any, job: Job, inputs: dict[str, Array]) -> Any:
    """Calibrated on the first image."""
    arguments, states = (
        {name: mx.nd.array(value) for name, value in job.load(group)}
        for group in ("parameters", "states")
    )
    symbol, arguments, states = mx.contrib.quantization.quantize_model_mkldnn(
        mx.sym.load(str(job.graph)),
        arguments,
        states,
        label_names=None,
        calib_mode="naive",
        calib_data=mx.io.NDArrayIter(inputs["data"][:1], batch_size=1),
        quantized_dtype="auto",
    )
    arguments |= {name: mx.nd.array(value) for name, value in inputs.items()}
    return symbol.bind(mx.cpu(), arguments, grad_req="null", aux_states=states)


def forward(executor: Any, inputs: dict[str, Array], is_train: bool) -> None:
    for name, value in inputs.items():
        executor.arg_dict[name][:] = value
    executor.forward(is_train=is_train)


def prepare(mx: Any, job: Job) -> Runner:
    inputs = dict(job.load("inputs"))
    if job.mode == "int8":
        executor = bind_quantized(mx, job, inputs)
    else:
        executor = bind(mx, job, inputs, chain(job.load("parameters"), job.load("states")))

    def infer() -> list[Array]:
        forward(executor, inputs, is_train=False)
        return [output.asnumpy() for output in executor.outputs]

    if not job.trains:
        return Runner(infer)
    heads = [mx.nd.array(head) for _, head in job.load("heads")]
    weights = [array for name, array in executor.arg_dict.items() if name not in inputs]

    def train() -> list[Array]:
        for weight in weights:
            weight *= WEIGHT_DECAY
        forward(executor, inputs, is_train=True)
        executor.backward(heads)
        mx.nd.waitall()  # MXNet's outputs are ready before its gradients are.
        return [output.asnumpy() for output in executor.outputs]

    return Runner(train, lambda name: executor.grad_dict[name].asnumpy())


def first_run(mx: Any, job: Job) -> tuple[float, list[Array]]:
    """The seconds from the graph file to the first outputs, and those outputs."""
    inputs, values = dict(job.load("inputs")), [*job.load("parameters"), *job.load("states")]
    start = time.perf_counter()
    executor = bind(mx, job, inputs, values)
    forward(executor, inputs, is_train=False)
    outputs = [output.asnumpy() for output in executor.outputs]
    return time.perf_counter() - start, outputs
