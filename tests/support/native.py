"""Running one symbol on the native kernels, in guarded memory, against float64 NumPy."""

from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pytest
from support.plans import poison_memory

import addback as mx
from addback.core.cache import clear_caches
from addback.ndarray.autograd import rules
from addback.ops.lowering import cache
from addback.ops.native import algorithms
from addback.testing.guards import guarded, memory_faults, poison


class Run(NamedTuple):
    threads: int = 1
    requests: tuple[str, ...] = ("write",)  # dealt to the arguments in turn
    layout: str = "channels last"  # of the images, which the kernels then use where they lie


def forget_lowerings():
    cache.CALLS.clear()
    rules._TRACED.clear()
    clear_caches()


@contextmanager
def on_threads(count):
    before = mx.get_num_threads()
    mx.set_num_threads(count)
    forget_lowerings()
    try:
        yield
    finally:
        mx.set_num_threads(before)
        forget_lowerings()


def busy_share(pieces, threads):
    """Of the threads' time, if the pieces are equal."""
    return pieces / (max(1, -(-pieces // threads)) * threads)


@contextmanager
def forced(threads, tile=0):
    """Convolutions of any size use all these threads, and Winograd this tile (0 for direct)."""
    with pytest.MonkeyPatch.context() as patch, mx.kernels.prefer("native"), on_threads(threads):
        patch.setattr(algorithms, "SERIAL_FLOPS", 0)
        patch.setattr(algorithms, "_tile_size", lambda *_: tile)
        yield


def kernels_of(executor, op="Convolution"):
    """The (library, detail) of each kernel of an operator, without those that only assist it."""
    steps = [step for step in executor.plan().steps if step.kind == "kernel" and op in step.op]
    helpers = ("bias", "pixels that no window reads", "fold_factors", "fold_bias")
    return {(step.library, step.detail) for step in steps if step.detail not in helpers}


def relative_error(found, wanted):
    """The largest error, as a share of the largest element or of 1. NaN if `found` has one."""
    return np.abs(found - wanted).max() / max(np.abs(wanted).max(), 1)


class Problem:
    """A symbol with one output, seeded operands, and all that float64 makes of them."""

    def __init__(self, symbol, shape, training=True, transform=lambda data: data):
        self.symbol, self.training = symbol, training
        self.arguments, self.states = symbol.list_arguments(), symbol.list_auxiliary_states()
        shapes, (output_shape,), state_shapes = symbol.infer_shape(data=shape)
        rng = np.random.default_rng(shape)
        values = {name: rng.standard_normal(s) for name, s in zip(self.arguments, shapes)}
        values |= {name: rng.uniform(0.5, 1.5, s) for name, s in zip(self.states, state_shapes)}
        values |= {n: x / np.sqrt(x[0].size) for n, x in values.items() if n.endswith("weight")}
        values["data"] = transform(values["data"])
        self.values = {name: x.astype("float32") for name, x in values.items()}
        self.head = rng.standard_normal(output_shape).astype("float32")

        exact = {name: mx.nd.array(x, dtype="float64") for name, x in self.values.items()}
        grads = {name: mx.nd.zeros_like(exact[name]) for name in self.arguments}
        with mx.kernels.prefer("numpy"):
            executor = self._bind(exact, grads, "write")
        self.output = executor.forward(is_train=training)[0].asnumpy()
        executor.backward(mx.nd.array(self.head, dtype="float64"))
        self.gradients = {name: grad.asnumpy() for name, grad in grads.items()}
        self.new_states = {name: exact[name].asnumpy() for name in self.states}

    def check_executor(self, run, tolerance):
        """Forward and backward. Returns the executor."""
        inputs = self._inputs(run)
        requests = dict(zip(self.arguments, cycle(run.requests)))
        grads = {n: _destination(n, self.values[n].shape, req, run) for n, req in requests.items()}
        executor = self._bind(_arrays(inputs), _arrays(grads), requests)
        poison_memory(executor, executor.plan())
        executor.outputs[0][:] = np.nan
        output = executor.forward(is_train=self.training)[0].asnumpy()
        executor.backward(mx.nd.array(self.head))

        assert relative_error(output, self.output) <= tolerance, "output"
        for name, req in requests.items():
            _settle(f"gradient of {name}", grads[name], req, self.gradients[name], tolerance)
        self._check_memory(inputs, {f"gradient of {n}": x for n, x in grads.items()}, tolerance)
        return executor

    def check_call(self, function, run, tolerance):
        """`function` does imperatively what the symbol does. Its output takes the first request."""
        inputs, req = self._inputs(run), run.requests[0]
        out = _destination("data", self.output.shape, req, run)
        with mx.autograd.pause(train_mode=self.training):
            function(*_arrays(inputs).values(), out=out.array, req=req)
        _settle("out", out, req, self.output, tolerance)
        self._check_memory(inputs, {"out": out}, tolerance)

    def _inputs(self, run):
        return {n: guarded(x, _layout(n, run), is_input=True) for n, x in self.values.items()}

    def _bind(self, arrays, grads, requests):
        args, states = ({n: arrays[n] for n in names} for names in (self.arguments, self.states))
        return self.symbol.bind(mx.cpu(), args, grads, requests, states)

    def _check_memory(self, inputs, results, tolerance):
        for name, values in self.new_states.items():
            _settle(name, inputs[name], "write", values, tolerance)
        assert list(memory_faults(inputs | results)) == []


def _layout(name, run):
    return run.layout if name in ("data", "residual") else "byte range"


def _arrays(named):
    return {name: placed.array for name, placed in named.items()}


def _destination(name, shape, req, run):
    old = (np.arange(np.prod(shape), dtype="float32") % 3 + 1).reshape(shape)
    return guarded(poison(shape, "float32") if req == "write" else old, _layout(name, run))


def _settle(name, placed, req, wanted, tolerance):
    """Check a destination's values, and leave its margins to `memory_faults`."""
    if req != "null":
        found = placed.array.asnumpy()
        old = placed.memory.model[placed.span].reshape(placed.shape) if req == "add" else 0
        assert relative_error(found, old + wanted) <= tolerance, name
        placed.expect("write", found, 0)
