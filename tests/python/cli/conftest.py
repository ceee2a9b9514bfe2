import numpy as np
import pytest

import addback as mx
from addback.cli import main


@pytest.fixture
def addback(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder. Gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(addback):
    """Runs a command line that must fail with an error of one line, and gives that line."""

    def run(line):
        status, _, errors = addback(line)
        assert status in (1, 2)
        assert errors.count("\n") == 1
        return errors

    return run


@pytest.fixture
def save(tmp_path):
    """Saves a symbol as the checkpoint `net`, with random parameters, and gives those."""

    def run(symbol, epoch=0, **shapes):
        executor = symbol.simple_bind(mx.cpu(), "null", **shapes)
        random = np.random.default_rng(epoch)
        args, aux = (
            {
                name: mx.nd.array(random.uniform(0.1, 0.5, array.shape))
                for name, array in arrays.items()
                if name not in shapes and not name.endswith("label")
            }
            for arrays in (executor.arg_dict, executor.aux_dict)
        )
        mx.model.save_checkpoint(tmp_path / "net", epoch, symbol, args, aux)
        return args, aux

    return run


@pytest.fixture
def net():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    x = mx.sym.Activation(mx.sym.BatchNorm(x, name="norm"), act_type="tanh", name="act")
    x = mx.sym.FullyConnected(x, num_hidden=5, name="fc")
    return mx.sym.SoftmaxOutput(x, name="softmax")
