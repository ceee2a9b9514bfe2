import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback._formats.optimizer_states import loads

WARMUP = {"momentum": 0.9, "batch_scale": 2, "warmup_epochs": 1, "updates_per_epoch": 8}
# The weights after `train`, from MXNet 1.9.1. With momentum, its LARS is right for the first only.
KNOWN = [
    ("lars", {}, [0.999631, -1.99979, 2.83132, 0.552683]),
    ("lars", {"momentum": 0.9, "eta": 0.1, "eps": 0.01}, [0.906986, -1.91845]),
    ("lbsgd", {}, [0.874588, -1.90671, 2.77008, 0.541039]),
    ("lbsgd", WARMUP, [0.834376, -1.82634, 2.69636, 0.604649]),
    ("lbsgd", WARMUP | {"warmup_strategy": "power2"}, [0.858879, -1.85455, 2.74128, 0.586648]),
    ("lbsgd", WARMUP | {"warmup_strategy": "sqrt"}, [0.808525, -1.79205, 2.64896, 0.628172]),
    ("lbsgd", WARMUP | {"warmup_strategy": "lars"}, [0.828411, -1.81539, 2.7202, 0.60239]),
    ("dcasgd", {}, [0.874607, -1.90674, 2.77017, 0.541017]),
    ("nadam", {}, [0.671428, -1.84365, 2.70054, 0.609022]),
    ("adamax", {}, [0.584329, -1.68237, 2.5783, 0.804731]),
    ("ftml", {}, [0.746006, -1.86707, 2.74412, 0.62185]),
    ("signum", {"wd_lh": 0.1}, [0.54415, -1.50271, 2.46127, 0.7874]),
    ("lamb", {"upper_bound": 2}, [0.401931, -1.53075, 2.299, 0.915823]),
]


def train(name, settings, resumes_at=None):
    def fresh():
        common = {"wd": 0.05, "rescale_grad": 0.5, "clip_gradient": 0.4}
        names = {0: "a_weight", 1: "a_gamma"}
        optimizer = mx.optimizer.create(name, param_idx2name=names, **common, **settings)
        return mx.optimizer.get_updater(optimizer)

    update, weights = fresh(), [mx.nd.array([1, -2]), mx.nd.array([3, 0.5])]
    for step in range(6):
        if step == resumes_at:
            saved, update = update.get_states(), fresh()
            update.set_states(saved)
        update.optimizer.lr = 0.1 * 0.9 ** (step + 1)
        update([0, 1], [mx.nd.array([0.5 + i, step - 3]) for i in (0, 1)], weights)
    return mx.nd.concat(*weights, dim=0).asnumpy()


@pytest.mark.parametrize(("name", "settings", "known"), KNOWN, ids=str)
def test_known_weights_with_and_without_resuming(name, settings, known):
    found = train(name, settings)
    assert_allclose(found[: len(known)], known, rtol=1e-5)
    assert_array_equal(train(name, settings, resumes_at=3), found)


def test_sgld_adds_noise_whose_variance_is_the_rate():
    mx.random.seed(0)
    weight = mx.nd.zeros(20_000)
    mx.optimizer.SGLD(learning_rate=0.25).update(0, weight, mx.nd.ones(20_000) * 8, None)
    assert_allclose([weight.asnumpy().mean(), weight.asnumpy().std()], [-1, 0.5], atol=0.02)


def test_adamax_leaves_an_element_without_gradient():
    weight = mx.nd.ones(2)
    mx.optimizer.get_updater(mx.optimizer.Adamax(0.5))(0, mx.nd.array([0, 3]), weight)
    assert_allclose(weight.asnumpy(), [1, 0.5], rtol=1e-6)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_group_adagrad_with_a_sparse_gradient(stype):
    weight, grad = mx.nd.ones((2, 2)).tostype(stype), mx.nd.array([[0, 0], [1, 7]])
    optimizer = mx.optimizer.contrib.GroupAdaGrad(eps=0, learning_rate=5)
    mx.optimizer.get_updater(optimizer)(0, grad.tostype("row_sparse"), weight)
    assert_allclose(weight.asnumpy(), [[1, 1], [0, -6]])


