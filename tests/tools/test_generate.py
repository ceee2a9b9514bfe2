"""tools/generate, and the stubs as mypy sees them."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

USER_CODE = """\
import addback as mx
x = mx.nd.array([1])
reveal_type(mx.nd.Convolution(x, x, kernel=(3, 3), num_filter=8, no_bias=True, workspace=256))
reveal_type(mx.sym.Convolution(mx.sym.var("data"), kernel=[3, 3], num_filter=8, name="conv"))
reveal_type(mx.nd.zeros(3))
reveal_type(mx.sym.random.normal(shape=3))
reveal_type(mx.nd.contrib.isnan(mx.random.uniform(0, 1, 3, ctx=mx.cpu())))
mx.nd.Convolution(x, kernal=(3, 3))
mx.sym.Activation(mx.sym.var("data"), act_type="rulu")
mx.npx.softmax(mx.np.exp(mx.np.zeros(3)), axes=1)
mx.np.transposed
"""


def generate(root, *arguments):
    command = [sys.executable, "-m", "tools.generate", "--root", root, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_files_are_written_and_a_stale_one_fails_the_check(tmp_path):
    assert generate(tmp_path).returncode == 0
    assert generate(tmp_path, "--check").returncode == 0

    stub = ast.parse((tmp_path / "ndarray" / "_operators.pyi").read_text())
    functions = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef)}
    arguments = [argument.arg for argument in functions["Convolution"].args.args]
    assert arguments[:5] == ["data", "weight", "bias", "kernel", "stride"]
    assert not {"array", "zeros", "maximum"} & functions.keys()

    page = tmp_path / "docs" / "operators.md"
    rows = {row[1].strip(): row[2:5] for row in (x.split("|") for x in page.open()) if row[1:]}
    assert rows["`Convolution`"][1:] == [" native, onednn, numpy "] * 2
    assert "`concat`" in rows["`Concat`"][0]
    assert rows["`argmax`"][2] == " zero "
    assert rows["`_foreach`"][1:] == rows["`SoftmaxActivation`"][1:] == [" composed "] * 2
    assert rows["`_contrib_quantized_conv`"][1:] == [" composed ", " zero "]

    page.write_text("stale")
    result = generate(tmp_path, "--check")
    assert result.returncode == 1 and "stale: docs/operators.md;" in result.stderr
    assert page.read_text() == "stale"


def test_mypy_knows_generated_and_hand_written_functions(tmp_path):
    (tmp_path / "user.py").write_text(USER_CODE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "user.py"]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    found = [line for line in lines if "Revealed" in line or "error:" in line]
    expected = ['.NDArray"', '.Symbol"', '.NDArray"', '.Symbol"', '.NDArray"', '"kernal"', "rulu"]
    expected += ['"axes"', '"transposed"']
    assert len(found) == len(expected), lines
    assert all(part in line for part, line in zip(expected, found)), lines
