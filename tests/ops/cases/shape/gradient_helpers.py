from .. import Case, given

CASES = [
    Case("_identity_with_attr_like_rhs", given([[1, 0]], [[3, 4]]), expected=[[1, 0]]),
    Case("_zeros_without_dtype", [], {"shape": (2,)}, expected=[0, 0]),
]
