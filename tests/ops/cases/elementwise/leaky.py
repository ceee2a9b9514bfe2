from math import log

from .. import Case, Input


def known(act_type, values, expected, *gamma, others=(), **attrs):
    inputs = [Input(values=x) for x in (values, *gamma)]
    return Case(
        "LeakyReLU", inputs, {"act_type": act_type, **attrs}, expected=expected, others=others
    )


CASES = [
    *(
        Case("LeakyReLU", [(2, 3, 2, 2)], {"act_type": act_type, "slope": slope})
        for act_type, slope in [("leaky", -1.5), ("elu", 0.5), ("selu", 0.25), ("gelu", 0.25)]
    ),
    *(
        Case("LeakyReLU", shapes, {"act_type": "prelu"})
        for shapes in [[(2, 3, 2, 2), (3,)], [(2, 3, 2), (1,)], [(4,), (4,)], [(2, 3), (2, 3)]]
    ),
    Case("LeakyReLU", [(2, 3)], {"act_type": "rrelu"}, training=True),
    known("leaky", [-4, 3], [-1, 3]),
    known("prelu", [[-4, -4], [1, 2]], [[-2, 8], [1, 2]], [0.5, -2]),
    known("rrelu", [-4, 3], [-2, 3], others=[[0.5, 0.5]], lower_bound=0.25, upper_bound=0.75),
    known("elu", [-log(2), 3], [-1, 3], slope=2),
    known("selu", [-100, 1], [-1.7580993408473766, 1.0507009873554805]),
    known("gelu", [-1, 1], [-0.15865525393145707, 0.8413447460685429]),
]
