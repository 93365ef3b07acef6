"""The step that tests and briefly measures an NVIDIA card through OpenCL, once CUDA has had the other steps."""

import os
from pathlib import Path

from .bench import HEADLINE, Bench, run_bench
from .correctness import run_tests
from .machine import doctor, has_gpu
from .rig import Json, Rig, overall

NVIDIA_DRIVER = "libnvidia-opencl.so.1"
BENCH = Bench(f"{HEADLINE.operations} rsa4096-private estate-tweaes-128", "kernel,array", sizes="256,65536")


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
    variables = driver_variables(rig)
    # Self-tests of one operation only, since each module must be compiled first.
    diagnosis = doctor(rig, "opencl", CONVOY_OPERATIONS="estate", **variables)
    if diagnosis["status"] != "timed out" and not has_gpu(rig, diagnosis):
        reason = (
            "OpenCL lists no GPU. Name its driver in OCL_ICD_FILENAMES, or a folder of ICD files in OCL_ICD_VENDORS"
        )
        return {"status": "skipped", "reason": reason, "doctor": diagnosis}
    parts = {"doctor": diagnosis}
    parts["bench"] = run_bench(rig, BENCH, None, **rig.forced("opencl"), **variables)
    parts["tests"] = run_tests(rig, lambda test: test.route == "opencl" and not test.is_slow, **variables)
    bad = [
        f"{name}: {part.get('reason') or part['status']}" for name, part in parts.items() if part["status"] != "passed"
    ]
    return {"status": overall(parts.values()), "reason": "; ".join(bad), **parts}
