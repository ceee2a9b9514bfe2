"""Running trials, and listing their faults in one table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from addback.executor.plan import table
from addback.ndarray.custom.destinations import destinations_holding
from addback.testing.combinations import Run
from addback.testing.guards import poison
from addback.testing.sample import Sample
from addback.testing.trials import Alias

_COLUMNS = ("of", "run", "mode", "library", "layouts", "requests", "overlap", "fault")


class Report:
    """The faults so far. It is true if there are any."""

    def __init__(self) -> None:
        self.tried = self.failed = 0
        self._rows: list[tuple[str, ...]] = []

    def run(self, subject: str, sample: Sample, runs: Iterable[Run], *arguments: Any) -> None:
        """Try every run, whatever became of those before it. Each trial also gets `arguments`."""
        mode = "training" if sample.training else "inference"
        for trial, how in runs:
            faults: list[str] = []
            try:
                # The reference's started as zeros, so an element that is not overwritten differs.
                with destinations_holding(poison):
                    faults.extend(trial(sample, how, *arguments))
            except Exception as error:
                faults.append(f"raised {error!r}")
            self.tried += 1
            self.failed += bool(faults)
            lists = ", ".join(how.layouts), ", ".join(how.reqs) or "-"
            start = subject, trial.__name__, mode, how.library or "default", *lists
            self._rows += [(*start, _overlap(sample, how.alias), fault) for fault in faults]

    def __bool__(self) -> bool:
        return bool(self.failed)

    def __str__(self) -> str:
        return f"{self.failed} of {self.tried} combinations fail:\n{table([_COLUMNS, *self._rows])}"


def _overlap(sample: Sample, alias: Alias | None) -> str:
    if alias is None:
        return "-"
    name = sample.names[alias.source]
    where = f"is {name}" if alias.shift is None else f"at {name}{alias.shift:+}"
    return f"out {alias.output} {where}"