def test_aggregate_num_gives_lists_of_one_dtype():
    class Several(mx.optimizer.Optimizer):
        aggregate_num = 2

        def update(self, index, weight, grad, state):
            seen.append(index)

    seen, arrays = [], [mx.nd.ones(1, dtype=x) for x in ("float32", "float64", *["float32"] * 2)]
    mx.optimizer.get_updater(Several())([0, 1, 2, 3], arrays, arrays)
    assert seen == [[0, 2], [3], [1]]


def test_each_device_counts_its_own_updates_and_copies_keep_them():
    optimizer = mx.optimizer.Adam(param_dict={0: SimpleNamespace(lr_mult=2, wd_mult=1)})
    for device in (0, 1, 0):
        optimizer._set_current_context(device)
        optimizer._update_count(0)
    for twin in (copy.deepcopy(optimizer), pickle.loads(pickle.dumps(optimizer))):
        twin._update_count(0)
        assert twin._all_index_update_counts == {0: {0: 3}, 1: {0: 1}}
    assert optimizer.num_update == 2
    assert copy.deepcopy(optimizer).param_dict is optimizer.param_dict


@pytest.mark.parametrize("library", ["native", "numpy"])
@pytest.mark.parametrize("rule", ["adamw", "lamb"])
def test_a_form_equals_the_plain_step_of_each_weight(rule, library):
    rng, shapes = np.random.default_rng(0), [(3, 7), (40,), (1,)]
    masters, grads, means, variances = (
        [
            mx.nd.array(rng.uniform(0.5, 1, shape).astype("float16")).astype("float32")
            for shape in shapes
        ]
        for _ in range(4)
    )
    wanted = [[x.copy() for x in group] for group in zip(masters, grads, means, variances)]
    weights, halves = ([x.astype("float16") for x in xs] for xs in (masters, grads))
    for rates in ([0.1, 0.2, 0.3], [0.3, 0.1, 0.2]):  # the second call reuses the first one's steps
        arrays, wds = (weights, halves, means, variances, masters), rates[::-1]
        with mx.kernels.prefer(library):
            if rule == "adamw":
                mx.nd.contrib.multi_mp_adamw_update(*arrays, 0.5, rates, wds, [1, 2, 3], weights)
            else:
                mx.nd.contrib.multi_mp_lamb_update(*arrays, [1, 2, 3], rates, wds, weights)
        for i, (w, *others) in enumerate(wanted):
            if rule == "adamw":
                mx.nd.contrib.adamw_update(w, *others, 0.5, rates[i], i + 1, wd=wds[i], out=w)
            else:
                g = mx.nd.lamb_update_phase1(w, *others, t=i + 1, wd=wds[i])
                mx.nd.lamb_update_phase2(w, g, w.norm(), g.norm(), lr=rates[i], out=w)
    for (w, _, mean, _), master, weight, found in zip(wanted, masters, weights, means):
        assert_allclose(master.asnumpy(), w.asnumpy(), atol=1e-6)
        assert_allclose(found.asnumpy(), mean.asnumpy(), atol=1e-6)
        assert_array_equal(weight.asnumpy(), master.asnumpy().astype("float16"))


@pytest.mark.parametrize("rescale", [0, np.inf, np.nan])
def test_adamw_skips_a_step_that_overflowed(rescale):
    arrays = [mx.nd.ones(20) for _ in range(4)]
    mx.nd.contrib.adamw_update(*arrays, rescale, lr=1, eta=1, wd=0.5, out=arrays[0])
    assert_array_equal([x.asnumpy() for x in arrays], 1)


def test_overflow_is_found_and_cleared():
    arrays = [mx.nd.ones(3), mx.nd.array([[np.inf]]).tostype("row_sparse")]
    assert mx.nd.multi_all_finite(*arrays, num_arrays=2).asscalar() == 0
    mx.nd.reset_arrays(*arrays, num_arrays=2)
    assert mx.nd.multi_sum_sq(*arrays, num_arrays=2).asnumpy().tolist() == [0, 0]


def test_the_master_follows_the_momentum_but_is_saved_first():
    update = mx.optimizer.get_updater(mx.optimizer.SGD(0.5, learning_rate=1, multi_precision=True))
    update(0, mx.nd.ones(1, dtype="float16"), mx.nd.full(1, 4, dtype="float16"))
    saved = update.get_states()
    update.set_states(saved)
    assert [x.asscalar() for x in update.states[0]] == [-1, 3]
    assert [x.asscalar() for x in loads(saved)[0][0]] == [3, -1]
