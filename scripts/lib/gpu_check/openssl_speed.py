"""The steps that run `openssl speed`: on one core, on the GPU alone, with the default routing, and on the CPU code.

The command divides a phase's calls by its whole length, so a driver that starts during a phase lowers that rate. Under
`crossover = 1` the command's untimed first call waits for the driver. With the default routing, a run begins with
RSA-1024, whose figures are not used: its phases start the driver.

From OpenSSL 3.2, the command goes on to generate an RSA key for every job, which takes minutes. So the rates are read
from its progress lines, and it is stopped after the last that is needed.
"""

import json
import re
from collections.abc import Callable

from .rig import Json, Outcome, Rig, overall

WARM_UP = "rsa1024"
MEASURED = ("rsa2048", "ecdsap256")
# By the setting `wait_descriptor`. The command waits with select(), which takes descriptors below 1,024 only, and the
# driver has about 40 of those.
JOBS = {"per_job": 900, "shared": 2048}
REHEARSED_JOBS = 2
MOSTLY = 0.5
# Under -mr, a phase's announcement is followed by its calls, its bits and its seconds.
PHASES = {"rsa_private": "2048:private:rsa(?: sign)?", "ecdsa_verify": "256:verify:ecdsa"}
RESULTS = {name: rf"\+DTP:{phase}:\d+\n(?:(?!\+).*\n)*\+R\d+:(\d+):\d+:([\d.]+)\n" for name, phase in PHASES.items()}
LAST_RESULT = RESULTS["ecdsa_verify"]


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
    found = {operation: re.search(form, outcome.errors) for operation, form in RESULTS.items()}
    rates = {operation: int(result[1]) / float(result[2]) for operation, result in found.items() if result}
    if outcome.status == "passed" and len(rates) < len(RESULTS):
        run |= {"status": "failed", "reason": "the command gave no rate"}
    return run | {"per_second": rates}


def with_convoy(rig: Rig, words: list[str], one_core: Json, **variables: str) -> Json:
    assert rig.openssl
    report = rig.scratch / "speed.json"
    convoy = (rig.convoy, "run", "--json", "-o", report, "--")
    variables["CONVOY_OPERATIONS"] = "rsa_private,rsa_public,ecdsa_verify"
    run = describe(words, rig.run_until(LAST_RESULT, *convoy, rig.openssl, *words, **variables))
    if run["status"] == "passed":
        run["times_one_core"] = {operation: rate / one_core[operation] for operation, rate in run["per_second"].items()}
        run["counters"] = {name: count for name, count in json.loads(report.read_text())["counters"].items() if count}
    return run


def with_gpu(rig: Rig, descriptor: str, one_core: Json, is_forced: bool) -> Json:
    """Only a forced run fails for leaving calls to the CPU. For the others, `gpu_share` is a finding."""
    jobs = REHEARSED_JOBS if rig.is_rehearsal else JOBS[descriptor]
    seconds = 1 if is_forced or rig.is_rehearsal else 2
    words = arguments(seconds, jobs, *([] if is_forced else [WARM_UP]), *MEASURED)
    run = with_convoy(rig, words, one_core, CONVOY_WAIT_DESCRIPTOR=descriptor, **(rig.forced() if is_forced else {}))
    if run["status"] != "passed":
        return run
    counters, shares = run["counters"], {}
    for operation in RESULTS:
        calls = {route: counters.get(f"{operation}.{route}", 0) for route in (rig.route, "vector", "cpu")}
        if operation == "rsa_private":  # From 3.2 the command also times PKCS#1 v1.5 decryption, which no GPU gets.
            calls["cpu"] -= min(calls["cpu"], counters.get("cpu_because.unsupported", 0))
        shares[operation] = calls[rig.route] / max(sum(calls.values()), 1)
    run["gpu_share"] = shares
    if "device_faults" in counters:
        return run | {"status": "failed", "reason": "the GPU had a fault"}
    if is_forced and min(shares.values()) < MOSTLY:
        return run | {"status": "failed", "reason": "the CPU answered most calls"}
    return run


def summarise(runs: Json) -> Json:
    bad = [f"{name}: {run.get('reason', run['status'])}" for name, run in runs.items() if run["status"] != "passed"]
    return {"status": overall(runs.values()), "reason": "; ".join(bad), "runs": runs}


def beside_one_core(rig: Rig, measure: Callable[[Json], Json]) -> Json:
    if not rig.openssl:
        return {"status": "skipped", "reason": "there is no openssl command"}
    words = arguments(1, 0, *MEASURED)
    one_core = describe(words, rig.run_until(LAST_RESULT, rig.openssl, *words))
    return summarise(
        {"one_core": one_core} | (measure(one_core["per_second"]) if one_core["status"] == "passed" else {})
    )


def on_the_gpu(rig: Rig) -> Json:
    return beside_one_core(rig, lambda one_core: {"shared": with_gpu(rig, "shared", one_core, is_forced=True)})


def with_default_routing(rig: Rig) -> Json:
    def measure(one_core: Json) -> Json:
        runs = {descriptor: with_gpu(rig, descriptor, one_core, is_forced=False) for descriptor in JOBS}
        if rig.has_cpu_code:
            words = arguments(1, JOBS["per_job"], *MEASURED)
            runs["cpu_code"] = with_convoy(rig, words, one_core, CONVOY_BACKEND="vector")
        return runs

    return beside_one_core(rig, measure)
