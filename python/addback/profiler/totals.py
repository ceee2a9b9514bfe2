"""Running statistics of what the profiler records."""

from __future__ import annotations

import json
import math
import threading
from typing import TypeAlias

from addback.executor.plan import table

COLUMNS = ("Count", "Total", "Min", "Max", "Avg")

Rows: TypeAlias = dict[str, dict[str, float]]  # by name, then by column


class Totals:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._sections: dict[str, dict[str, Rows]] = {"Time": {}, "Counter": {}}

    def add(self, is_counter: bool, category: str, name: str, amount: float) -> None:
        with self._lock:
            rows = self._sections["Counter" if is_counter else "Time"].setdefault(category, {})
            row = rows.setdefault(name, {"Count": 0, "Total": 0, "Min": math.inf, "Max": -math.inf})
            row["Count"] += 1
            row["Total"] += amount
            row["Min"], row["Max"] = min(row["Min"], amount), max(row["Max"], amount)
            row["Avg"] = row["Total"] / row["Count"]

    def _sorted(self, column: str, ascending: bool) -> dict[str, dict[str, Rows]]:
        def in_order(rows: Rows) -> Rows:
            names = sorted(rows, key=lambda name: rows[name][column], reverse=not ascending)
            return {name: dict(rows[name]) for name in names}

        with self._lock:
            return {
                section: {category: in_order(rows) for category, rows in categories.items()}
                for section, categories in self._sections.items()
            }

    def as_json(self, column: str, ascending: bool) -> str:
        rest = {"Memory": {}, "Unit": {"Time": "ms", "Memory": "kB"}}
        return json.dumps({**self._sorted(column, ascending), **rest}, indent=4)

    def as_table(self, column: str, ascending: bool) -> str:
        parts = ["Profile Statistics:"]
        for section, categories in self._sorted(column, ascending).items():
            unit = " (ms)" if section == "Time" else ""
            for category, rows in categories.items():
                lines = [
                    (name, str(row["Count"]), *(f"{row[x]:.4f}" for x in COLUMNS[1:]))
                    for name, row in rows.items()
                ]
                parts.append(table([(category, "Count", *(x + unit for x in COLUMNS[1:])), *lines]))
        return "\n\n".join(parts)
