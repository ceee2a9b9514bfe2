from .. import Case, Input, scrambled

MATRIX = Input(values=[[1, 2], [3, 4]])

CASES = [
    Case("FullyConnected", [(3, 5), (7, 5), (7,)], {"num_hidden": 7}, fast=True),
    Case("FullyConnected", [(2, 3, 2, 2), (5, 12)], {"num_hidden": 5, "no_bias": True}, fast=True),
    Case(
        "FullyConnected", [(2, 3, 4), (5, 4), (5,)], {"num_hidden": 5, "flatten": False}, fast=True
    ),
    Case("FullyConnected", [(3,), (2, 1), (2,)], {"num_hidden": 2}, fast=True),
    Case(
        "FullyConnected",
        [(3,), (2, 3), (2,)],
        {"num_hidden": 2, "flatten": False},
        fast=True,
        refuses_empty="weight has shape",
    ),
    Case(
        "FullyConnected",
        [Input(values=[[1, 10]]), MATRIX, Input(values=[1, -1])],
        {"num_hidden": 2},
        fast=True,
        expected=[[22, 42]],
    ),
    Case("dot", [(3, 4), (4, 5)], fast=True),
    Case("dot", [(4, 3), (4, 5)], {"transpose_a": True}, fast=True),
    Case("dot", [(3, 4), (5, 4)], {"transpose_b": True}, fast=True),
    Case("dot", [(4, 2, 3), (5, 2, 4)], {"transpose_a": True, "transpose_b": True}, fast=True),
    Case("dot", [(2, 3, 4), (4, 2, 3)], fast=True),
    Case("dot", [(5,), (5,)], fast=True),
    Case("dot", [(2, 3), (3,)], fast=True),
    Case("dot", [(3,), (3, 2)], fast=True),
    Case("dot", [MATRIX, MATRIX], {"transpose_a": True}, fast=True, expected=[[10, 14], [14, 20]]),
    # From MXNet 1.9.1.
    Case(
        "dot",
        [scrambled(2, 3), scrambled(3, 4)],
        fast=True,
        expected=[[4, 10, 5, -19], [16, 9, -2, 1]],
    ),
    Case(
        "dot",
        [scrambled(3, 1, 2), scrambled(2, 2, 3)],
        {"transpose_a": True, "transpose_b": True},
        fast=True,
        expected=[[[[1, 24], [18, -15]], [[5, 6], [6, -15]]]],
    ),
    Case(
        "FullyConnected",
        [scrambled(2, 2, 3), scrambled(3, 6)],
        {"num_hidden": 3, "no_bias": True},
        fast=True,
        expected=[[5, -1, 31], [22, -67, 37]],
    ),
]
