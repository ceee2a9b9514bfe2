"""The rare functions of `mx.np`, which NumPy itself computes. They have no gradient and no node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.errors import BadType, MXNetError
from addback.core.types import DTYPES, Array
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import source_of, state

_WIDER = {np.dtype("i2"): "i4", np.dtype("u2"): "i4", np.dtype("u4"): "i8"}


def on_numpy(name: str, compute: Callable[..., Any]) -> Callable[..., Any]:
    """`compute`, which takes and gives NumPy's arrays, as the function `name` on those of `mx.np`.

    While recording, it refuses to give floats that come from an array which autograd tracks.
    """

    def function(*args: Any, **kwargs: Any) -> Any:
        return call_numpy(name, compute, args, kwargs)

    function.__name__ = function.__qualname__ = name.rpartition(".")[2]
    function.__doc__ = f"`numpy.{name}`, computed by NumPy. It has no gradient and no symbol."
    return function


def call_numpy(name: str, compute: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    call, options = _Call(name), dict(kwargs)
    out = options.pop("out", None)
    operands, options = call.lent(args), {key: call.lent(x) for key, x in options.items()}
    if out is None:
        return call.adopted(compute(*operands, **options))
    # NumPy writes to copies, so that a refusal leaves `out` as it was.
    targets = out if isinstance(out, tuple) else (out,)
    copies = tuple(None if x is None else np.array(call.lent(x)) for x in targets)
    found = compute(*operands, **options, out=copies if isinstance(out, tuple) else copies[0])
    results = call.adopted(list(found) if len(targets) > 1 else [found])
    for target, copy in zip(targets, copies):
        if target is not None:
            target[...] = copy
    results = [y if target is None else target for y, target in zip(results, targets)]
    return tuple(results) if len(results) > 1 else results[0]


class _Call:
    """Converts the arguments and the results of one call, however they are nested."""

    def __init__(self, name: str) -> None:
        self._name, self._is_tracked = name, False
        self._context: Any = None

    def lent(self, value: Any) -> Any:
        """Arrays are lent read-only, so NumPy refuses to change one behind autograd's back."""
        if isinstance(value, NDArray):
            self._context = self._context or value.context
            if state.recording and value._spec.dtype.kind == "f" and source_of(value) is not None:
                self._is_tracked = True
            return value._elements()
        if isinstance(value, Symbol):
            raise BadType(f"np.{self._name} takes no symbols, so a block with it cannot hybridize")
        if isinstance(value, list | tuple):
            return _rebuilt(value, [self.lent(x) for x in value])
        if callable(value) and not isinstance(value, type | np.ufunc):  # it may give an array
            return lambda *args, **kwargs: self.lent(value(*args, **kwargs))
        return value

    def adopted(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return _rebuilt(value, [self.adopted(x) for x in value])
        is_array = isinstance(value, np.ndarray | np.generic)
        if self._is_tracked and (value.dtype.kind == "f" if is_array else type(value) is float):
            raise MXNetError(
                f"np.{self._name} is computed by NumPy and has no gradient, but autograd is "
                "tracking its input; detach() that, or call it under autograd.pause()"
            )
        if not is_array:
            return value
        made = NDArray._copy_of(self._storable(np.asarray(value)))
        return made._placed(self._context).as_np_ndarray()

    def _storable(self, values: Array) -> Array:
        if values.dtype in DTYPES:
            return values
        if values.dtype not in _WIDER:
            raise BadType(
                f"np.{self._name} gives {values.dtype}, which no mx.np array holds; "
                "call NumPy's function on asnumpy()"
            )
        return values.astype(_WIDER[values.dtype])


def _rebuilt(like: Any, items: list[Any]) -> Any:
    return like._make(items) if hasattr(like, "_make") else type(like)(items)


_IN_NUMPY = """
    allclose apply_along_axis apply_over_axes argpartition argwhere array_equal array_equiv choose
    compress corrcoef correlate count_nonzero cov digitize divmod extract flatnonzero float_power
    frexp heaviside histogram2d histogram_bin_edges histogramdd i0 interp intersect1d isclose isin
    ix_ lexsort min_scalar_type modf nanargmax nanargmin nancumprod nancumsum nanmax nanmedian
    nanmin nanpercentile nanprod nanquantile packbits partition piecewise poly polyadd polydiv
    polyfit polyint polymul polysub positive promote_types ptp real result_type rollaxis roots
    searchsorted select setdiff1d setxor1d signbit spacing take_along_axis tril_indices_from
    trim_zeros triu_indices_from union1d unpackbits unwrap vander
""".split()  # noqa: SIM905
# NumPy 2 has dropped these names.
_DROPPED: dict[str, Callable[..., Any]] = {
    "in1d": lambda ar1, ar2, *args, **kwargs: np.isin(ar1, ar2, *args, **kwargs).ravel(),
    "msort": lambda a: np.sort(a, axis=0),
    "trapz": vars(np).get("trapezoid") or vars(np)["trapz"],
}

globals().update({name: on_numpy(name, getattr(np, name)) for name in _IN_NUMPY})
globals().update({name: on_numpy(name, compute) for name, compute in _DROPPED.items()})

__all__ = [*_IN_NUMPY, *_DROPPED]
