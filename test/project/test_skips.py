"""CI notices a skip from each kind of test program."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OUTPUTS = {
    "gtest": "<system-out>a.cpp:12: Skipped\n{}\n[  PASSED  ] 0 tests.</system-out>",
    "nested gtest": "<system-out>3: a.cpp:12: Skipped\n3: {}\n</system-out>",
    "pytest": "<system-out>SKIPPED [2] test_a.py:5: {}\n1 passed</system-out>",
    "node": "<system-out>ok 1 - agrees # SKIP {}\n# pass 1</system-out>",
    "exit status": "<skipped/><system-out>starting\n{}\n</system-out>",
}


@pytest.mark.parametrize("kind", OUTPUTS)
@pytest.mark.parametrize(("reason", "status"), [("no outside vectors", 0), ("haproxy is not installed", 1)])
def test_only_a_listed_reason_passes(tmp_path, kind, reason, status):
    results = tmp_path / "results.xml"
    results.write_text(f'<testsuite><testcase name="some">{OUTPUTS[kind].format(reason)}</testcase></testsuite>')
    command = [sys.executable, ROOT / "scripts/lib/check_skips.py", results, ROOT / "test/expected_skips.txt"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=False)
    assert outcome.returncode == status and f"{1 - status} expected, {status} not" in outcome.stdout
