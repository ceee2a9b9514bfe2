"""foreach, while_loop and cond in graphs, against the same Python run under autograd."""

import json

import numpy as np
import pytest

import addback as mx


def recurrence(F, x, w, s):
    def step(row, states):
        hidden = F.tanh(F.dot(states[0], w) + row)
        return [hidden * 2, row], [hidden, states[1] + hidden]

    (doubled, rows), (last, total) = F.contrib.foreach(step, x, [s, s * 3])
    return [doubled, rows, last, total]


def nested(F, x, w, s):
    def inner(line, total):
        return [], total * F.sum(w, axis=0) + line

    def outer(row, state):
        _, total = F.contrib.foreach(inner, row, F.sum(state, axis=0))
        return total, F.contrib.cond(F.sum(row) > 0, lambda: state * row, lambda: state - 1)

    return list(F.contrib.foreach(outer, x, s))


def until_large(F, x, w, s):
    def step(count, value):
        return F.sum(value * value), [count + 1, F.dot(value, w) + F.sum(x, axis=0)]

    norms, (_, value) = F.contrib.while_loop(
        lambda count, value: count < 3, step, [F.zeros((1,)), s], max_iterations=5
    )
    return [norms, value]


def unused_operands(F, x, w, s):
    outputs, state = F.contrib.foreach(lambda rows, state: (rows[1], w), [x * 2, x], w * 0)
    _, kept = F.contrib.while_loop(
        lambda a, b: F.sum(a) > 99, lambda a, b: (None, [s, s]), [s, s], 2
    )
    return [outputs, state, kept[1]]


def masked(F, x, w, s):
    rows = F.contrib.boolean_mask(x, F.sum(x, axis=(1, 2)) > 0)
    products = F.dot(rows, w)
    again = F.contrib.boolean_mask(
        products, F.sum(w, axis=0) > F.min(F.sum(w, axis=0)).broadcast_to((3,)), axis=2
    )
    return [again, F.broadcast_mul(rows, F.expand_dims(s, 0)), s]


def blocked_gradients(F, x, w, s):
    def step(number, states):
        frozen, replaced, count = states
        value = F.broadcast_mul(F.stop_gradient(frozen), number) + F.cast(count, "float32")
        return value * replaced, [frozen * 2, value * F.dot(s, w), count + 1]

    first = [s, s * s, F.zeros((2, 3), dtype="int32")]
    outputs, states = F.contrib.foreach(step, F.sum(x, axis=(1, 2)) / 4, first)
    return [outputs, *states[:2]]


PROGRAMS = [recurrence, nested, until_large, unused_operands, masked, blocked_gradients]


@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_saved_graph_computes_what_its_python_does(program, req):
    rng, shapes = np.random.default_rng(0), {"x": (4, 2, 3), "w": (3, 3), "s": (2, 3)}
    net = mx.sym.load_json(mx.sym.Group(program(mx.sym, *map(mx.sym.var, shapes))).tojson())
    exe = net.simple_bind(mx.cpu(), grad_req=req, **shapes)
    for _ in range(3):
        arrays = {name: mx.nd.array(rng.normal(size=shape)) for name, shape in shapes.items()}
        for name, array in arrays.items():
            array.attach_grad(req)
            array.grad[:] = exe.grad_dict[name]
        with mx.autograd.record():
            expected = program(mx.nd, *arrays.values())
        heads = [mx.nd.array(rng.normal(size=y.shape)) for y in expected]
        mx.autograd.backward(expected, heads)
        outputs = exe.forward(is_train=True, **arrays)
        exe.backward(heads)
        pairs = [*zip(outputs, expected), *((exe.grad_dict[n], x.grad) for n, x in arrays.items())]
        for found, wanted in pairs:
            np.testing.assert_allclose(found.asnumpy(), wanted.asnumpy(), 1e-4, 1e-5)


def test_a_loop_has_known_values_and_zeros_after_its_last_step():
    for F, start in ((mx.nd, mx.nd.ones(1)), (mx.sym, mx.sym.ones(1))):
        powers, last = F.contrib.while_loop(lambda x: x < 5, lambda x: (x, x * 2), start, 5)
        values = [y.asnumpy() if F is mx.nd else y.eval()[0].asnumpy() for y in (powers, last)]
        assert (values[0].ravel().tolist(), values[1].tolist()) == ([1, 2, 4, 0, 0], [8])


