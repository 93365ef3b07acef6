"""scripts/gpu-check works from its archive, and always leaves a report that says what ran."""

import json
import shutil
import sys
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.append(str(SCRIPTS / "lib"))

from gpu_check import targets  # noqa: E402
from gpu_check.rig import Rig  # noqa: E402


def test_rehearsal_passes_from_the_archive_and_is_marked(call, build, tmp_path):
    call(SCRIPTS / "gpu-check", "--build", build, "--pack", "packed.tar.xz")
    shutil.unpack_archive(tmp_path / "packed.tar.xz", tmp_path / "far away")
    call("far away/convoy-gpu-check/scripts/gpu-check", "--emulator", "--output", "out")

    text = (tmp_path / "out/report.json").read_text()
    report = json.loads(text)
    assert report["ok"] and not report["is_gpu"] and report["warning"] and f"{build}/" not in text
    assert {step["status"] for step in report["steps"].values()} == {"passed"}
    assert {target["met"] for target in report["targets"]} == {None}
    tests = report["steps"]["tests"]["tests"]
    assert tests["ecdsa.cuda"]["cases"] == {"passed": 1} and "controls" in tests["rsa_emulator.cuda"]["reason"]


def test_failed_step_is_reported_and_later_ones_run(call, build, tmp_path):
    words = ["--build", build, "--emulator", "--output", "out", "--steps", "sweep", "sanitizer"]
    call(
        SCRIPTS / "gpu-check",
        *words,
        status=1,
        CONVOY_OPERATIONS="estate",
        CONVOY_EMULATOR_FAULTS="skip_launch,kernel=p256",
    )
    steps = json.loads((tmp_path / "out/report.json").read_text())["steps"]
    assert [step["status"] for step in steps.values()] == ["passed", "failed", "passed"]


def test_machine_without_a_gpu_gets_a_report_that_says_so(call, build, tmp_path):
    call(SCRIPTS / "gpu-check", "--build", build, "--output", "out", status=1, CUDA_VISIBLE_DEVICES="")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert not report["ok"] and "no GPU" in report["steps"]["devices"]["reason"]


def test_program_that_overruns_is_ended(build, tmp_path):
    rig = Rig(build, tmp_path, tmp_path, is_rehearsal=True)
    rig.deadline = time.monotonic() + 0.5
    assert rig.run("sleep", "600").status == "timed out"
    assert "not started" in rig.run("true").errors


def test_only_rows_that_a_gpu_worked_on_meet_targets():
    def row(operation, path, hardware):
        return {
            "operation": operation,
            "path": path,
            "hardware": hardware,
            "at_once": 256,
            "per_second": 2e7,
            "p50_seconds": 1e-3,
        }

    rows = [
        row("ecdsa-new-keys", "kernel", "gpu"),
        row("ecdsa-new-keys", "array", "cpu"),
        row("rsa2048-private", "array", "gpu"),
    ]
    speeds = {"runs": {"ecdsa": {"status": "passed", "with_convoy": 500e3, "one_core": 20e3}}}
    entries = targets.compare({"bench": {"results": {"rows": rows}}, "speed": speeds}, is_gpu=True)
    judged = [(each["h100"], each["met"]) for each in entries if each["met"] is not None]
    assert judged == [(15e6, True), (25e6, False), (20, True), (30, False), (1.5e6, True), (1.5, True)]
    assert targets.table(entries).count("MISSED") == 2
