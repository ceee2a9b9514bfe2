"""The combinations of library, layout and request under which a Sample is tried."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TypeVar

import numpy as np

from addback.testing import trials
from addback.testing.guards import LAYOUTS, SPARSE, TAGS, applies
from addback.testing.sample import LIBRARIES, Sample
from addback.testing.trials import Alias, Combination

A = TypeVar("A")
B = TypeVar("B")
Run = tuple[Callable[..., Iterator[str]], Combination]  # a trial, and how to run it

REQUESTS = ("null", "write", "inplace", "add")


class Combinations:
    """All of them, or with a `turn` a selection, for a suite of many samples.

    In a selection, a fast kernel still meets every layout under every request. The NumPy kernel
    sees only the default layout, and shared code does the rest, so there each layout and each
    request comes up at least once, in pairings that `turn` decides.
    """

    def __init__(self, sample: Sample, turn: int | None = None) -> None:
        self._sample, self._turn = sample, turn
        shapes = [*(x.shape for x in sample.inputs), *sample.shapes]
        self.layouts = [name for name in LAYOUTS if any(applies(name, shape) for shape in shapes)]
        self.stypes = [name for name in SPARSE if any(applies(name, shape) for shape in shapes)]

    def requests(self) -> Iterator[Run]:
        """Libraries, layouts and requests, and then layouts that differ within one call."""
        uniform: list[tuple[str, ...]] = [(layout,) for layout in self.layouts]
        mixed: list[tuple[str, ...]] = list(zip(self.layouts, _rotations(self.layouts)[1]))
        requests: list[tuple[str, ...]] = [(), *((req,) for req in REQUESTS)]
        if len(self._sample.outputs) > 1:
            requests += _rotations(REQUESTS)
        for library in self._sample.libraries:
            if library == "numpy":
                chosen = self.paired(uniform + mixed[:1], requests)
            else:
                chosen = [*product(uniform, requests), *self.paired(mixed, [("write",), ("add",)])]
            yield from ((trials.call, Combination(library, *pair)) for pair in chosen)

    def aliasing(self) -> Iterator[Run]:
        """Each output on top of each input: as that very array, and partly overlapping it."""
        for library in self._sample.libraries:
            for alias, layout, req in self._aliases(library != "numpy" or self._turn is None):
                yield trials.call, Combination(library, (layout,), (req,), alias)

    def forward(self) -> Iterator[Run]:
        """A graph without gradients."""
        layouts = self.layouts if self._turn is None else ["default"]
        for library, layout in product(self._sample.libraries, layouts):
            yield trials.executor, Combination(library, (layout,))

    def gradients(self) -> Iterator[Run]:
        """A graph and the tape. Gradient rules call other operators, so any library can matter."""
        both = [trials.executor, trials.autograd]
        requests: list[tuple[str, ...]] = [("write",), ("add",)]
        has_several = len(self._sample.arguments) > 1
        if self._turn is None:
            requests += _rotations(("null", "add", "write")) if has_several else []
            runs = list(product(both, requests))
            if not has_several and not self._sample.updates:  # backward may change a state too
                runs.append((trials.executor, ("null",)))
            for (trial, reqs), library, layout in product(runs, LIBRARIES, self.layouts):
                yield trial, Combination(library, (layout,), reqs)
            return
        runs = list(product(both, requests))
        yield from ((trial, Combination(reqs=reqs)) for trial, reqs in runs)
        # The two share their kernels, so they take turns with the other libraries.
        others = self.paired(runs, ["onednn", "numpy", "onednn", None])
        if has_several:
            uneven: list[tuple[str, ...]] = [("null", "add", "write"), ("write", "null", "null")]
            others += [(run, None) for run in self.paired(both, uneven)]
        for ((trial, reqs), library), layout in self.paired(others, self.layouts[1:])[
            : len(others)
        ]:
            yield trial, Combination(library, (layout,), reqs)

    def sparse_calls(self) -> Iterator[Run]:
        """From each storage type into each, under every request, and onto a sparse input."""
        sample, count = self._sample, len(self._sample.inputs)
        sources = [("default",) * count]
        # An element that is not stored stays 0 where the dense reference makes it NaN.
        is_finite = all(np.isfinite(x).all() for x in (*sample.inputs, *sample.outputs))
        for stype in self.stypes if is_finite else ():
            sources += [(stype,) * count, *_rotations((stype, *["default"] * (count - 1)))[:count]]
        if is_finite and len(self.stypes) > 1:
            sources += [(pair * count)[:count] for pair in _rotations(SPARSE)]
        sources = list(dict.fromkeys(sources))
        requests: list[tuple[str, ...]] = [("write",), ("add",), ("null",), ("inplace",)]
        targets = [*product(["default", *self.stypes], requests[:2]), ("default", ())]
        targets += self.paired(self.stypes, requests[2:]) if self.stypes else []
        runs: list[tuple[tuple[str, ...], tuple[str, ...], Alias | None]]
        runs = [((*source, to), reqs, None) for source, (to, reqs) in self.paired(sources, targets)]
        for alias, _, req in self._aliases(False) if is_finite else ():
            for stype in self.stypes if alias.shift is None else ():
                if applies(stype, sample.shapes[alias.output]):
                    runs.append(((stype,), (req,), alias))
        runs = [run for run in runs if not set(run[0]).isdisjoint(SPARSE)]
        for run, library in (
            self.paired(runs, [None, None, "numpy"][self._turn is None :]) if runs else ()
        ):
            yield trials.call, Combination(library, *run)

    def sparse_gradients(self) -> Iterator[Run]:
        """Sparse variables with dense gradient arrays, the reverse, and both sparse."""
        layouts = [(s, *rest) for s in self.stypes for rest in [(), ("default",)]]
        layouts += [("default", stype) for stype in self.stypes]
        runs = list(product([trials.executor, trials.autograd], [("write",), ("add",)]))
        for mix, (trial, reqs) in self.paired(layouts, runs) if layouts else ():
            yield trial, Combination(None, mix, reqs)

    def paired(self, firsts: Sequence[A], seconds: Sequence[B]) -> list[tuple[A, B]]:
        """Every pair, or in a selection enough for every item of both lists to come up."""
        if self._turn is None:
            return list(product(firsts, seconds))
        return [
            (firsts[i % len(firsts)], seconds[(self._turn + i) % len(seconds)])
            for i in range(max(len(firsts), len(seconds)))
        ]

    def _aliases(self, in_every_layout: bool) -> Iterator[tuple[Alias, str, str]]:
        """Every alias, layout and request that the shapes and dtypes allow."""
        sample = self._sample
        pairs = product(enumerate(sample.shapes), enumerate(sample.inputs))
        for (output, shape), (source, x) in pairs:
            if (
                x.dtype != sample.dtypes[output]
                or source in sample.updates
                or 0 in (*shape, x.size)
            ):
                continue
            tagged = [name for name in TAGS if applies(name, shape) and shape[1:] == x.shape[1:]]
            layouts = ["byte range", *([*tagged, "no byte range"] if in_every_layout else [])]
            same_start = Alias(output, source, None if shape == x.shape else 0)
            shifted = [Alias(output, source, shift) for shift in (1, -1)]
            yield from product([same_start], layouts, ("inplace", "add"))
            for layout in layouts:
                for alias, req in self.paired(shifted, ("write", "add")):
                    yield alias, layout, req


def _rotations(items: Sequence[str]) -> list[tuple[str, ...]]:
    return [(*items[i:], *items[:i]) for i in range(len(items))]
