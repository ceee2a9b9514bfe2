"""Train and run a small bound network on the fast kernels, and compare it with the NumPy ones."""

from __future__ import annotations

from typing import Any

import numpy as np

import addback as mx


def run() -> tuple[list[Any], set[str]]:
    net = mx.sym.Convolution(
        mx.sym.var("data"), kernel=(3, 3), pad=(1, 1), num_filter=16, name="conv"
    )
    net = mx.sym.Activation(mx.sym.BatchNorm(net, fix_gamma=False, name="norm"), act_type="tanh")
    net = mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2), pool_type="avg")
    net = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=5, name="dense"), name="loss")
    executor = net.simple_bind(mx.cpu(), grad_req="add", data=(4, 8, 8, 8))
    random = np.random.default_rng(0)
    for name, array in executor.arg_dict.items():
        array[:] = np.arange(4) if name == "loss_label" else random.uniform(-0.3, 0.3, array.shape)
    executor.forward(is_train=True)
    executor.backward()
    results = [executor.outputs[0].asnumpy(), executor.grad_dict["conv_weight"].asnumpy()]
    return results, {step.library for step in executor.plan().steps}


def main() -> None:
    fast, libraries = run()
    with mx.kernels.prefer("numpy"):
        reference, _ = run()
    for got, want in zip(fast, reference):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-4)
    if "onednn" not in libraries:
        raise SystemExit(f"oneDNN did not run; the plan used {libraries}")
    print(f"addback {mx.__version__} at {mx.__file__} works with NumPy {np.__version__}")


if __name__ == "__main__":
    main()
