"""How close a result must be to its float64 reference."""

import numpy as np

TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}


def tolerance_of(*dtypes):
    """That of the narrowest float among these."""
    return max((TOLERANCES.get(np.dtype(dtype).name, 0) for dtype in dtypes), default=0)


def mismatch(found, wanted, tolerance):
    """How `found` differs from `wanted`, or None. Integers must be equal.

    The tolerance is relative to each element, and absolute for elements below 1.
    """
    if found.shape != wanted.shape:
        return f"has shape {found.shape}, expected {wanted.shape}"
    agrees = found == wanted
    if agrees.all():
        return None
    if found.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            error = abs(found.astype(np.float64) - wanted) / np.maximum(abs(wanted), 1)
        agrees = agrees | (error <= tolerance) | (np.isnan(found) & np.isnan(wanted))
    if agrees.all():
        return None
    wrong = np.flatnonzero(~agrees)
    first = wrong[0]
    return (
        f"{wrong.size} of {found.size} elements differ; "
        f"element {first} is {found.flat[first]}, expected {wanted.flat[first]}"
    )
