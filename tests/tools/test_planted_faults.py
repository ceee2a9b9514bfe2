"""The planted faults: their patches apply, and only a test that a fault breaks counts."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOL = runpy.run_path(str(ROOT / "tools" / "checks" / "planted_faults.py"))
PROBE = """
from addback.core import arena

def test_alignment():
    assert arena.ALIGNMENT == 64

def test_broken():
    assert arena.ALIGNMENT < 0
"""


@pytest.mark.parametrize("fault", TOOL["FAULTS"], ids=lambda fault: fault.name)
def test_a_patch_applies_and_leaves_valid_code(fault):
    source = (ROOT / fault.file).read_text(encoding="utf-8")
    assert source.count(fault.correct) == 1
    compile(source.replace(fault.correct, fault.faulty), fault.file, "exec")
    assert (ROOT / fault.tests.partition("::")[0]).is_file()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    TOOL["copy_project"](folder)
    (folder / "test_probe.py").write_text(PROBE)
    return folder


@pytest.mark.parametrize(
    ("correct", "faulty", "test", "is_caught", "text"),
    [
        ("ALIGNMENT = 64", "ALIGNMENT = 128", "test_alignment", True, "test_alignment"),
        ("ALIGNMENT = 64", "ALIGNMENT = 2**6", "test_alignment", False, "SURVIVED"),
        ("ALIGNMENT = 64", "ALIGNMENT = 128", "test_broken", False, "without the fault"),
        ("ALIGNMENT = 3", "ALIGNMENT = 128", "test_alignment", False, "no longer applies"),
    ],
)
def test_verdicts(project, correct, faulty, test, is_caught, text):
    fault = TOOL["Fault"]("probe", "core/arena.py", correct, faulty, f"test_probe.py::{test}")
    verdict = TOOL["judge"](fault, project)
    assert verdict.is_caught == is_caught
    assert text in verdict.text
