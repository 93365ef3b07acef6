"""The step that tests and briefly measures an NVIDIA card through OpenCL, once CUDA has had the other steps."""

import os
import sys
from pathlib import Path

from .bench import run_bench
from .correctness import is_arithmetic, run_tests
from .machine import doctor, has_gpu
from .rig import Json, Rig, overall

LOADER = "libOpenCL.so.1"
TOOLKIT_LIBRARIES = "/usr/local/cuda/lib64"  # The CUDA toolkit has a loader of its own.
NVIDIA_DRIVER = "libnvidia-opencl.so.1"

BENCH = "ecdsa rsa2048 rsa4096-private estate-tweaes-128 --paths kernel,array --seconds 0.1 --sizes 256,65536"
REHEARSED_BENCH = "estate-tweaes-128 --paths kernel,array --quick"


def loader_variables(rig: Rig) -> dict[str, str] | None:
    """What makes the loader load, or None if nothing does."""
    usual = rig.environment["LD_LIBRARY_PATH"]
    probe = f"import ctypes\ntry: ctypes.CDLL('{LOADER}')\nexcept OSError: print('absent')"
    for path in (usual, f"{usual}:{TOOLKIT_LIBRARIES}"):
        if not rig.run(sys.executable, "-c", probe, LD_LIBRARY_PATH=path).output:
            return {"LD_LIBRARY_PATH": path}
    return None


def driver_variables(rig: Rig) -> dict[str, str]:
    """Containers often get NVIDIA's driver without its ICD file, and not every loader reads OCL_ICD_FILENAMES."""
    named = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    is_listed = rig.is_rehearsal or any(Path("/etc/OpenCL/vendors").glob("nvidia*.icd"))
    if os.environ.get("OCL_ICD_VENDORS") or (is_listed and not named):
        return {}
    vendors = rig.scratch / "vendors"
    vendors.mkdir()
    for number, name in enumerate(named or [NVIDIA_DRIVER]):
        (vendors / f"{number}.icd").write_text(name + "\n")
    return {"OCL_ICD_VENDORS": f"{vendors}/", "OCL_ICD_FILENAMES": ""}


def check(rig: Rig) -> Json:
    if rig.route == "opencl":
        return {"status": "skipped", "reason": "the other steps used OpenCL"}
    if (loader := loader_variables(rig)) is None:
        return {"status": "skipped", "reason": f"there is no {LOADER}. Put its folder in LD_LIBRARY_PATH"}
    variables = loader | driver_variables(rig)
    # Self-tests of one operation only: the tests compile the other modules side by side.
    diagnosis = doctor(rig, "opencl", CONVOY_OPERATIONS="estate", **variables)
    if diagnosis["status"] != "timed out" and not has_gpu(rig, diagnosis):
        reason = (
            "OpenCL lists no GPU. Name its driver in OCL_ICD_FILENAMES, or a folder of ICD files in OCL_ICD_VENDORS"
        )
        return {"status": "skipped", "reason": reason, "doctor": diagnosis}
    parts = {"doctor": diagnosis}
    parts["tests"] = run_tests(
        rig, lambda test: test.route == "opencl" and (is_arithmetic(test) or not test.is_slow), **variables
    )
    forced = {"CONVOY_BACKEND": "opencl", "CONVOY_CROSSOVER": "1"}
    arguments = REHEARSED_BENCH if rig.is_rehearsal else BENCH
    parts["bench"] = run_bench(rig, arguments, rig.scratch / "opencl", **forced, **variables)
    bad = [
        f"{name}: {part.get('reason') or part['status']}" for name, part in parts.items() if part["status"] != "passed"
    ]
    return {"status": overall(parts.values()), "reason": "; ".join(bad), **parts}
