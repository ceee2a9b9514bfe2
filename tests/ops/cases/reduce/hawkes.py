import math

from .. import Case, Input, given, indices


def positive(*shape):
    return Input(shape, low=0.25, high=1)


# One event at time 1, with the decay rate log(2): the memory goes from 1 to 1/2, 3/2 and 3/4.
RATE = math.log(2)

CASES = [
    Case(
        "_contrib_hawkesll",
        [
            *(positive(2, 3), positive(3), positive(3), positive(2, 3), positive(2, 4)),
            *(indices([[0, 2, 0, 0], [1, 1, 2, 0]]), indices([4, 2]), Input((2,), 4, 5)),
        ],
    ),
    Case(
        "_contrib_hawkesll",
        [*given([[2]], [0.5], [RATE], [[1]], [[1]]), indices([[0]]), indices([1]), *given([2])],
        expected=[math.log(2 + RATE / 4) - 4 - 0.5 * 1.25],
        others=[[[0.75]]],
    ),
]
