import numpy as np
import pytest

import addback as mx


def difference():
    return (mx.sym.var("a") - mx.sym.var("b")).bind(
        mx.cpu(), {"a": mx.nd.array([5, 7]), "b": mx.nd.array([1, 2])}
    )


@pytest.mark.parametrize(
    ("seen_as", "expected"),
    [
        (lambda x: x, [-4, -5]),
        (np.from_dlpack, [-4, -5]),
        (lambda x: np.from_dlpack(x)[::-1], [-5, -4]),
    ],
)
def test_arguments_can_be_swapped(seen_as, expected):
    executor = difference()
    a, b = map(seen_as, executor.arg_arrays)
    assert executor.forward(a=b, b=a)[0].asnumpy().tolist() == expected


def test_a_value_that_is_no_number_changes_nothing():
    executor = difference()
    with pytest.raises(mx.MXNetError, match=r"argument 'b': .*could not convert string"):
        executor.copy_params_from({"a": np.zeros(2), "b": np.array(["x", "y"])})
    assert executor.arg_dict["a"].asnumpy().tolist() == [5, 7]


def test_merging_into_the_arguments_copies_too():
    executor = mx.sym.square(mx.sym.var("x")).simple_bind(mx.cpu(), x=(1,))
    executor.arg_dict |= {"x": mx.nd.array([3])}
    assert executor.forward()[0].asscalar() == 9
