"""Looking up rows."""

from .. import Case, Input

TABLE = Input(values=[[1, 2], [3, 4], [5, 6]])
SIZES = {"input_dim": 3, "output_dim": 2}

CASES = [
    Case(
        "Embedding",
        [Input(values=[1.5, -1.5, 7.5]), TABLE],
        SIZES,
        expected=[[3, 4], [1, 2], [5, 6]],
        refuses_non_finite={"data": "index nan is out of range"},
    ),
    Case("Embedding", [Input((3, 5), 0, 3, whole=True, dtype="int32"), (3, 2)], SIZES),
]
