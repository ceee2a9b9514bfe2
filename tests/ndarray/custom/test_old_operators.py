import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx


@pytest.mark.parametrize(
    ("base", "kind"), [(mx.operator.NumpyOp, np.ndarray), (mx.operator.NDArrayOp, mx.nd.NDArray)]
)
@pytest.mark.parametrize("is_loss", [False, True])
def test_an_old_operator_runs_on_its_kind_of_array(base, kind, is_loss):
    class Scale(base):
        def list_arguments(self):
            return ["data", "factor"]

        def infer_shape(self, in_shape):
            return [in_shape[0], (1,)], [in_shape[0]]

        def forward(self, in_data, out_data):
            assert all(isinstance(x, kind) for x in in_data + out_data)
            out_data[0][:] = in_data[0] * in_data[1]

        def backward(self, out_grad, in_data, out_data, in_grad):
            assert len(out_grad) == (not is_loss)
            in_grad[0][:] = in_data[1] * (out_grad[0] if out_grad else out_data[0])

    net = Scale(need_top_grad=not is_loss)(data=mx.sym.var("x"), name="s")
    executor = net.simple_bind(mx.cpu(), x=(2,), grad_req="add")
    assert_array_equal(
        executor.forward(True, x=np.array([1, 2]), s_factor=np.array([3]))[0].asnumpy(), [3, 6]
    )
    for _ in range(2):
        executor.backward(None if is_loss else mx.nd.array([1, -1]))
    assert_array_equal(executor.grad_dict["x"].asnumpy(), [18, 36] if is_loss else [6, -6])


def test_operators_describe_their_arguments():
    found = mx.operator.get_operator_arguments("Dropout")
    assert (found.narg, found.names[:3]) == (len(found.types), ["data", "p", "mode"])
    assert found.types[:2] == ["NDArray-or-Symbol", "float, optional, default=0.5"]
    assert found.types[2].startswith("{'always', 'training'}, optional")
    assert mx.operator.get_operator_arguments("concat").types[0] == "NDArray-or-Symbol[]"
    with pytest.raises(mx.MXNetError, match="Droput"):
        mx.operator.get_operator_arguments("Droput")
