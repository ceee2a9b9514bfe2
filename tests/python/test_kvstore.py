import pytest

import addback as mx


def test_push_replaces_the_value_with_the_sum_unless_there_is_an_updater():
    kv, out = mx.kv.create("local"), mx.nd.zeros(2)
    first = mx.nd.ones(2)
    kv.init(3, first)
    kv.push(3, [first * 2, first * 3])
    kv.pull(3, out=out)
    assert (out.asnumpy().tolist(), first.asnumpy().tolist()) == ([5, 5], [1, 1])
    kv._set_updater(lambda key, total, stored: stored.__iadd__(total * key))
    kv.pushpull(3, first)
    assert first.asnumpy().tolist() == [8, 8]
    assert (kv.rank, kv.num_workers, kv.type) == (0, 1, "local")


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda kv: mx.kv.create("dist_async"), "dist_async"),
        (lambda kv: kv.init("a", mx.nd.ones(2)), "'a' is initialized twice"),
        (lambda kv: kv.push(["a", "b"], [mx.nd.zeros(2)] * 2), "'b' is not initialized"),
        (lambda kv: kv.push("a", mx.nd.ones(3)), r"holds float32\(2,\)"),
        (lambda kv: kv.pull("a"), "needs an NDArray"),
        (lambda kv: kv.save_optimizer_states("states"), "no optimizer"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(misuse, cause):
    kv, out = mx.kv.create(), mx.nd.zeros(2)
    kv.init("a", mx.nd.ones(2))
    with pytest.raises(mx.MXNetError, match=cause):
        misuse(kv)
    kv.pull("a", out=out)
    assert out.asnumpy().tolist() == [1, 1]
