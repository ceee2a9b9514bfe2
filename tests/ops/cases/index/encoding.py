import numpy as np

from .. import Case, given, indices

CASES = [
    Case("_contrib_index_array", given([[5], [6]]), expected=[[[0, 0]], [[1, 0]]]),
    Case("_contrib_index_array", given([[5, 6]]), {"axes": (-1,)}, expected=[[[0], [1]]]),
    Case(
        "_onehot_encode",
        [indices([2, 0]), *given(np.ones((2, 3)))],
        expected=[[0, 0, 1], [1, 0, 0]],
    ),
]
