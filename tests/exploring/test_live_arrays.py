"""Any sequence of writes to arrays and executors that share memory gives what NumPy gives."""

import copy
import math
import pickle
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.ndarray.conversion import dlpack_memory

from .mirrored import LARGEST, OPERATORS, Mirrored, rounding_error
from .mirrored_networks import NETWORKS

nd = mx.nd
LAYOUTS = ("default", "nhwc", "chwn", "nChw8c", "nChw16c", "OIhw8i8o")
REQUESTS = ("write", "add", "null")
LIBRARIES = ("native", "onednn", "numpy")
WRITES = ("numpy", "array", "copyto", "+=", "out", "sgd", "initializer", "dlpack", "imported")
COPIES = ("to_layout", "copy", "astype", "pickle", "deepcopy", "file", "from_numpy")
FEEDS = ("forward", "copy_params_from", "update")


class Bound(NamedTuple):
    network: object
    executor: object
    inputs: dict
    gradients: dict  # the request and the array


def is_apart(array, others):
    """Nothing is promised of the order in which an executor writes to arrays that overlap."""
    return not any(np.shares_memory(array.model, other.model) for other in others)


class LiveArrays(RuleBasedStateMachine):
    @initialize(data=st.data())
    def start(self, data):
        self.draw = data.draw
        self.rng = np.random.default_rng(self.draw(st.integers(0, 255)))
        self.channels = self.pick((3, 8, 17))
        self.dtype = self.pick(("float32", "float32", "float32", "float64"))
        self.wholes, self.views, self.loans, self.executors = [], [], [], []
        for rows in (self.channels, self.channels + 2, self.channels + 2):
            values = self.values(self.images(rows))
            self.adopt(self.new(values), values)
        self.bind()

    def pick(self, choices):
        return self.draw(st.sampled_from(list(choices)))

    def pick_live(self, items):
        return items[self.draw(st.integers(0, len(items) - 1))]

    def images(self, rows):
        return (rows, self.channels, 3, 3)

    def values(self, shape):
        return self.rng.integers(-3, 4, shape).astype(np.float64)

    def new(self, values):
        array = nd.array(values, dtype=self.dtype)
        return array.to_layout(self.pick(LAYOUTS)) if array.ndim == 4 else array

    def adopt(self, array, values):
        self.wholes.append(Mirrored(array, np.array(values, np.float64, order="C")))
        return self.wholes[-1]

    def anything(self):
        return self.pick_live(self.wholes + self.views)

    def operand(self, shape):
        """An array of this shape: a live one, some rows of one, or any run of its elements."""
        size = math.prod(shape)
        base = self.pick_live([x for x in self.wholes + self.views if x.model.size >= size])
        # Few places, so that operands often overlap and calls often have the same specs.
        start = min(self.pick((0, 0, 9 * self.channels, 1)), base.model.size - size)
        if base.model.shape == shape:
            return base
        row, rest = divmod(start, size // shape[0])
        if base.model.shape[1:] == shape[1:] and not rest:
            return base[row : row + shape[0]]
        return base.part(start, shape)

    @invariant()
    def arrays_are_their_models(self):
        for each in self.wholes + self.views:
            each.check()
        for memory, lender in self.loans:
            assert_array_equal(memory, lender.model)
        for whole in self.wholes:
            whole.check_padding()
            if np.abs(whole.model).max() > LARGEST:
                whole.array[:] = whole.model[...] = self.values(whole.model.shape)

    @rule()
    def view(self):
        base = self.anything()
        start = self.draw(st.integers(0, len(base.model) - 1))
        rows = base[start : self.draw(st.integers(start + 1, len(base.model)))]
        first = rows[0] if rows.model.ndim > 1 else rows
        detached = Mirrored(base.array.detach(), base.model)
        self.views.append(self.pick_live([rows, first, rows.reshape((-1,)), detached]))

    @rule(route=st.sampled_from(COPIES))
    def duplicate(self, route):
        array, model = self.anything()
        match route:
            case "to_layout":
                array = array.to_layout(self.pick(LAYOUTS) if array.ndim == 4 else "default")
            case "copy":
                array = array.copy()
            case "astype":
                array = array.astype("int32").astype(self.dtype)
            case "pickle":
                array = pickle.loads(pickle.dumps(array))
            case "deepcopy":
                array = copy.deepcopy(array)
            case "file":
                with tempfile.TemporaryDirectory() as folder:
                    nd.save(Path(folder, "x"), {"x": array})
                    array = nd.load(Path(folder, "x"))["x"]
            case "from_numpy":
                memory = array.asnumpy()
                self.loans.append((memory, self.adopt(nd.from_numpy(memory), model)))
                return
        self.adopt(array, model)

    @rule(name=st.sampled_from(list(OPERATORS)), req=st.sampled_from((*REQUESTS, "inplace")))
    def call_with_each_aliasing(self, name, req):
        function, formula = OPERATORS[name]
        operands = [self.operand(self.images(2)) for _ in range(3)]
        with mx.kernels.prefer(self.pick(LIBRARIES)):
            for _ in range(3):
                a, b, out = (self.pick_live(operands) for _ in range(3))
                function(a.array, b.array, out=out.array, req=req)
                out.commit(req, formula(a.model, b.model))
                self.arrays_are_their_models()

    @rule(reqs=st.tuples(*[st.sampled_from(REQUESTS)] * 2))
    def call_with_two_outputs(self, reqs):
        source = self.operand(self.images(2))
        outs = [self.operand(self.images(1)) for _ in reqs]
        with mx.kernels.prefer(self.pick(LIBRARIES)):
            nd.split(source.array, 2, axis=0, out=[out.array for out in outs], req=reqs)
        for out, req, half in zip(outs, reqs, np.split(source.model.copy(), 2)):
            out.commit(req, half)

    @rule(source=st.sampled_from(("number", "numpy", "live")))
    def assign_by_index(self, source):
        array, model = self.anything()
        rows = st.lists(st.integers(0, len(model) - 1), min_size=1, max_size=3, unique=True)
        key = self.draw(basic_indices(model.shape, min_dims=1, allow_newaxis=True) | rows)
        shape = model[key].shape
        assert_array_equal(array[key].asnumpy(), model[key])
        if source == "live" and 0 not in shape:
            value = self.operand(shape)
            array[key], model[key] = value.array, value.model.copy()
        else:
            array[key] = model[key] = 2 if source == "number" else self.values(shape)

    @rule()
    def write_anywhere(self):
        self.write(self.anything())

    def write(self, target):
        array, model = target
        route, values = self.pick(WRITES), self.values(model.shape)
        match route:
            case "numpy":
                array[:] = values
            case "array":
                array[:] = self.new(values)
            case "copyto":
                nd.array(values, dtype="int8").copyto(array)
            case "+=":
                array += self.new(values - model)
            case "out":
                nd.negative(self.new(model - values), out=array, req="add")
            case "sgd":
                mx.optimizer.SGD(learning_rate=1).update(0, array, self.new(model - values), None)
            case "initializer":
                mx.init.Constant(values.flat[0])(mx.init.InitDesc("a_weight"), array)
                values = values.flat[0]
            case "dlpack" | "imported":
                if (shared := self.borrow(target)) is None:
                    return
                if route == "imported" and shared.flags.c_contiguous:
                    shared = nd.from_dlpack(array.to_dlpack_for_write())
                shared[:] = values
        model[...] = values

    def borrow(self, lender):
        """Its memory as a NumPy array, if DLPack can describe it."""
        try:
            return dlpack_memory(lender.array.to_dlpack_for_write())
        except mx.MXNetError:
            assert lender.array.layout != "default"
            assert_array_equal(np.from_dlpack(lender.array), lender.model)
            return None

    @rule()
    def lend(self):
        lender = self.pick_live([*self.pick_live(self.executors).inputs.values(), *self.wholes])
        if (memory := self.borrow(lender)) is not None:
            self.loans.append((memory, lender))

    @precondition(lambda self: self.loans)
    @rule(releases=st.booleans())
    def write_through_loan(self, releases):
        memory, lender = self.loans.pop(0)
        self.run_all()
        memory[...] = lender.model[...] = self.values(memory.shape)
        if not releases:
            self.loans.append((memory, lender))
        del memory
        self.run_all()

    @precondition(lambda self: len(self.executors) < 3)
    @rule()
    def bind(self):
        """A new executor, with the parameters of an earlier one or with any others."""
        network = NETWORKS[self.pick(NETWORKS)](self.channels)
        shapes = {"data": self.images(self.pick((1, 2, 3))), **network.parameters}
        inputs = {name: self.operand(shape) for name, shape in shapes.items()}
        if self.executors and self.draw(st.booleans()):
            earlier = self.pick_live(self.executors).inputs
            inputs |= {name: earlier[name] for name in network.parameters if name in earlier}
        gradients = {}
        for name in shapes if network.has_gradients else ():
            req, grad = self.pick(REQUESTS), self.operand(shapes[name])
            if is_apart(grad, (other for _, other in gradients.values())):
                gradients[name] = req, grad
        arrays = {name: each.array for name, each in inputs.items()}
        with mx.kernels.prefer(self.pick(LIBRARIES)):
            executor = network.symbol().bind(
                mx.cpu(),
                arrays,
                {name: grad.array for name, (_, grad) in gradients.items()},
                {name: req for name, (req, _) in gradients.items()},
                arrays,
            )
        self.executors.append(Bound(network, executor, inputs, gradients))
        self.run(self.executors[-1])

    @precondition(lambda self: len(self.executors) < 4)
    @rule(rows=st.integers(1, 4))
    def reshape(self, rows):
        network, executor, inputs, gradients = self.pick_live(self.executors)
        shape = self.images(rows)
        reshaped = executor.reshape(allow_up_sizing=True, data=shape)

        def resized(old, array):
            if rows > len(old.model):
                return self.adopt(array, np.zeros(shape))
            return Mirrored(array, old.model[:rows])

        inputs = inputs | {"data": resized(inputs["data"], reshaped.arg_dict["data"])}
        if "data" in gradients:
            req, grad = gradients["data"]
            gradients = gradients | {"data": (req, resized(grad, reshaped.grad_dict["data"]))}
        self.executors.append(Bound(network, reshaped, inputs, gradients))
        self.run(self.executors[-1])

    @rule()
    def change_an_input(self):
        self.run_all()
        self.write(self.pick_live([*self.pick_live(self.executors).inputs.values()]))
        self.run_all()

    @rule(route=st.sampled_from(FEEDS))
    def feed(self, route):
        """Values are those from before the call, even if they lie in arrays that it changes."""
        _, executor, inputs, _ = self.pick_live(self.executors)
        self.run_all()
        names = []
        for name in executor.arg_dict:
            if self.draw(st.booleans()) and is_apart(inputs[name], map(inputs.get, names)):
                names.append(name)
        sources = {name: self.operand(inputs[name].model.shape) for name in names}
        given = {name: source.array for name, source in sources.items()}
        for name, values in [(name, source.model.copy()) for name, source in sources.items()]:
            inputs[name].model[...] = values
        match route:
            case "forward":
                executor.forward(**given)
            case "copy_params_from":
                executor.copy_params_from(given)
            case "update":
                executor.arg_dict.update(given)
        self.run_all()

    @rule(is_train=st.booleans())
    def differentiate(self, is_train):
        bound = self.pick_live(self.executors)
        if not bound.gradients:
            return
        head = self.operand(self.run(bound, is_train).shape)
        values = {name: each.model for name, each in bound.inputs.items()}
        expected = bound.network.backward(head.model, **values)
        factors = np.append(values["data"], values["weight"])
        error = rounding_error(9 * self.channels, head.model, factors)
        bound.executor.backward(head.array)
        for name, (req, grad) in bound.gradients.items():
            grad.commit(req, expected[name])
        for _, grad in bound.gradients.values():
            grad.settle(error)

    def run(self, bound, is_train=False):
        values = {name: each.model for name, each in bound.inputs.items()}
        found = bound.executor.forward(is_train)[0].asnumpy()
        error = bound.network.error(**values)
        assert_allclose(found, bound.network.forward(**values), rtol=0, atol=error)
        return found

    def run_all(self):
        for bound in self.executors:
            self.run(bound)


TestLiveArrays = LiveArrays.TestCase
TestLiveArrays.settings = settings(
    max_examples=max(settings.default.max_examples // 3, 1), stateful_step_count=20
)
