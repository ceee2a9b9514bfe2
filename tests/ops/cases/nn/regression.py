from functools import partial
from math import log

from .. import Case, Input, given

loss = partial(Case, no_derivative="a loss layer makes its own gradient")
svm = partial(loss, refuses_non_finite={"label": "label holds"})

LABEL = Input((4,), 0, 3, whole=True)

CASES = [
    loss(
        "LinearRegressionOutput",
        [(4, 1), (4,)],
    ),
    loss(
        "MAERegressionOutput",
        [(2, 3, 2), (2, 6)],
        {"grad_scale": 2},
    ),
    loss(
        "LogisticRegressionOutput",
        [Input(values=[[0, log(3)]]), Input(values=[[1, 0]])],
        expected=[[0.5, 0.75]],
    ),
    svm(
        "SVMOutput",
        [(4, 3), LABEL],
    ),
    svm(
        "SVMOutput",
        [(4, 3), LABEL],
        {"use_linear": True, "margin": 0.5},
    ),
    *(
        loss(op, given([[1, -2], [4, 3]], [[0, 5], [6, 1]]), expected=[[1, -2], [4, 3]])
        for op in ("LinearRegressionOutput", "MAERegressionOutput")
    ),
    svm("SVMOutput", given([[1, -2], [4, 3]], [1, 0]), expected=[[1, -2], [4, 3]]),
]
