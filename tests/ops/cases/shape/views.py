"""Operators that keep the elements and their order."""

import numpy as np

from .. import ALL, Case, Input

FIXED_SIZE = {"refuses_empty": "numbers of elements differ"}


def view(op, before, after, exceptions=None, **attrs):
    values = np.arange(np.prod(before)).reshape(before)
    inputs = [Input(before, values=values)]
    return Case(
        op,
        inputs,
        attrs,
        fast=True,
        dtypes=ALL,
        expected=values.reshape(after),
        **(exceptions or {}),
    )


CASES = [
    view("_copy", (2, 3), (2, 3)),
    view("BlockGrad", (2, 3), (2, 3), {"no_derivative": "it stops the gradient"}),
    view("Reshape", (2, 3, 4), (4, 3, 2), shape=(4, 0, -1)),
    view("Reshape", (2, 3, 4), (2, 3, 4, 1), shape=(0, -2, 1)),
    view("Reshape", (2, 3, 4), (6, 4), shape=(-3, -2)),
    view("Reshape", (2, 3, 4), (2, 1, 3, 4), FIXED_SIZE, shape=(2, -4, -1, 3, -2)),
    view("Reshape", (2, 3, 4), (6, 4), shape=(-1, 0), reverse=True),
    view(
        "Reshape",
        (2, 3, 4),
        (2, 6, 2),
        {"refuses_empty": "cannot infer a size"},
        target_shape=(9, 0, 2),
        keep_highest=True,
    ),
    view("_reshape_exact", (2, 3), (3, 2), FIXED_SIZE, shape=(3, 2)),
    view("_reshape_exact", (1,), (), FIXED_SIZE, shape=()),
    Case("_reshape_exact", [(0, 3)], {"shape": (2, 0)}),
    view("Flatten", (2, 3, 4), (2, 12)),
    view("Flatten", (3,), (3, 1)),
    view("expand_dims", (2, 3), (2, 3, 1), axis=-1),
    view("squeeze", (1, 3, 1), (3,)),
    view("squeeze", (1, 3, 1), (1, 3), axis=-1),
    view("squeeze", (1, 1), (1,)),
]
