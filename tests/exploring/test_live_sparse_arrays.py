"""Any sequence of writes between live arrays of every storage type gives what NumPy gives."""

import pickle

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from numpy.testing import assert_array_equal

import addback as mx
from addback.core.spec import STYPES

nd = mx.nd
SIDE, LARGEST = 5, 200  # products and their sums stay exact in float32
STYPE_OF = STYPES * 2
OPERATORS = [
    (nd.elemwise_add, np.add),
    (nd.elemwise_sub, np.subtract),
    (nd.elemwise_mul, np.multiply),
    (nd.dot, np.dot),
    (lambda a, b, **to: nd.dot(a, b, transpose_a=True, **to), lambda a, b: a.T @ b),
    (lambda a, b, **to: nd.add_n(a, b, a, **to), lambda a, b: 2 * a + b),
    (lambda a, b, **to: nd.identity(a, **to), lambda a, b: a),
    (lambda a, b, **to: nd.relu(a, **to), lambda a, b: a.clip(0)),
    (lambda a, b, **to: nd.zeros_like(a, **to), lambda a, b: 0 * a),
]
places = st.integers(0, len(STYPE_OF) - 1)
requests = st.sampled_from(["write", "add", "null"])
libraries = st.sampled_from(["native", "numpy"])


class LiveSparseArrays(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 255), dtype=st.sampled_from(["float32", "float32", "float64"]))
    def start(self, seed, dtype):
        self.rng = np.random.default_rng(seed)
        self.models = [self.values() for _ in STYPE_OF]
        self.arrays = [nd.array(x, dtype=dtype).tostype(s) for x, s in zip(self.models, STYPE_OF)]

    def values(self):
        return self.rng.integers(-2, 3, (SIDE, SIDE)) * self.rng.integers(0, 2, (SIDE, 1))

    def commit(self, place, req, values):
        old = self.models[place]
        self.models[place] = {"write": values, "add": old + values, "null": old}[req]

    @invariant()
    def arrays_are_their_models(self):
        for place, array in enumerate(self.arrays):
            assert array.stype == STYPE_OF[place]
            if array.stype != "default":
                array.check_format()
            assert_array_equal(array.asnumpy(), self.models[place])
            if abs(self.models[place]).max() > LARGEST:
                array[:] = self.models[place] = self.values()

    @rule(
        pair=st.sampled_from(OPERATORS),
        a=places,
        b=places,
        out=places,
        req=requests,
        library=libraries,
    )
    def call(self, pair, a, b, out, req, library):
        with mx.kernels.prefer(library):
            pair[0](self.arrays[a], self.arrays[b], out=self.arrays[out], req=req)
        self.commit(out, req, pair[1](self.models[a], self.models[b]))

    @rule(source=places, to=places, adds=st.booleans())
    def assign(self, source, to, adds):
        if adds:
            self.arrays[to] += self.arrays[source]
        else:
            self.arrays[to][:] = self.arrays[source]
        self.commit(to, "add" if adds else "write", self.models[source])

    @rule(source=places, to=places)
    def replace_by_a_copy(self, source, to):
        self.arrays[to] = pickle.loads(pickle.dumps(self.arrays[source])).tostype(STYPE_OF[to])
        self.commit(to, "write", self.models[source])

    @rule(order=st.permutations(range(len(STYPE_OF))), req=requests)
    def differentiate(self, order, req):
        (x, w, head, grad), symbol = order[:4], mx.sym.var("w")
        args = {"x": self.arrays[x], "w": self.arrays[w]}
        symbol = mx.sym.dot(mx.sym.var("x"), symbol) + symbol
        executor = symbol.bind(mx.cpu(), args, {"w": self.arrays[grad]}, {"w": req})
        x, w, slope = (self.models[place] for place in (x, w, head))
        assert_array_equal(executor.forward(True)[0].asnumpy(), x @ w + w)
        executor.backward(self.arrays[head])
        self.commit(grad, req, x.T @ slope + slope)


TestLiveSparseArrays = LiveSparseArrays.TestCase
TestLiveSparseArrays.settings = settings(
    max_examples=max(settings.default.max_examples // 3, 1), stateful_step_count=20
)
