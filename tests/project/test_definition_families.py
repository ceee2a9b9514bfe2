"""The families of operator definitions import each other without a cycle."""

import graphlib
import re
from pathlib import Path

DEFINITIONS = Path(__file__).parents[2] / "ops" / "definitions"


def test_families_import_each_other_without_a_cycle():
    graph = {}
    for path in DEFINITIONS.glob("*/*.py"):
        family = path.parent.name
        imported = re.findall(r"addback\.ops\.definitions(?:\.| import )(\w+)", path.read_text())
        graph.setdefault(family, set()).update(set(imported) - {family})
    assert "shared" in graph["elementwise"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == graph.keys()
