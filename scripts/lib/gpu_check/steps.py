"""The steps, the most valuable first, and how a run keeps to its time."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from . import bench, correctness, machine, opencl, openssl_speed, service, sweep
from .report import Report
from .rig import Json, Rig

MOST_SECONDS = 530  # Leaves time to clean up within 9 minutes.
REHEARSAL_SLOWNESS = 20
OPENCL_SLOWNESS = 3  # It compiles each kernel at its first use.


@dataclass(frozen=True)
class Step:
    run: Callable[[Rig], Json]
    most_seconds: int
    summary: str


# The second, third and fourth give the figures that matter most, and take at most 70 seconds together.
STEPS = {
    "devices": Step(machine.find_devices, 90, "finds the GPU and checks its known answers"),
    "arithmetic": Step(correctness.test_arithmetic, 20, "tests the P-256 and RSA kernels"),
    "headline": Step(bench.headline, 20, "times the kernels and the batch API for P-256 and RSA-2048"),
    "speed": Step(openssl_speed.on_the_gpu, 30, "runs openssl speed for the same, with every call sent to the GPU"),
    "bench": Step(bench.every_path, 130, "times every operation by every path, from one item to a million"),
    "cpu": Step(bench.cpu_code, 50, "times Convoy's CPU code on all cores, which the GPU has to beat"),
    "sweep": Step(sweep.rank_variants, 260, "times and ranks the variants of each open choice"),
    "routing": Step(openssl_speed.with_default_routing, 130, "runs openssl speed with the default routing"),
    "tests": Step(correctness.test_the_rest, 150, "runs the other tests that a real card can run"),
    "processes": Step(correctness.test_processes, 150, "tests forks, exits and cancellation under the real driver"),
    "service": Step(service.measure, 140, "runs openssl speed -multi through convoy serve"),
    "opencl": Step(opencl.check, 200, "tests and briefly times an NVIDIA card through OpenCL"),
    "sanitizer": Step(correctness.sanitize, 90, "runs the kernels under compute-sanitizer, if that is installed"),
}


def time_allowed(step: Step, rig: Rig) -> int:
    """Any step fits into a run of its own."""
    seconds = step.most_seconds * (OPENCL_SLOWNESS if rig.route == "opencl" else 1)
    return min(seconds, MOST_SECONDS - STEPS["devices"].most_seconds - 1)


def run_step(step: Step, rig: Rig) -> Json:
    try:
        return step.run(rig)
    except Exception:  # The other steps are still worth the machine's time.
        return {"status": "failed", "reason": traceback.format_exc()}


def run_steps(
    rig: Rig, steps: dict[str, Step], report: Report, clock: Callable[[], float] = time.monotonic
) -> list[str]:
    """A step starts only if all the time that it may take is left. Returns the names of those that did not start."""
    slowness = REHEARSAL_SLOWNESS if rig.is_rehearsal else 1
    first_start, left = clock(), []
    for name, step in steps.items():
        start = clock()
        rig.deadline = start + slowness * time_allowed(step, rig)
        if rig.deadline > first_start + slowness * MOST_SECONDS:
            left.append(name)
            continue
        print(f"gpu-check: {name} ... ", end="", flush=True)
        result = run_step(step, rig)
        result |= {"seconds": round(clock() - start, 1), "ended_at": round(clock() - first_start, 1)}
        report.add(name, result)
        print(f"{result['status']} in {result['seconds']} s", result.get("reason", ""), flush=True)
        if not rig.route:
            break
    return left
