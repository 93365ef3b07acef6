"""The steps that look for wrong answers: self-tests, the test suite and compute-sanitizer."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

from .rig import Json, Rig, overall
from .suite import GPU_ROUTES, Test, gpu_tests

# A small batch takes the kernels that share a request among lanes, and a large one those that do not.
SANITIZED = [
    ("memcheck", "ecdsa rsa2048 rsa3072-private estate --sizes 33"),
    ("memcheck", "ecdsa --sizes 4096"),
    ("racecheck", "ecdsa rsa2048-private estate --sizes 33"),
]
REHEARSED_SANITIZED = [("memcheck", "estate-tweaes-128 --sizes 33")]


def find_devices(rig: Rig) -> Json:
    outcome = rig.run(rig.convoy, "doctor", "--json", OPENSSL_CONF=str(rig.staged_build / "convoy.cnf"))
    if not outcome.output:
        return outcome.summary() | {"reason": "`convoy doctor` gave no answer"}
    doctor = json.loads(outcome.output)
    usable = {each["route"] for each in doctor["devices"] if each["is_chosen" if rig.is_rehearsal else "is_gpu"]}
    rig.routes = [route for route in GPU_ROUTES if route in usable]
    result = {"status": outcome.status, "routes": rig.routes, "doctor": doctor}
    if shutil.which("nvidia-smi"):
        fields = "--query-gpu=name,driver_version,clocks.max.sm,power.limit"
        result["nvidia_smi"] = rig.run("nvidia-smi", fields, "--format=csv").output.splitlines()
    return result if rig.routes else result | {"status": "failed", "reason": "no GPU was found; --emulator rehearses"}


def run_test(rig: Rig, test: Test) -> Json:
    if test.obstacle or test.route not in rig.routes:
        return {"status": "skipped", "reason": test.obstacle or f"no GPU has the route {test.route}"}
    if rig.is_rehearsal and test.is_slow:
        return {"status": "skipped", "reason": "too slow for a rehearsal"}
    if not test.program.is_file():
        return {"status": "failed", "reason": f"{test.program} has not been built"}
    first_case_only = {"GTEST_TOTAL_SHARDS": "100000", "GTEST_SHARD_INDEX": "0"} if rig.is_rehearsal else {}
    outcome = rig.run(test.program, *test.arguments, **test.variables, **first_case_only)
    counts = re.findall(r"(?m)^\[ +(PASSED|FAILED|SKIPPED) +\] (\d+) tests?\b", outcome.output)
    return outcome.summary() | {"cases": {verdict.lower(): int(count) for verdict, count in counts}}


def run_tests(rig: Rig) -> Json:
    tests = sorted(gpu_tests(rig.build), key=lambda test: test.is_slow)
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        results = dict(pool.map(lambda test: (test.name, run_test(rig, test)), tests))
    if overall(results.values()) == "skipped":
        return {"status": "failed", "reason": "the build has no test for this GPU", "tests": results}
    bad = [name for name, result in results.items() if result["status"] not in ("passed", "skipped")]
    return {"status": overall(results.values()), "reason": " ".join(bad), "tests": results}


def sanitize(rig: Rig) -> Json:
    """The emulator cannot be instrumented, so a rehearsal runs the command bare."""
    sanitizer = shutil.which("compute-sanitizer", path=os.environ.get("PATH", "") + ":/usr/local/cuda/bin") or ""
    if not rig.is_rehearsal and not (sanitizer and "cuda" in rig.routes):
        return {"status": "skipped", "reason": "it needs compute-sanitizer and CUDA"}
    runs = []
    for tool, selection in REHEARSED_SANITIZED if rig.is_rehearsal else SANITIZED:
        wrapper = [] if rig.is_rehearsal else [sanitizer, "--tool", tool, "--error-exitcode", "1"]
        bench = ["bench", "--quick", "--paths", "kernel", *selection.split()]
        outcome = rig.run(*wrapper, rig.convoy, *bench, CONVOY_BACKEND="cuda")
        if "Device not supported" in outcome.output:
            return {"status": "skipped", "reason": "compute-sanitizer does not support this device"}
        runs.append({"tool": tool if wrapper else None, "bench": selection} | outcome.summary())
    return {"status": overall(runs), "runs": runs}
