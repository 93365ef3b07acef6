"""Finds the shared libraries that the programs need. A machine's own come first, and a pack's spares fill the gaps."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from .rig import SPARE, Rig
from .suite import gpu_tests

OPENCL_LOADER = "libOpenCL.so.1"  # Convoy opens it at run time.
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so")


def trace(programs: Iterable[Path], environment: Mapping[str, str]) -> str:
    """What the dynamic linker says that it would load, and what it cannot. No program is started."""
    variables = {**environment, "LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": OPENCL_LOADER}
    traces = (subprocess.run([program], env=variables, capture_output=True, errors="replace") for program in programs)
    return "".join(each.stdout + each.stderr for each in traces)


def spares_for(programs: Iterable[Path], build: Path) -> dict[str, Path]:
    """By name. The C library is not among them, since a GPU's driver must find the machine's own."""
    found = {name: Path(path) for name, path in re.findall(r"(?m)^\t(\S+) => (/.*) \(0x", trace(programs, os.environ))}
    return {name: path for name, path in found.items() if not C_LIBRARY.match(name) and not path.is_relative_to(build)}


def borrow_missing(rig: Rig) -> str | None:
    """Takes the spare of each library that is absent or too old. Says why if the programs still cannot start."""
    tests = {test.program for test in gpu_tests(rig.build) if test.program.is_file()}
    programs = [rig.convoy, *tests, *([rig.openssl] if rig.openssl else [])]
    while True:
        complaints = re.findall(r"(?m)^.*(?:not found|cannot be preloaded).*", trace(programs, rig.environment))
        named = [spare for spare in SPARE.glob("lib*") if any(spare.name in line for line in complaints)]
        wanted = [spare for spare in named if not (rig.borrowed / spare.name).exists()]
        if not wanted:
            fatal = [line.strip() for line in complaints if OPENCL_LOADER not in line]
            return f"{fatal[0]}. Make the pack on a distribution as old as this one" if fatal else None
        for spare in wanted:
            (rig.borrowed / spare.name).symlink_to(spare)
