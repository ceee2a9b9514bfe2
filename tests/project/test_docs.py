"""The Python blocks of each page run in order, as one script, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r"\]\(([\w./-]+)(?:#[\w-]+)?\)")


def script(page):
    """The page with its prose blanked, so that a traceback gives the page's line numbers."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


def links(page):
    return {page.parent / target for target in LOCAL_LINK.findall(page.read_text(encoding="utf-8"))}


def test_the_guides_have_code_to_run():
    assert {"README.md", "adding-an-operator.md", "files.md"} <= {
        p.name for p in PAGES if script(p)
    }


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda p: p.name)
def test_code_runs(page, tmp_path):
    # In a process of its own, because an operator that a page registers stays registered.
    paths = [str(ROOT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])]
    result = subprocess.run(
        [sys.executable, "-c", script(page)],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    assert [target for target in links(page) if not target.exists()] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= links(PAGES[0])
