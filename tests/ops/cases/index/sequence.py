from .. import Case, Input, indices, scrambled

STEPS = Input(values=[[1, 2], [3, 4], [5, 6]])
LENGTHS = Input(values=[2, 3], dtype="int32")
USE = {"use_sequence_length": True}

CASES = [
    *(
        Case(op, inputs, attrs)
        for op in ("SequenceMask", "SequenceLast", "SequenceReverse")
        for inputs, attrs in [
            ([(3, 2, 2)], {}),
            ([(2, 4, 3), Input(values=[1, 3])], USE | {"axis": 1}),
        ]
    ),
    Case("SequenceMask", [STEPS, LENGTHS], USE | {"value": -1}, expected=[[1, 2], [3, 4], [-1, 6]]),
    Case("SequenceLast", [STEPS, LENGTHS], USE, expected=[3, 6]),
    Case("SequenceReverse", [STEPS, LENGTHS], USE, expected=[[3, 6], [1, 4], [5, 2]]),
    # From MXNet 1.9.1.
    Case(
        "SequenceMask",
        [scrambled(2, 3, 2), indices([3, 2])],
        USE | {"axis": 1},
        expected=[[[4, -1], [3, 2], [-6, -2]], [[1, -3], [-4, -5], [0, 0]]],
    ),
    Case(
        "SequenceLast",
        [scrambled(2, 3, 2), indices([3, 2])],
        USE | {"axis": 1},
        expected=[[-6, -2], [-4, -5]],
    ),
]
