"""The copies that `get_params` gives: an edit reaches the module, and training changes none."""

from __future__ import annotations

from typing import Any, NamedTuple

from addback._formats.parameter_files import Params
from addback.core import _native
from addback.core._native import Watch
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import alias, modes


class _Link(NamedTuple):
    name: str
    parameter: NDArray
    copy: NDArray
    parameter_watch: Watch
    copy_watch: Watch

    @staticmethod
    def between(name: str, parameter: NDArray, copy: NDArray) -> _Link:
        return _Link(name, parameter, copy, Watch(parameter), Watch(copy))

    def is_abandoned(self) -> bool:
        return _native.holders(self.copy) == 2  # this link's alias and its watch


class Snapshots:
    """A copy stands for its parameter until that changes. From then on it is the user's own."""

    def __init__(self) -> None:
        self._links: list[_Link] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshots, ()

    def take(self, parameters: Params) -> Params:
        with modes(recording=False):
            copies = {name: array.copy() for name, array in parameters.items()}
        self._links += [_Link.between(n, parameters[n], alias(x)) for n, x in copies.items()]
        return copies

    def apply_edits(self) -> None:
        if not self._links:
            return
        # Found first, so that of two edited copies of one parameter the later wins.
        current = [link for link in self._links if not link.parameter_watch.has_changed()]
        # Asked before `has_changed`, since another thread may edit a copy and then drop it.
        is_abandoned = [link.is_abandoned() for link in current]
        edited = {link.name: link for link in current if link.copy_watch.has_changed()}
        with modes(recording=False):
            for link in edited.values():
                link.parameter[...] = link.copy
        self._links = [x for x, is_gone in zip(current, is_abandoned) if not is_gone]
        for position, link in enumerate(self._links):
            if edited.get(link.name) is link:
                self._links[position] = _Link.between(*link[:3])

    def move_to(self, parameters: Params) -> None:
        """The parameters are now these arrays, with the same values."""
        moved = (link for link in self._links if link.name in parameters)
        self._links = [_Link.between(x.name, parameters[x.name], x.copy) for x in moved]

    def release(self) -> None:
        """The module moves on. Copies of what stays the same, such as fixed layers, go too."""
        self.apply_edits()
        self._links = []
