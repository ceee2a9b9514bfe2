"""What the cases of quantized operators are written with."""

from .. import SINGLE, Case, Input, given


def codes(values, dtype="int8"):
    return Input(values=values, dtype=dtype)


def drawn_codes(*shape, dtype="int8"):
    low, high = (0, 256) if dtype == "uint8" else (-127, 128)
    return Input(shape, low, high, whole=True, dtype=dtype)


def ends(*values):
    return given(*([value] for value in values))


def refused(*names):
    return dict.fromkeys(names, "NaN has no int8 code")


def case(name, inputs, attrs=None, *, range=(), **options):
    """`range` has the known values of the outputs after the codes."""
    options = {"others": [[x] for x in range]} | options
    return Case(f"_contrib_{name}", inputs, attrs or {}, dtypes=SINGLE, **options)
