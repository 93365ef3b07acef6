"""Fails if a test was skipped for a reason that is not expected: check_skips.py RESULTS.xml EXPECTED.txt."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

# How GoogleTest, pytest and Node's runner say why they skip. Under a nested ctest, lines begin with a test's number.
SKIPS = re.compile(r"(?m):\d+: Skipped\n(?:\d+: )?(.*)|\bSKIPPED \[\d+\] \S+ (.*)|# SKIP\b *(.*)")


def skips_in(results: Path) -> Iterator[tuple[str, str]]:
    """Each is a test and its reason. A test that is skipped whole may give the reason in its last line."""
    for test in ElementTree.parse(results).iter("testcase"):
        output = test.findtext("system-out", "").strip()
        reasons = ["".join(groups) for groups in SKIPS.findall(output)]
        if not reasons and test.find("skipped") is not None:
            reasons = [output.rpartition("\n")[2]]
        yield from ((test.attrib["name"], reason) for reason in sorted(set(reasons)))


def main(results: Path, expected: Path) -> int:
    patterns = [line for line in expected.read_text().splitlines() if line and not line.startswith("#")]
    lines = [f"{test}: {reason}" for test, reason in skips_in(results)]
    unexpected = [line for line in lines if not any(re.search(pattern, line) for pattern in patterns)]
    for line in unexpected:
        print(f"skips: not expected by {expected}: {line}")
    print(f"skips: {len(lines) - len(unexpected)} expected, {len(unexpected)} not")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
