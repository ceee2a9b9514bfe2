"""Write the files that follow from the operator definitions: type stubs and docs/operators.md."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import addback as mx
from addback.core.files import atomic_write
from tools.generate.numpy_stubs import numpy_stubs
from tools.generate.operator_table import operator_table
from tools.generate.stubs import stubs


def generated_files() -> dict[str, str]:
    """The text of each file, by its path in the repository."""
    for name in mx.__all__:
        getattr(mx, name)  # a module that loads on first use may register operators
    return {**stubs(), **numpy_stubs(), "docs/operators.md": operator_table()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    parser.add_argument(
        "--root", type=Path, default=Path(__file__).parents[2], help="default: this repository"
    )
    options = parser.parse_args()
    stale = []
    for name, text in generated_files().items():
        path, content = options.root / name, text.encode()
        if path.exists() and path.read_bytes() == content:
            continue
        stale.append(name)
        if not options.check:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(content)
            print(f"wrote {name}")
    if options.check and stale:
        sys.exit(f"stale: {', '.join(stale)}; run `make generate`")


if __name__ == "__main__":
    main()
