import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx


def trained(monitor):
    mx.random.seed(0)
    x = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=8, name="fc")
    x = mx.sym.Dropout(mx.sym.BatchNorm(x, name="bn"), name="drop")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(x, name="softmax"))
    data = np.random.default_rng(0).normal(size=(12, 4))
    module.fit(mx.io.NDArrayIter(data, np.arange(12) % 8, 4), num_epoch=1, monitor=monitor)
    return module


def test_watching_changes_nothing_and_sees_the_real_dropout_mask():
    seen = []
    watched = trained(mx.mon.Monitor(2, lambda x: seen.append(x) or x, "softmax_output"))
    assert len(seen) == 2
    assert_allclose(seen[-1].asnumpy(), watched.get_outputs()[0].asnumpy(), atol=1e-6)
    for got, want in zip(watched.get_params(), trained(None).get_params()):
        for name, array in want.items():
            assert_array_equal(got[name].asnumpy(), array.asnumpy())


def test_an_executor_reports_inputs_outputs_and_arguments_on_the_interval():
    net = mx.sym.square(mx.sym.relu(mx.sym.var("x"), name="a"), name="b")
    executor = net.simple_bind(mx.cpu(), x=(4,))
    monitor = mx.mon.Monitor(2, pattern="b|x", sort=True, monitor_all=True)
    monitor.install(executor)
    reports = []
    for _ in range(2):
        monitor.tic()
        executor.forward(x=np.array([2, -2, -2, -2]))
        reports.append(monitor.toc())
    assert reports == [[(1, "b_input0", "1.0\t"), (1, "b_output", "2.0\t"), (1, "x", "2.0\t")], []]
