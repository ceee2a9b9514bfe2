"""`_Symbol`: a symbol whose operators and methods follow NumPy's rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from addback.core.errors import BadType
from addback.executor.symbol.symbol import Symbol, apply
from addback.numpy.applying import apply_binary
from addback.numpy.functions.elementwise import BINARY
from addback.numpy.indexing import sliced_symbol
from addback.numpy.methods import COMPARISONS, FUNCTIONS, OPERATORS, Methods
from addback.ops.python_operators import SCALAR_TYPES


class _Symbol(Methods, Symbol):
    """Make one with `mx.sym.var(name).as_np_ndarray()`."""

    @classmethod
    def _apply(cls, operator: str, /, *inputs: Any, out: Any = None, **options: Any) -> Any:
        """An operator with several outputs gives a list, as it does for arrays."""
        made = cls(apply(operator, inputs, options)._heads)
        return made if len(made._heads) == 1 else list(made)

    @classmethod
    def _create(cls, operator: str, ctx: Any, /, *inputs: Any, **options: Any) -> Any:
        return cls._apply(operator, *inputs, **options)

    @classmethod
    def _operand(cls, value: Any) -> Self:
        if not isinstance(value, Symbol):
            raise BadType(f"an operand is a {type(value).__name__}, expected a symbol or a number")
        return cls(value._heads)

    def as_np_ndarray(self) -> Self:
        """This symbol itself."""
        return self

    def as_nd_ndarray(self) -> Any:
        """The same outputs as a `Symbol`."""
        return Symbol(self._heads)

    def __getitem__(self, key: Any) -> Any:
        """Of one output, the elements that NumPy's basic indexing selects. Of a group, outputs."""
        if len(self._heads) > 1 or isinstance(key, str):
            return super().__getitem__(key)
        return sliced_symbol(self, key)

    def __iter__(self) -> Iterator[Self]:
        self._check_is_group()
        return super().__iter__()

    def __len__(self) -> int:
        self._check_is_group()
        return super().__len__()

    def _check_is_group(self) -> None:
        """Else a traced block would take its one output for the only row of its array."""
        if len(self._heads) == 1:
            raise BadType(f"{self!r} has no length and no rows to iterate, since it has no shape")

    def reshape(self, *shape: Any, order: str = "C") -> Any:
        """`np.reshape`. The sizes may also be given one by one."""
        return FUNCTIONS["reshape"](self, shape[0] if len(shape) == 1 else shape, order)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return self._apply("Cast", self, dtype=dtype)

    def copy(self) -> Any:
        return FUNCTIONS["copy"](self)


def _method(name: str, is_reflected: bool) -> Any:
    def method(self: _Symbol, other: Any) -> Any:
        if not isinstance(other, (Symbol, *SCALAR_TYPES)):
            return NotImplemented
        operands = (other, self) if is_reflected else (self, other)
        return apply_binary(f"_npi_{name}", f"_npi_{BINARY[name]}", *operands)

    return method


for _python, _name in (OPERATORS | COMPARISONS).items():
    setattr(_Symbol, f"__{_python}__", _method(_name, is_reflected=False))
for _python, _name in OPERATORS.items():
    setattr(_Symbol, f"__r{_python}__", _method(_name, is_reflected=True))
