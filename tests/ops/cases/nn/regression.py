from math import log

from .. import Case, Input, given

LABEL = Input((4,), 0, 3, whole=True)

CASES = [
    Case("LinearRegressionOutput", [(4, 1), (4,)], smooth=False),
    Case("MAERegressionOutput", [(2, 3, 2), (2, 6)], {"grad_scale": 2}, smooth=False),
    Case(
        "LogisticRegressionOutput",
        [Input(values=[[0, log(3)]]), Input(values=[[1, 0]])],
        smooth=False,
        expected=[[0.5, 0.75]],
    ),
    Case("SVMOutput", [(4, 3), LABEL], smooth=False),
    Case("SVMOutput", [(4, 3), LABEL], {"use_linear": True, "margin": 0.5}, smooth=False),
    *(
        Case(
            op, given([[1, -2], [4, 3]], [[0, 5], [6, 1]]), smooth=False, expected=[[1, -2], [4, 3]]
        )
        for op in ("LinearRegressionOutput", "MAERegressionOutput")
    ),
    Case("SVMOutput", given([[1, -2], [4, 3]], [1, 0]), smooth=False, expected=[[1, -2], [4, 3]]),
]
