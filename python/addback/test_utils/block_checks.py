"""Checking a Gluon block's numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from addback import autograd
from addback.core.types import Array
from addback.ndarray.array import NDArray
from addback.test_utils.comparisons import assert_almost_equal


def check_gluon_hybridize_consistency(
    net_builder: Callable[[], Any],
    data_l: Sequence[NDArray],
    numpy_func: Callable[..., Any] | None = None,
    test_grad: bool = True,
    rtol: float = 1e-4,
    atol: float = 1e-4,
) -> None:
    """Assert that a block has the same output and input gradients eagerly and hybridized.

    The output must also be what `numpy_func` gives for the inputs.
    """
    eager, hybridized = net_builder(), net_builder()
    eager.initialize()
    expected = _results(eager, data_l, test_grad)
    for source, target in zip(
        eager.collect_params().values(), hybridized.collect_params().values(), strict=True
    ):
        if source._data is not None:  # else the block never uses it
            target.set_data(source.data())
    hybridized.hybridize()
    for name, found in _results(hybridized, data_l, test_grad).items():
        assert_almost_equal(found, expected[name], rtol, atol, (f"hybridized {name}", "eager"))
    if numpy_func is not None:
        reference = numpy_func(*(x.asnumpy() for x in data_l))
        assert_almost_equal(expected["output"], reference, rtol, atol, ("output", "numpy_func"))


def _results(net: Any, data: Sequence[NDArray], with_gradients: bool) -> dict[str, Array]:
    inputs: list[Any] = [x.copy() for x in data]
    if not with_gradients:
        return {"output": net(*inputs).asnumpy()}
    for x in inputs:
        x.attach_grad()
    with autograd.record():
        output = net(*inputs)
    output.backward(output.detach())
    gradients = {f"gradient {index}": x.grad.asnumpy() for index, x in enumerate(inputs)}
    return {"output": output.asnumpy(), **gradients}
