"""The first step: finds the GPU, keeps it awake, and names the hardware and software that the figures come from."""

import json
import os
import platform
import re
import select
import shutil
import sys
import time
from pathlib import Path

from .libraries import borrow_missing
from .rig import Json, Rig, end, find_vectors

NO_OPENCL = {"OCL_ICD_VENDORS": os.devnull, "OCL_ICD_FILENAMES": ""}
# What Convoy's CPU code chooses by.
INSTRUCTIONS = ("aes", "avx2", "bmi2", "adx", "avx512f", "avx512ifma", "avx512_vbmi2")


def hold_context(rig: Rig) -> bool:
    holder = rig.start(sys.executable, "-B", Path(__file__).with_name("hold_context.py"))
    rig.background.callback(end, holder)
    assert holder.stdout
    has_answered = select.select([holder.stdout], [], [], (rig.deadline - time.monotonic()) / 2)[0]
    return bool(has_answered) and holder.stdout.readline() == "held\n"


def doctor(rig: Rig, backend: str, **variables: str) -> Json:
    """The devices that the back end chooses, with their self-tests."""
    variables |= {"CONVOY_BACKEND": backend, "OPENSSL_CONF": str(rig.staged_build / "convoy.cnf")}
    outcome = rig.run(rig.convoy, "doctor", "--json", **variables)
    if not outcome.output:
        return outcome.summary() | {"devices": [], "problems": ["`convoy doctor` gave no answer"]}
    found = json.loads(outcome.output)
    return {
        "status": outcome.status,
        "openssl": found["openssl"],
        "devices": [device for device in found["devices"] if device["is_chosen"] and device["route"] == backend],
        "problems": [problem["cause"] for problem in found["problems"]],
    }


def has_gpu(rig: Rig, diagnosis: Json) -> bool:
    return any(device["is_gpu"] or rig.is_rehearsal for device in diagnosis["devices"])


def describe_processor(rig: Rig) -> Json:
    fields = dict(re.findall(r"(?m)^(model name|flags)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    instructions = [name for name in INSTRUCTIONS if name in fields.get("flags", "").split()]
    return {"processor": fields.get("model name", platform.machine()), "cores": rig.cores, "instructions": instructions}


def describe_driver(rig: Rig) -> Json:
    if rig.is_rehearsal or not shutil.which("nvidia-smi"):
        return {"driver": None}
    fields = {"driver": "driver_version", "clock": "clocks.max.sm", "power_limit": "power.limit"}
    outcome = rig.run("nvidia-smi", "--query-gpu=" + ",".join(fields.values()), "--format=csv,noheader")
    return dict(zip(fields, outcome.output.partition("\n")[0].split(", "), strict=False))


def find_devices(rig: Rig) -> Json:
    """OpenCL is left alone where CUDA has a card, so that a fault of its driver costs only its own step."""
    if problem := borrow_missing(rig):
        return {"status": "failed", "reason": problem}
    is_held = hold_context(rig)
    found = {"cuda": doctor(rig, "cuda", **NO_OPENCL)}
    if not has_gpu(rig, found["cuda"]):
        found["opencl"] = doctor(rig, "opencl", CONVOY_OPERATIONS="estate")  # The other modules compile for long.
    route, diagnosis = list(found.items())[-1]
    if not has_gpu(rig, diagnosis):
        problems = [problem for each in found.values() for problem in each["problems"]]
        reason = "; ".join(["no GPU was found", *problems, "--emulator rehearses without one"])
        return {"status": "failed", "reason": reason, "doctor": found}
    found["vector"] = doctor(rig, "vector", **NO_OPENCL, CUDA_VISIBLE_DEVICES="")
    rig.route, rig.has_cpu_code = route, bool(found["vector"]["devices"])
    machine = {
        "cards": [device["name"] for device in diagnosis["devices"]],
        "route": route,
        **describe_driver(rig),
        **describe_processor(rig),
        "cpu_code": [device["name"] for device in found["vector"]["devices"]],
        "c_library": os.confstr("CS_GNU_LIBC_VERSION"),
        "libraries_from_the_pack": sorted(link.name for link in rig.borrowed.iterdir()),
        "has_outside_vectors": find_vectors() is not None,
        "openssl_library": diagnosis["openssl"],
        "openssl_command": rig.run(rig.openssl, "version").output.strip() if rig.openssl else None,
    }
    problems = diagnosis["problems"] + (found["vector"]["problems"] if rig.has_cpu_code else [])
    status = "failed" if problems else "passed"
    return {
        "status": status,
        "reason": "; ".join(problems),
        "machine": machine,
        "context_held": is_held,
        "doctor": found,
    }
