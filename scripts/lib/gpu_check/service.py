"""The step that runs `openssl speed -multi` through `convoy serve`. Each process is a client that blocks in its call.

The service has the GPU, and `convoy doctor` has it start the driver before anything is timed.
"""

import json
import re
import time

from .openssl_speed import arguments, summarise
from .rig import Json, Rig, end

BLOCKING_CLIENTS = 256
CLIENTS_FOR_EACH_CORE = 8
SIGNING_RATE = r"(?m)^\+F2:\d+:2048:([\d.]+)"  # In the output of -mr.


def sign(rig: Rig, processes: int, **variables: str) -> Json:
    """With Convoy if there are variables."""
    assert rig.openssl
    words = [*arguments(1 if rig.is_rehearsal else 2, 0), "-multi", str(processes), "rsa2048"]
    report = rig.scratch / "multi.json"
    convoy = (rig.convoy, "run", "--json", "-o", report, "--") if variables else ()
    outcome = rig.run(*convoy, rig.openssl, *words, **variables)
    run = {"command": " ".join(["openssl", *words])} | outcome.summary()
    rate = re.search(SIGNING_RATE, outcome.output)
    if outcome.status != "passed":
        return run
    if not rate:
        return run | {"status": "failed", "reason": "the command gave no rate"}
    run["signatures_per_second"] = float(rate[1])
    if variables:
        counters = {name: count for name, count in json.loads(report.read_text())["counters"].items() if count}
        run["counters"] = counters
        if "device_faults" in counters or "cpu_because.fault" in counters:
            run |= {"status": "failed", "reason": "the service had a fault"}
        elif variables.get("CONVOY_CROSSOVER") == "1" and "rsa_private.service" not in counters:
            run |= {"status": "failed", "reason": "the service answered no call"}
    return run


def measure(rig: Rig) -> Json:
    if not rig.openssl:
        return {"status": "skipped", "reason": "there is no openssl command"}
    socket = rig.scratch / "service.sock"
    client = {"CONVOY_SERVICE": str(socket), "CONVOY_OPERATIONS": "rsa_private"}
    service = rig.start(rig.convoy, "serve", "--socket", socket, CONVOY_BACKEND=rig.route, CONVOY_LOG="none")
    try:
        while not socket.exists() and service.poll() is None and time.monotonic() < rig.deadline:
            time.sleep(0.01)
        configuration = str(rig.staged_build / "convoy.cnf")
        runs = {"doctor": rig.run(rig.convoy, "doctor", OPENSSL_CONF=configuration, **client).summary()}
        runs["all_cores"] = sign(rig, rig.cores)
        several, many = (2, 3) if rig.is_rehearsal else (CLIENTS_FOR_EACH_CORE * rig.cores, BLOCKING_CLIENTS)
        runs["multi"] = sign(rig, several, **client)
        runs["blocking_clients"] = sign(rig, many, **client)
        runs["blocking_clients_forced"] = sign(rig, many, CONVOY_CROSSOVER="1", **client)
    finally:
        end(service)
    for run in runs.values():
        if "counters" in run and (baseline := runs["all_cores"].get("signatures_per_second")):
            run["times_all_cores"] = run["signatures_per_second"] / baseline
    return summarise(runs)
