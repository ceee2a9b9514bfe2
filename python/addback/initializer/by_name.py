"""Initializers that choose a source for each parameter by its name."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Mapping, Sequence

from addback.core.errors import BadValue
from addback.core.files import FilePath
from addback.ndarray import NDArray, load

Fill = Callable[[str, NDArray], None]


class Load:
    """Copies from a dict or a `.params` file. Names that it lacks go to `default_init`."""

    def __init__(
        self,
        param: FilePath | Mapping[str, NDArray],
        default_init: Fill | None = None,
        verbose: bool = False,
    ) -> None:
        arrays = param if isinstance(param, Mapping) else load(param)
        if not isinstance(arrays, Mapping):
            raise BadValue(f"the arrays of {param!r} have no names")
        self.param = {re.sub("^(arg|aux):", "", name): x for name, x in arrays.items()}
        self.default_init, self.verbose = default_init, verbose

    def __call__(self, name: str, arr: NDArray) -> None:
        if (saved := self.param.get(name)) is not None:
            if saved.shape != arr.shape:
                raise BadValue(f"the saved {name} has shape {saved.shape}, expected {arr.shape}")
            arr[:] = saved
        elif self.default_init is None:
            raise BadValue(f"{name} is not among the saved arrays, and there is no default_init")
        else:
            self.default_init(name, arr)
        if self.verbose:
            logging.info(
                "Initialized %s from %s", name, "default_init" if saved is None else "param"
            )


class Mixed:
    """Uses the first initializer whose regular expression matches the start of the name."""

    def __init__(self, patterns: Sequence[str], initializers: Sequence[Fill]) -> None:
        if len(patterns) != len(initializers):
            raise BadValue(f"got {len(patterns)} patterns for {len(initializers)} initializers")
        try:
            self.map = list(zip(map(re.compile, patterns), initializers))
        except re.error as error:
            raise BadValue(f"{error.pattern!r} is no regular expression: {error}") from None

    def __call__(self, name: str, arr: NDArray) -> None:
        for pattern, initializer in self.map:
            if pattern.match(name):
                return initializer(name, arr)
        raise BadValue(f"no pattern of Mixed matches {name}; a last pattern '.*' takes the rest")
