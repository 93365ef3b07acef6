"""scripts/gpu-check works from its archive, and always leaves a report that says what ran."""

import json
import re
import shutil
import sys
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.append(str(SCRIPTS / "lib"))

from gpu_check import report, targets  # noqa: E402
from gpu_check.rig import Rig  # noqa: E402


def test_rehearsal_with_a_slow_driver_passes_from_the_archive_and_is_marked(call, build, openssl, tmp_path):
    call(SCRIPTS / "gpu-check", "--build", build, "--pack", "packed.tar.xz")
    shutil.unpack_archive(tmp_path / "packed.tar.xz", tmp_path / "far away")
    words = ["--emulator", "--openssl", openssl, "--output", "out"]
    call("far away/convoy-gpu-check/scripts/gpu-check", *words, CONVOY_EMULATOR_START_MS="2000")

    text = (tmp_path / "out/report.json").read_text()
    written = json.loads(text)
    assert written["ok"] and not written["is_gpu"] and written["warning"]
    assert len(text) < 150_000 and not re.search(r'[ "=]/\w', text)
    assert (
        written["machine"]["cards"] == ["Convoy CUDA emulator"] and "OpenSSL" in written["machine"]["openssl_command"]
    )
    assert {target["met"] for target in written["targets"]} == {None}
    steps = written["steps"]
    assert list(steps)[:2] == ["devices", "arithmetic"] and steps["devices"]["context_held"]
    assert "OCL_ICD_VENDORS" in steps.pop("opencl")["reason"]
    assert steps.pop("cpu")["status"] == ("passed" if written["machine"]["cpu_code"] else "skipped")
    assert {step["status"] for step in steps.values()} == {"passed"}
    assert steps["tests"]["tests"]["ecdsa.cuda"]["cases"] == {"passed": 1}
    assert "controls" in steps["arithmetic"]["skipped"]["rsa_emulator.cuda"]


def test_opencl_driver_that_has_no_icd_file_is_found_by_its_name(call, build, environment, tmp_path):
    del environment["OCL_ICD_VENDORS"]
    driver = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    words = ["--build", build, "--emulator", "--output", "out", "--steps", "opencl"]
    for name, status in ((driver, "passed"), ("libabsent.so", "skipped")):
        call(SCRIPTS / "gpu-check", *words, OCL_ICD_FILENAMES=name)
        assert json.loads((tmp_path / "out/report.json").read_text())["steps"]["opencl"]["status"] == status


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
    assert "failed: CONVOY_BACKEND=cuda" in (tmp_path / "out/failures.txt").read_text()


def test_machine_without_a_gpu_gets_a_report_that_says_so(call, build, tmp_path):
    call(SCRIPTS / "gpu-check", "--build", build, "--output", "out", status=1, CUDA_VISIBLE_DEVICES="")
    written = json.loads((tmp_path / "out/report.json").read_text())
    assert not written["ok"] and "no GPU" in written["steps"]["devices"]["reason"]


def test_program_that_overruns_is_ended(build, tmp_path):
    rig = Rig(build, tmp_path, tmp_path, is_rehearsal=True)
    rig.deadline = time.monotonic() + 0.5
    assert rig.run("sleep", "600").status == "timed out"
    assert "not started" in rig.run("true").errors


def test_report_keeps_names_and_drops_folders():
    log = "/home/me/test/a_test.cpp:7: Slow/P256.Case/0 in '/tmp/far away/build/x.so', 1/2"
    tidied = report.tidy({"log": log, "rate": 1234567.8, "reason": ""}, ["/tmp/far away/build"])
    assert tidied == {"log": "a_test.cpp:7: Slow/P256.Case/0 in 'x.so', 1/2", "rate": 1235000}
    rows = {"rows": [{"at_once": size} for size in range(100)]}
    assert json.loads(report.lay_out(rows)) == rows and report.lay_out(rows).count("\n") == 103


def test_only_rows_that_a_gpu_worked_on_meet_targets_or_beat_the_cpu_code():
    def row(operation, path, hardware, rate):
        return {"operation": operation, "path": path, "hardware": hardware, "per_second": rate}

    rows = [
        row("ecdsa-new-keys", "kernel", "gpu", 30e6),
        row("ecdsa-new-keys", "array", "cpu", 30e6),
        row("rsa2048-private", "array", "gpu", 1.5e6),
    ]
    on_cpu = [row("ecdsa-new-keys", "array", "cpu", 1e6), row("rsa2048-private", "array", "cpu", 1e5)]
    runs = {
        "shared": {"status": "passed", "times_one_core": {"ecdsa_verify": 120, "rsa_private": 90}},
        "per_job": {"status": "failed", "times_one_core": {"ecdsa_verify": 30, "rsa_private": 110}},
    }
    steps = {"bench": {"rows": rows}, "speed": {"runs": runs}, "cpu": {"rows": on_cpu}}
    entries, comparisons = targets.compare(steps, is_gpu=True), targets.against_cpu_code(steps)
    judged = [(each["h100"], each["met"]) for each in entries if each["met"] is not None]
    assert judged == [(35e6, False), (100, True), (1.2e6, True), (100, False)]
    assert [each["ratio"] for each in comparisons] == [None, 15]
    assert targets.table(entries, comparisons).count("MISSED") == 2
