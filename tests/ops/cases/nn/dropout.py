from .. import Case, Input

ROW = Input(values=[1, -2, 3])

CASES = [
    Case("Dropout", [ROW], {"p": 0.9}, expected=[1, -2, 3]),
    Case("Dropout", [ROW], {"p": 0}, training=True, expected=[1, -2, 3]),
    Case("Dropout", [ROW], {"p": 1}, training=True, expected=[0, 0, 0]),
    Case("Dropout", [(4, 5)], {"p": 0.25}, training=True),
    Case("Dropout", [(3, 4, 2)], {"axes": (0, 2)}, training=True),
    Case("Dropout", [(4, 5)], {"mode": "always"}),
]
