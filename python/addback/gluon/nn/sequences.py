"""Blocks that run their children one after another."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any, Self

from addback.gluon.block import Block, HybridBlock
from addback.gluon.utils.text import _indent


class _Sequence(Block):
    """Its children as a list. A slice of it shares them."""

    def add(self, *blocks: Block) -> None:
        """Append blocks."""
        for block in blocks:
            self.register_child(block)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._children.values()))

    def __getitem__(self, key: int | slice) -> Any:
        chosen: Any = list(self._children.values())[key]
        if not isinstance(key, slice):
            return chosen
        part = self._empty_like()
        part.add(*chosen)
        return part

    def _empty_like(self) -> Self:
        return type(self)(prefix=self._prefix)

    def __repr__(self) -> str:
        lines = "\n".join(f"  ({key}): {_indent(repr(x), 2)}" for key, x in self._children.items())
        return f"{type(self).__name__}(\n{lines}\n)"


class Sequential(_Sequence):
    """Gives each block the output of the one before."""

    def forward(self, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Hybridize each child on its own."""
        if active and len(self) and all(isinstance(block, HybridBlock) for block in self):
            warnings.warn(
                f"the children of the Sequential {self.name!r} are all HybridBlocks; "
                "a HybridSequential would run them as one graph, which is faster",
                stacklevel=2,
            )
        super().hybridize(active, **kwargs)


class HybridSequential(_Sequence, HybridBlock):
    """A `Sequential` of `HybridBlock`s, which `hybridize` makes one graph."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x
