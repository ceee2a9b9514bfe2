from math import log

from .. import SINGLE, Case, Input, given, scrambled

LABEL = {"label": "label holds"}
LENGTHS = LABEL | {name: f"{name} holds" for name in ("data_lengths", "label_lengths")}

CASES = [
    Case(
        "CTCLoss",
        [(4, 3, 3), Input(values=[[1, 1, 2], [2, 0, 0], [0, 0, 0]])],
        refuses_non_finite=LABEL,
    ),
    Case(
        "CTCLoss",
        [(4, 2, 3), Input(values=[[0, 1], [1, 7]]), Input(values=[3, 4]), Input(values=[2, 1])],
        {"use_data_lengths": True, "use_label_lengths": True, "blank_label": "last"},
        refuses_non_finite=LENGTHS,
        refuses_empty="data_lengths holds",
    ),
    # Three of the nine paths spell the label: "a-", "-a" and "aa".
    Case(
        "CTCLoss",
        [Input(values=[[[0, 0, 0]]] * 2), Input(values=[[0, -1]], dtype="int32")],
        {"blank_label": "last"},
        expected=[log(3)],
    ),
    # From MXNet 1.9.1.
    Case(
        "CTCLoss",
        [scrambled(4, 2, 3, step=1 / 8), Input(values=[[1, 1, 2], [2, 1, 0]])],
        dtypes=SINGLE,
        expected=[5.301461, 1.64677],
        refuses_non_finite=LABEL,
    ),
    Case(
        "CTCLoss",
        [scrambled(4, 2, 3, step=1 / 8), *given([[0, 1], [1, 0]], [3, 4], [2, 1])],
        {"use_data_lengths": True, "use_label_lengths": True, "blank_label": "last"},
        dtypes=SINGLE,
        expected=[1.174322, 2.066606],
        refuses_non_finite=LENGTHS,
        refuses_empty="data_lengths holds",
    ),
]
