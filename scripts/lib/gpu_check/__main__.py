"""Tests and measures a finished build on this machine's GPU, offline and in under 8 minutes."""

import argparse
import json
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import correctness, speed, targets
from .pack import pack
from .rig import ROOT, Json, Rig

# Seconds. What a step leaves unused goes to the next.
STEPS: dict[str, tuple[Callable[[Rig], Json], int]] = {
    "devices": (correctness.find_devices, 30),
    "tests": (correctness.run_tests, 110),
    "bench": (speed.bench, 140),
    "speed": (speed.openssl_speed, 50),
    "sweep": (speed.sweep, 85),
    "sanitizer": (correctness.sanitize, 50),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder, which may have moved")
    parser.add_argument("--output", type=Path, help="where report.json and the plot go (default: BUILD/gpu-check)")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS), help="only these, after `devices`")
    parser.add_argument("--emulator", action="store_true", help="rehearse briefly on the CUDA emulator")
    parser.add_argument("--pack", type=Path, metavar="FILE.tar.xz", help="only pack what another machine needs")
    arguments = parser.parse_args()
    arguments.build = arguments.build.resolve()
    arguments.output = (arguments.output or arguments.build / "gpu-check").resolve()
    if not (arguments.build / "convoy").is_file():
        parser.error(f"{arguments.build} holds no finished build. Run scripts/test first, or name one with --build")
    return arguments


def run_step(step: Callable[[Rig], Json], rig: Rig) -> Json:
    start = time.monotonic()
    try:
        result = step(rig)
    except Exception:  # The other steps are still worth the machine's time.
        result = {"status": "failed", "reason": traceback.format_exc()}
    return result | {"seconds": round(time.monotonic() - start, 1)}


def run_steps(rig: Rig, names: list[str]) -> bool:
    """Rewrites the report after each step, so that one is there however the run ends."""
    steps: Json = {name: {"status": "not run"} for name in STEPS if name in ("devices", *names)}
    for name, (step, budget) in STEPS.items():
        rig.deadline += budget
        if name not in steps:
            continue
        print(f"gpu-check: {name} ... ", end="", flush=True)
        result = steps[name] = run_step(step, rig)
        print(f"{result['status']} in {result['seconds']} s", result.get("reason", ""), flush=True)
        is_gpu = bool(rig.routes) and not rig.is_rehearsal
        report = {
            "ok": all(each["status"] in ("passed", "skipped") for each in steps.values()),
            "is_gpu": is_gpu,
            "warning": None if is_gpu else "No GPU ran this. Its figures say nothing about one.",
            "targets": targets.compare(steps, is_gpu),
            "steps": steps,
        }
        (rig.output / "report.json").write_text(json.dumps(report, indent=1) + "\n")
        if not rig.routes:
            break
    print(targets.table(targets.compare(steps, is_gpu)) if is_gpu else report["warning"])
    print(f"gpu-check: wrote {rig.output / 'report.json'}")
    return bool(report["ok"])


def main() -> int:
    arguments = parse_arguments()
    if arguments.pack:
        return pack(arguments.build, arguments.pack)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that children are ended too.
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        rig = Rig(arguments.build, Path(scratch), arguments.output, arguments.emulator)
        return 0 if run_steps(rig, arguments.steps) else 1


if __name__ == "__main__":
    sys.exit(main())