def test_a_weight_gets_the_terms_of_all_steps_though_the_start_state_has_no_gradient():
    x, w, s = map(mx.sym.var, "xws")
    _, last = mx.sym.contrib.foreach(lambda row, state: ([], state * w + row), x, s)
    exe = last.simple_bind(mx.cpu(), grad_req={"w": "write"}, x=(3, 1), w=(1,), s=(1,))
    exe.forward(is_train=True, x=np.zeros((3, 1)), w=np.array([2]), s=np.ones(1))
    exe.backward(mx.nd.ones(1))
    assert exe.grad_dict["w"].asscalar() == 3 * 2**2


def test_a_sparse_output_of_a_body_is_stacked_densely():
    def step(row, state):
        return mx.sym.cast_storage(row, "csr"), state

    stacked, _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), [])
    x = np.arange(12).reshape(3, 2, 2) % 3
    assert np.array_equal(stacked.eval(x=mx.nd.array(x))[0].asnumpy(), x)


def test_a_long_loop_stacks_its_steps_in_order():
    sums, _ = mx.nd.contrib.foreach(lambda x, s: (x + s, x + s), mx.nd.arange(150), mx.nd.zeros(1))
    assert sums.asnumpy().ravel().tolist() == np.arange(150).cumsum().tolist()


def test_backward_sees_the_dropout_of_forward_and_states_move_once():
    def step(row, state):
        return [mx.sym.Dropout(row, 0.5), mx.sym.BatchNorm(row, momentum=0.5, name="norm")], state

    (dropped, normed), _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), [])
    exe = mx.sym.Group([dropped, normed]).simple_bind(mx.cpu(), x=(2, 50, 1))
    first = exe.forward(is_train=True, x=np.ones((2, 50, 1)))[0].asnumpy()
    exe.backward([mx.nd.ones((2, 50, 1)), mx.nd.zeros((2, 50, 1))])
    assert set(first.flat) == {0, 2} and not np.array_equal(*first)
    assert np.array_equal(exe.grad_dict["x"].asnumpy(), first)
    assert exe.arg_dict["norm_moving_mean"].asnumpy().tolist() == [0.75]
    assert not np.array_equal(exe.forward(is_train=True)[0].asnumpy(), first)


def test_the_branch_that_is_not_taken_gives_no_gradient():
    x = mx.sym.var("x")
    net = mx.sym.contrib.cond(x > 0, lambda: mx.sym.sqrt(x), lambda: x * 3)
    exe = net.simple_bind(mx.cpu(), x=(1,))
    exe.forward(is_train=True, x=mx.nd.array([-4]))
    exe.backward(mx.nd.ones(1))
    assert exe.grad_dict["x"].asscalar() == 3


def test_weights_and_start_states_are_inferred_through_a_body():
    def step(row, state):
        new = sum(
            mx.sym.FullyConnected(x, num_hidden=5, name=n) for x, n in ((row, "i"), (state, "h"))
        )
        return new, new

    net, _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), mx.sym.var("start"))
    arguments, outputs, _ = net.infer_shape(x=(7, 2, 3))
    shapes = dict(zip(net.list_arguments(), arguments))
    assert (shapes["start"], shapes["h_weight"], outputs) == ((2, 5), (5, 5), [(7, 2, 5)])


def test_a_state_that_changes_shape_is_refused():
    net, _ = mx.sym.contrib.foreach(
        lambda x, s: (x, mx.sym.concat(s, x, dim=0)), *map(mx.sym.var, "xs")
    )
    with pytest.raises(mx.MXNetError, match=r"turns state 0 from \(1,\) into \(3,\)"):
        net.infer_shape(x=(4, 2), s=(1,))


@pytest.mark.parametrize(
    "name, text",
    [("in_data_locs", "[5]"), ("remain_locs", "[]"), ("num_out_data", "0"), ("num_outputs", "9")],
)
def test_a_damaged_loop_is_refused_as_it_loads(name, text):
    graph = json.loads(recurrence(mx.sym, *map(mx.sym.var, "xws"))[0].tojson())
    graph["nodes"][-1]["attrs"][name] = text
    with pytest.raises(mx.MXNetError, match="_foreach"):
        mx.sym.load_json(json.dumps(graph))


def test_a_mask_that_selects_nothing_gives_no_rows():
    assert mx.nd.contrib.boolean_mask(mx.nd.ones((3, 2)), mx.nd.zeros(3)).shape == (0, 2)
