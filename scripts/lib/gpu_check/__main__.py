"""Tests and measures a finished build on this machine's GPU, offline and in under 7 minutes."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import bench, correctness, machine, opencl, openssl_speed, report, service, targets
from .pack import pack
from .rig import ROOT, Json, Rig

MOST_SECONDS = 410
STEPS_HELP = """steps:
  devices     convoy doctor. One CUDA context stays open from here on, so that later processes start quickly
  arithmetic  the kernels' tests
  bench       convoy bench on the GPU
  speed       openssl speed, after a first algorithm has started the driver
  service     openssl speed -multi through convoy serve, with up to 256 clients that block
  cpu         convoy bench on the CPU code, with all cores
  tests       all other tests that can run on real hardware
  opencl      tests and a short benchmark of the same card through OpenCL
  sweep       the kernels under each value of the CONVOY_TUNE_* variables
  sanitizer   the kernels under compute-sanitizer, if it is there"""
# Each with the most seconds that it may take. The least needed come last, since the whole run may be out of time first.
STEPS: dict[str, tuple[Callable[[Rig], Json], int]] = {
    "devices": (machine.find_devices, 60),
    "arithmetic": (correctness.test_arithmetic, 80),
    "bench": (bench.every_path, 110),
    "speed": (openssl_speed.measure, 70),
    "service": (service.measure, 45),
    "cpu": (bench.cpu_code, 45),
    "tests": (correctness.test_the_rest, 100),
    "opencl": (opencl.check, 110),
    "sweep": (bench.sweep, 80),
    "sanitizer": (correctness.sanitize, 45),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/gpu-check",
        description=__doc__,
        epilog=STEPS_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder, which may have moved")
    parser.add_argument("--output", type=Path, help="where report.json and the plot go (default: BUILD/gpu-check)")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS), help="only these, after `devices`")
    parser.add_argument("--openssl", default="openssl", metavar="PATH", help="the command that `speed` runs")
    parser.add_argument("--emulator", action="store_true", help="rehearse briefly on the CUDA emulator")
    parser.add_argument("--pack", type=Path, metavar="FILE.tar.xz", help="only pack what another machine needs")
    arguments = parser.parse_args()
    arguments.build = arguments.build.resolve()
    arguments.output = (arguments.output or arguments.build / "gpu-check").resolve()
    if not (arguments.build / "convoy").is_file():
        parser.error(f"{arguments.build} holds no finished build. Run scripts/test first, or name one with --build")
    if found := shutil.which(arguments.openssl):
        arguments.openssl = Path(found).absolute()
    elif arguments.openssl != parser.get_default("openssl"):
        parser.error(f"{arguments.openssl} is not a command")
    else:
        arguments.openssl = None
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
    end = time.monotonic() + MOST_SECONDS
    for name in steps:
        step, most_seconds = STEPS[name]
        rig.deadline = min(time.monotonic() + most_seconds, end)
        print(f"gpu-check: {name} ... ", end="", flush=True)
        result = steps[name] = run_step(step, rig)
        print(f"{result['status']} in {result['seconds']} s", result.get("reason", ""), flush=True)
        written = report.write(rig, steps)
        if not rig.route:
            break
    print(targets.table(written["targets"], written["against_cpu_code"]) if written["is_gpu"] else written["warning"])
    print(f"gpu-check: wrote {rig.output / 'report.json'}")
    return bool(written["ok"])


def main() -> int:
    arguments = parse_arguments()
    if arguments.pack:
        return pack(arguments.build, arguments.pack)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that children are ended too.
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        rig = Rig(arguments.build, Path(scratch), arguments.output, arguments.emulator, arguments.openssl)
        with rig.background:
            return 0 if run_steps(rig, arguments.steps) else 1


if __name__ == "__main__":
    sys.exit(main())
