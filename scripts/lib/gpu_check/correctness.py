"""The steps that look for wrong answers: the test programs and compute-sanitizer."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .rig import Json, Outcome, Rig, overall
from .suite import Test, hardware_tests

# The folders whose tests check the kernels' numbers. If those are wrong, little else is worth reading.
ARITHMETIC = ("p256", "rsa", "estate")
MOST_CASES_NAMED = 5

# A small batch takes the kernels that share a request among lanes, and a large one those that do not.
SANITIZED = [
    ("memcheck", "ecdsa rsa2048 rsa3072-private estate --sizes 33"),
    ("memcheck", "ecdsa --sizes 4096"),
    ("racecheck", "ecdsa rsa2048-private estate --sizes 33"),
]
REHEARSED_SANITIZED = [("memcheck", "estate-tweaes-128 --sizes 33")]


def is_arithmetic(test: Test) -> bool:
    return test.folder in ARITHMETIC


def reason_to_skip(rig: Rig, test: Test) -> str | None:
    return test.obstacle or ("too slow for a rehearsal" if rig.is_rehearsal and test.is_slow else None)


def share_count(test: Test) -> int:
    """How many processes share a program's cases. Each case of `robustness` starts the driver afresh."""
    return 6 if test.folder == "robustness" and test.name.startswith("robustness") else 3 if test.is_slow else 1


def run_share(rig: Rig, test: Test, share: int, variables: dict[str, str]) -> Outcome:
    if not test.program.is_file():
        return Outcome("failed", "", f"{test.program.name} has not been built")
    shares = 100_000 if rig.is_rehearsal else share_count(test)  # A rehearsal runs only the first case.
    sharing = {"GTEST_TOTAL_SHARDS": str(shares), "GTEST_SHARD_INDEX": str(share)}
    return rig.run(test.program, *test.arguments, **(variables | test.variables | sharing))


def summarise(outcomes: list[Outcome]) -> Json:
    output = "".join(outcome.output for outcome in outcomes)
    cases = Counter[str]()
    for verdict, count in re.findall(r"(?m)^\[ +(PASSED|FAILED|SKIPPED) +\] (\d+) tests?\b", output):
        cases[verdict.lower()] += int(count)
    worst = next((outcome for outcome in outcomes if outcome.status != "passed"), outcomes[0])
    summary = worst.summary() | {"seconds": max(outcome.seconds for outcome in outcomes), "cases": dict(cases)}
    failed = re.findall(r"(?m)^\[  FAILED  \] ([^\s,]+).* \(\d+ ms\)$", output)
    return summary | ({"failed": failed[:MOST_CASES_NAMED]} if failed else {})


def run_tests(rig: Rig, is_wanted: Callable[[Test], bool], **variables: str) -> Json:
    """Runs a process on each core, and starts the longest first."""
    tests = sorted(filter(is_wanted, hardware_tests(rig.build)), key=share_count, reverse=True)
    skipped = {test.name: reason for test in tests if (reason := reason_to_skip(rig, test))}
    with ThreadPoolExecutor(rig.cores) as pool:
        running = {
            test.name: [
                pool.submit(run_share, rig, test, share, variables)
                for share in range(1 if rig.is_rehearsal else share_count(test))
            ]
            for test in tests
            if test.name not in skipped
        }
    results = {name: summarise([share.result() for share in shares]) for name, shares in running.items()}
    if not results:
        return {"status": "failed", "reason": "the build has no test for this GPU", "skipped": skipped}
    bad = [name for name, result in results.items() if result["status"] != "passed"]
    return {"status": overall(results.values()), "reason": " ".join(bad), "tests": results, "skipped": skipped}


def test_arithmetic(rig: Rig) -> Json:
    return run_tests(rig, lambda test: test.route == rig.route and is_arithmetic(test))


def test_the_rest(rig: Rig) -> Json:
    """With the CPU code's tests, since this processor may have instructions that the building machine's lacked."""

    def is_wanted(test: Test) -> bool:
        if test.route == "vector":
            return rig.has_cpu_code and not test.is_slow
        return test.route == rig.route and not is_arithmetic(test)

    return run_tests(rig, is_wanted)


def sanitize(rig: Rig) -> Json:
    """The emulator cannot be instrumented, so a rehearsal runs the command bare."""
    sanitizer = shutil.which("compute-sanitizer", path=os.environ.get("PATH", "") + ":/usr/local/cuda/bin") or ""
    if not rig.is_rehearsal and not (sanitizer and rig.route == "cuda"):
        return {"status": "skipped", "reason": "it needs compute-sanitizer and CUDA"}

    def run(tool: str, selection: str) -> Json:
        wrapper = [] if rig.is_rehearsal else [sanitizer, "--tool", tool, "--error-exitcode", "1"]
        bench = ["bench", "--quick", "--paths", "kernel", *selection.split()]
        outcome = rig.run(*wrapper, rig.convoy, *bench, CONVOY_BACKEND="cuda")
        if "Device not supported" in outcome.output:
            return {"status": "skipped", "reason": "compute-sanitizer does not support this device"}
        return {"tool": tool if wrapper else None, "bench": selection} | outcome.summary()

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda each: run(*each), REHEARSED_SANITIZED if rig.is_rehearsal else SANITIZED))
    return {"status": overall(runs), "runs": runs}
