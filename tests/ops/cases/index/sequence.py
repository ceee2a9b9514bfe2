from .. import Case, Input, indices, scrambled

STEPS = Input(values=[[1, 2], [3, 4], [5, 6]])
LENGTHS = Input(values=[2, 3], dtype="int32")
USE = {"use_sequence_length": True}

CASES = [
    *(
        Case(
            op,
            [(2, 4, 3), Input(values=[1, 3])],
            USE | {"axis": 1},
            refuses_non_finite={"sequence_length": "sequence_length holds"},
        )
        for op in ("SequenceMask", "SequenceLast", "SequenceReverse")
    ),
    Case("SequenceMask", [(3, 2, 2)]),
    Case("SequenceLast", [(3, 2, 2)], refuses_empty="no last step"),
    Case("SequenceReverse", [(3, 2, 2)]),
    Case("SequenceMask", [STEPS, LENGTHS], USE | {"value": -1}, expected=[[1, 2], [3, 4], [-1, 6]]),
    Case("SequenceLast", [STEPS, LENGTHS], USE, expected=[3, 6], refuses_empty="no last step"),
    Case(
        "SequenceReverse",
        [STEPS, LENGTHS],
        USE,
        expected=[[3, 6], [1, 4], [5, 2]],
        refuses_empty="sequence_length holds",
    ),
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
