"""The steps that look for wrong answers: the test programs and compute-sanitizer."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .rig import Json, Outcome, Rig, overall
from .suite import Test, gpu_tests

# The folders whose tests check the kernels' numbers. If those are wrong, little else is worth reading.
ARITHMETIC = ("gpu/p256", "gpu/rsa")
# The folders whose cases each start the driver afresh, in a process of their own.
PROCESSES = ("provider/robustness", "provider/guest")
FEWEST_AT_ONCE = 8  # Tests mostly wait for the driver.
MOST_CASES_NAMED = 5

# A small batch takes the kernels that share a request among lanes, and a large one those that do not.
P256 = "ecdsa-new-keys ecdsa-repeated-keys"
SANITIZED = [
    ("memcheck", f"{P256} rsa2048-private rsa2048-public rsa3072-private estate", 33),
    ("memcheck", P256, 4096),
    ("racecheck", f"{P256} rsa2048-private estate", 33),
]


def is_arithmetic(test: Test) -> bool:
    return test.folder in ARITHMETIC and not test.is_slow


def share_count(rig: Rig, test: Test) -> int:
    """How many processes share a program's cases."""
    return 1 if rig.runs_first_cases else 4 if test.is_slow or test.folder in ARITHMETIC + PROCESSES else 2


def run_share(rig: Rig, test: Test, share: int, variables: dict[str, str]) -> Outcome:
    if not test.program.is_file():
        return Outcome("failed", "", f"{test.program.name} has not been built")
    shares = 100_000 if rig.runs_first_cases else share_count(rig, test)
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
    """Starts the slow ones first."""
    tests = sorted(filter(is_wanted, gpu_tests(rig.build)), key=lambda test: not test.is_slow)
    with ThreadPoolExecutor(max(rig.cores, FEWEST_AT_ONCE)) as pool:
        running = {
            test.name: [pool.submit(run_share, rig, test, share, variables) for share in range(share_count(rig, test))]
            for test in tests
        }
    results = {name: summarise([share.result() for share in shares]) for name, shares in running.items()}
    if not results:
        return {"status": "failed", "reason": "the build has no tests for this GPU. scripts/test builds them"}
    bad = [name for name, result in results.items() if result["status"] != "passed"]
    return {"status": overall(results.values()), "reason": " ".join(bad), "tests": results}


def test_arithmetic(rig: Rig) -> Json:
    return run_tests(rig, lambda test: test.route == rig.route and is_arithmetic(test))


def test_the_rest(rig: Rig) -> Json:
    return run_tests(
        rig, lambda test: test.route == rig.route and not (is_arithmetic(test) or test.folder in PROCESSES)
    )


def test_processes(rig: Rig) -> Json:
    return run_tests(rig, lambda test: test.route == rig.route and test.folder in PROCESSES)


def sanitize(rig: Rig) -> Json:
    """The emulator cannot be instrumented, so a rehearsal runs the command bare."""
    sanitizer = shutil.which("compute-sanitizer", path=os.environ.get("PATH", "") + ":/usr/local/cuda/bin") or ""
    if not rig.is_rehearsal and not (sanitizer and rig.route == "cuda"):
        return {"status": "skipped", "reason": "it needs compute-sanitizer and CUDA"}

    def run(tool: str, operations: str, size: int) -> Json:
        wrapper = [] if rig.is_rehearsal else [sanitizer, "--tool", tool, "--error-exitcode", "1"]
        bench = f"bench {operations} --quick --paths kernel --sizes {2 if rig.is_rehearsal else size}"
        outcome = rig.run(*wrapper, rig.convoy, *bench.split(), CONVOY_BACKEND="cuda")
        if "Device not supported" in outcome.output:
            return {"status": "skipped", "reason": "compute-sanitizer does not support this device"}
        return {"tool": tool if wrapper else None, "command": f"convoy {bench}"} | outcome.summary()

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda each: run(*each), SANITIZED))
    return {"status": overall(runs), "runs": runs}
