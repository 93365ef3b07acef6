"""The steps that measure: `convoy bench`, `openssl speed`, and the sweep of the kernels' tuning variables."""

import json
import re
import shutil
from pathlib import Path

from .rig import Json, Rig, overall

BENCH = """ecdsa rsa2048 rsa3072-private rsa4096-private estate rapid-auth handshake
           --seconds 0.15 --callers 1,16,128,1024,4096 --sizes 1,16,256,6400,65536,1000000"""
REHEARSED_BENCH = "ecdsa-new-keys rsa1024-public estate-tweaes-128 handshake-ec --quick"

# A name, the algorithm, the number of jobs and the setting `wait_descriptor`.
SPEEDS = [
    ("ecdsa", "ecdsap256", 1000, "per_job"),
    ("ecdsa-shared", "ecdsap256", 4096, "shared"),
    ("rsa2048", "rsa2048", 1000, "per_job"),
    ("rsa4096", "rsa4096", 1000, "per_job"),
]
REHEARSED_SPEEDS = [("ecdsa-shared", "ecdsap256", 16, "shared")]

# What follows CONVOY_TUNE_, its values, and the operation and batch sizes that it matters to.
FULL = "1000000"  # Cut down to the device's capacity.
SWEEPS = [
    ("P256_GROUP_WARPS", (1, 2, 4, 8), "ecdsa-new-keys", FULL),
    ("P256_NEW_KEY_WINDOW", (3, 4, 5), "ecdsa-new-keys", FULL),
    ("P256_GENERATOR_WINDOW", (12, 14, 16, 18), "ecdsa-repeated-keys", FULL),
    ("P256_KEY_WINDOW", (6, 8, 10), "ecdsa-repeated-keys", FULL),
    ("P256_LANES", (1, 4, 8, 16, 32), "ecdsa-repeated-keys", "64,256"),
    ("P256_LANE_THREADS", (0, 64, 128, 256), "ecdsa-new-keys", "256,1024,4096"),
    ("RSA_GROUP_WARPS", (1, 2, 4), "rsa2048-private", FULL),
    ("RSA_WIDE_WARPS", (0, 2, 8, 32), "rsa2048-private", "64,256,1024"),
]
REHEARSED_SWEEPS = [("P256_NEW_KEY_WINDOW", (3, 4), "ecdsa-new-keys", "8")]


def run_bench(rig: Rig, arguments: str, stem: Path, **variables: str) -> Json:
    """What was measured is kept even if time runs out, since the command saves after each operation."""
    results = stem.with_suffix(".json")
    results.unlink(missing_ok=True)
    outcome = rig.run(rig.convoy, "bench", *arguments.split(), "--output", stem, **variables)
    return outcome.summary() | {"results": json.loads(results.read_text()) if results.exists() else {"rows": []}}


def bench(rig: Rig) -> Json:
    return run_bench(rig, REHEARSED_BENCH if rig.is_rehearsal else BENCH, rig.output / "bench")


def speed_figure(output: str) -> float | None:
    """ECDSA's verifications or RSA's signatures a second, from the output of -mr."""
    found = re.search(r"(?m)^\+F(?:4:\d+:\d+:[^:]+|2:\d+:\d+):([\d.]+)", output)
    return float(found[1]) if found else None


def openssl_speed(rig: Rig) -> Json:
    """Convoy's figures include the device's start, which is why they are given longer."""
    if not shutil.which("openssl"):
        return {"status": "skipped", "reason": "there is no openssl command"}
    runs = {}
    speed = ["openssl", "speed", "-mr", "-elapsed", "-seconds"]
    for name, algorithm, jobs, descriptor in REHEARSED_SPEEDS if rig.is_rehearsal else SPEEDS:
        command = [*speed, "1" if rig.is_rehearsal else "4", "-async_jobs", str(jobs), algorithm]
        report = rig.scratch / f"{name}.json"
        without = rig.run(*speed, "1", algorithm)
        outcome = rig.run(rig.convoy, "run", "--json", "-o", report, "--", *command, CONVOY_WAIT_DESCRIPTOR=descriptor)
        run = runs[name] = {"command": " ".join(command)} | (
            outcome if without.status == "passed" else without
        ).summary()
        if run["status"] != "passed":
            continue
        counters = json.loads(report.read_text())["counters"]
        operation = "rsa_private" if algorithm.startswith("rsa") else "ecdsa_verify"
        run["counters"] = {counter: count for counter, count in counters.items() if count}
        run["one_core"], run["with_convoy"] = speed_figure(without.output), speed_figure(outcome.output)
        if counters["device_faults"] or not any(counters[f"{operation}.{route}"] for route in rig.routes):
            run |= {"status": "failed", "reason": "the GPU answered no call, or failed"}
    return {"status": overall(runs.values()), "openssl": rig.run("openssl", "version").output.strip(), "runs": runs}


def sweep(rig: Rig) -> Json:
    """One variable at a time, on the kernel alone."""
    brevity = "--quick" if rig.is_rehearsal else "--seconds 0.1"
    steady = {} if rig.is_rehearsal else {"CONVOY_TUNE_P256_WIDEN_AFTER": "0"}
    sweeps = {}
    for name, values, operation, sizes in REHEARSED_SWEEPS if rig.is_rehearsal else SWEEPS:
        variable, arguments = f"CONVOY_TUNE_{name}", f"{operation} --paths kernel --sizes {sizes} {brevity}"
        runs, rates = {}, dict[int, dict[int, float]]()
        for value in values:
            run = runs[value] = run_bench(rig, arguments, rig.scratch / "sweep", **steady, **{variable: str(value)})
            for row in run.pop("results")["rows"]:
                rates.setdefault(row["at_once"], {})[value] = row["per_second"]
        sweeps[variable] = {
            "status": overall(runs.values()),
            "operation": operation,
            "per_second_by_batch_and_value": rates,
            "best_by_batch": {size: max(by_value, key=by_value.__getitem__) for size, by_value in rates.items()},
            "problems": {value: run for value, run in runs.items() if run["status"] != "passed"},
        }
    return {"status": overall(sweeps.values()), "variables": sweeps}
