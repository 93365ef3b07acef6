"""Tests, measures and tunes a build on this machine's GPU. It needs no network, and no run takes over 9 minutes."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from . import targets
from .pack import pack
from .report import Report
from .rig import ROOT, SPARE, Rig
from .steps import STEPS, run_steps


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/gpu-check",
        description=__doc__,
        epilog="steps, in the order in which they run, with the most seconds that each may take:\n"
        + "\n".join(f"  {name:11}{step.most_seconds:4}  {step.summary}" for name, step in STEPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", help="the build folder, which may have moved")
    add("--output", type=Path, help="where report.json and the plot go (default: BUILD/gpu-check)")
    add("--steps", nargs="+", choices=STEPS, default=list(STEPS), metavar="STEP", help="only these, after `devices`")
    add("--openssl", metavar="PATH", help="the command whose `speed` is run (default: the machine's, or the pack's)")
    add("--emulator", action="store_true", help="rehearse every case of every step on the CUDA emulator")
    add("--first-cases", action="store_true", help="run only the first case of each test program")
    add("--pack", type=Path, metavar="FILE.tar.xz", help="only build and pack what another machine needs")
    arguments = parser.parse_args()
    arguments.build = arguments.build.resolve()
    arguments.output = (arguments.output or arguments.build / "gpu-check").resolve()
    if not arguments.pack and not (arguments.build / "convoy").is_file():
        parser.error(f"{arguments.build} holds no finished build. Run scripts/test first, or name one with --build")
    found = shutil.which(arguments.openssl or "openssl") or (not arguments.openssl and shutil.which(SPARE / "openssl"))
    if arguments.openssl and not found:
        parser.error(f"{arguments.openssl} is not a command")
    arguments.openssl = Path(found).absolute() if found else None
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.pack:
        pack(arguments.build, arguments.pack, arguments.openssl)
        return 0
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that children are ended too.
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        rig = Rig(arguments.build, Path(scratch), arguments.output, arguments.emulator, arguments.openssl)
        rig.runs_first_cases = arguments.first_cases
        report = Report(rig)
        with rig.background:
            left = run_steps(
                rig, {name: STEPS[name] for name in STEPS if name in ("devices", *arguments.steps)}, report
            )
    written = report.contents()
    print(targets.table(written["targets"], written["against_cpu_code"]) if written["is_gpu"] else written["warning"])
    for gain in written["steps"].get("sweep", {}).get("gains", []):
        print(f"gpu-check: {gain}")
    print(f"gpu-check: wrote {report.file}")
    if left:
        print(f"gpu-check: to add the steps that did not fit into this run, pass --steps {' '.join(left)}")
    return 0 if written["ok"] else 1
