"""Reading and writing through an index."""

from .. import ALL, Case, Input

TABLE = Input(values=[[1, 2, 3], [4, 5, 6]])
REPEATS = Input(values=[1, 0, -1], dtype="int32")
NO_ROW = "out of bounds for axis 0 with size 0"


def keyed(op, key, *inputs, **fields):
    attrs = {"num_args": len(inputs), "key_text": key}
    return Case(op, list(inputs), attrs, dtypes=ALL, **fields)


CASES = [
    keyed("_index", "1,2", TABLE, expected=[6], refuses_empty=NO_ROW),
    keyed("_index", "None,...,::-2", TABLE, expected=[[[3, 1], [6, 4]]]),
    keyed("_index", "@,0", TABLE, REPEATS, expected=[4, 1, 4], refuses_empty=NO_ROW),
    keyed(
        "_index",
        "@,@",
        TABLE,
        REPEATS,
        Input(values=[[0.5], [2.5]], dtype="float32"),
        expected=[[4, 1, 4], [6, 3, 6]],
        refuses_empty=NO_ROW,
        refuses_non_finite={"arg2": "an index is not finite"},
    ),
    keyed("_index", "1:1:", TABLE),
    keyed(
        "_index_assign",
        "0,1",
        TABLE,
        Input(values=[9]),
        expected=[[1, 9, 3], [4, 5, 6]],
        refuses_empty=NO_ROW,
    ),
    keyed(
        "_index_assign",
        "::,1::",
        TABLE,
        Input(values=[[[8], [9]]]),
        expected=[[1, 8, 8], [4, 9, 9]],
        refuses_empty="cannot assign shape",
    ),
    keyed(
        "_index_assign",
        "@,0",
        TABLE,
        Input(values=[7, 8, 9]),
        REPEATS,
        expected=[[8, 2, 3], [9, 5, 6]],
        refuses_empty=NO_ROW,
    ),
]
