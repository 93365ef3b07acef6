"""The step that runs `openssl speed`: on one core, on Convoy's CPU code, and on the GPU.

The command divides a phase's calls by its whole length, so a driver that starts during a phase lowers that rate. Each
GPU run therefore begins with RSA-1024, whose figures are not used: its two phases start the driver in the same process.
"""

import json
import re

from .rig import Json, Outcome, Rig, overall

WARM_UP = "rsa1024"
MEASURED = ("rsa2048", "ecdsap256")
# By the setting `wait_descriptor`. The command waits with select(), which takes descriptors below 1,024 only, and the
# driver has about 40 of those.
JOBS = {"per_job": 900, "shared": 2048}
REHEARSED_JOBS = {"shared": 2}
# Where the output of -mr has each operation's rate.
RATES = {"rsa_private": r"(?m)^\+F2:\d+:2048:([\d.]+)", "ecdsa_verify": r"(?m)^\+F4:\d+:256:[^:]+:([\d.]+)"}


def arguments(seconds: int, jobs: int, *algorithms: str) -> list[str]:
    return [
        "speed",
        "-mr",
        "-elapsed",
        "-seconds",
        str(seconds),
        *(["-async_jobs", str(jobs)] if jobs else []),
        *algorithms,
    ]


def describe(words: list[str], outcome: Outcome) -> Json:
    run = {"command": " ".join(["openssl", *words])} | outcome.summary()
    rates = {
        operation: float(found[1]) for operation, form in RATES.items() if (found := re.search(form, outcome.output))
    }
    if outcome.status == "passed" and len(rates) < len(RATES):
        run |= {"status": "failed", "reason": "the command gave no rate"}
    return run | {"per_second": rates}


def with_convoy(rig: Rig, words: list[str], one_core: Json, **variables: str) -> Json:
    assert rig.openssl
    report = rig.scratch / "speed.json"
    run = describe(words, rig.run(rig.convoy, "run", "--json", "-o", report, "--", rig.openssl, *words, **variables))
    if run["status"] == "passed":
        run["times_one_core"] = {operation: rate / one_core[operation] for operation, rate in run["per_second"].items()}
        run["counters"] = {name: count for name, count in json.loads(report.read_text())["counters"].items() if count}
    return run


def on_gpu(rig: Rig, descriptor: str, jobs: int, one_core: Json) -> Json:
    words = arguments(1 if rig.is_rehearsal else 2, jobs, WARM_UP, *MEASURED)
    run = with_convoy(rig, words, one_core, CONVOY_WAIT_DESCRIPTOR=descriptor)
    if run["status"] != "passed":
        return run
    counters = run["counters"]
    if "device_faults" in counters:
        return run | {"status": "failed", "reason": "the GPU had a fault"}
    for operation in RATES:
        on_cpu = counters.get(f"{operation}.cpu", 0) + counters.get(f"{operation}.vector", 0)
        if counters.get(f"{operation}.{rig.route}", 0) <= on_cpu:
            return run | {"status": "failed", "reason": f"the CPU answered most calls of {operation}"}
    return run


def summarise(runs: Json) -> Json:
    bad = [f"{name}: {run.get('reason', run['status'])}" for name, run in runs.items() if run["status"] != "passed"]
    return {"status": overall(runs.values()), "reason": "; ".join(bad), "runs": runs}


def measure(rig: Rig) -> Json:
    if not rig.openssl:
        return {"status": "skipped", "reason": "there is no openssl command"}
    words = arguments(1, 0, *MEASURED)
    runs = {"one_core": describe(words, rig.run(rig.openssl, *words))}
    if runs["one_core"]["status"] == "passed":
        one_core = runs["one_core"]["per_second"]
        for descriptor, jobs in (REHEARSED_JOBS if rig.is_rehearsal else JOBS).items():
            runs[descriptor] = on_gpu(rig, descriptor, jobs, one_core)
        if rig.has_cpu_code:
            runs["cpu_code"] = with_convoy(
                rig, arguments(1, JOBS["per_job"], *MEASURED), one_core, CONVOY_BACKEND="vector"
            )
    return summarise(runs)
