"""scripts/gpu-check works from its archive, and always leaves a report that says what ran."""

import itertools
import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.append(str(SCRIPTS / "lib"))

from gpu_check import bench, openssl_speed, report, steps, suite, sweep, targets  # noqa: E402
from gpu_check.rig import Rig  # noqa: E402

SLOW_DRIVER = {"CONVOY_EMULATOR_START_MS": "2000", "CONVOY_EMULATOR_CONTEXT_MS": "300"}


@pytest.fixture
def rig(build, tmp_path):
    (tmp_path / "scratch").mkdir()
    return Rig(build, tmp_path / "scratch", tmp_path, is_rehearsal=False)


@pytest.fixture
def rehearse(call, build, tmp_path):
    """Runs some steps from the checkout, and gives the report."""

    def run(*names, **options):
        words = ["--build", build, "--emulator", "--first-cases", "--output", "out", "--steps", *names]
        call(SCRIPTS / "gpu-check", *words, **options)
        return json.loads((tmp_path / "out/report.json").read_text())

    return run


def test_pack_rehearses_every_step_on_another_distribution_with_a_slow_driver(call, build, tmp_path):
    """ctest runs the test programs' other cases on the emulator."""
    if os.geteuid() != 0:
        pytest.skip("only root may chroot")
    said = call(SCRIPTS / "gpu-check", "--build", build, "--pack", "packed.tar.xz").stdout
    has_vectors = "with the outside vectors" in said
    assert has_vectors or "without the outside vectors" in said
    assert (tmp_path / "packed.tar.xz").stat().st_size <= 45 << 20
    shutil.unpack_archive(tmp_path / "packed.tar.xz", tmp_path / "root/far away")
    words = ["/far away/convoy-gpu-check/scripts/gpu-check", "--emulator", "--first-cases", "--output", "/out"]
    call(Path(__file__).with_name("clean_root"), "root", *words, **SLOW_DRIVER)

    text = (tmp_path / "root/out/report.json").read_text()
    written = json.loads(text)
    machine, ran = written["machine"], written["steps"]
    assert written["ok"] and not written["is_gpu"] and written["warning"]
    assert len(text) < 200_000 and not re.search(r'[ "=]/\w', text)
    assert machine["cards"] == ["Convoy CUDA emulator"] and machine["has_outside_vectors"] == has_vectors
    assert machine["c_library"] == "glibc 2.34" and machine["openssl_library"].startswith("OpenSSL 3.5")
    assert machine["libraries_from_the_pack"] == ["libOpenCL.so.1", "libssl.so.3"]
    assert {target["met"] for target in written["targets"]} == {None}

    assert list(ran) == list(steps.STEPS) and ran["devices"]["context_held"]
    assert "OCL_ICD_VENDORS" in ran.pop("opencl")["reason"]
    assert ran.pop("cpu")["status"] == ("passed" if machine["cpu_code"] else "skipped")
    assert {step["status"] for step in ran.values()} == {"passed"}
    tested = {name for step in ran.values() for name in step.get("tests", {})}
    assert tested == {test.name for test in suite.gpu_tests(build) if test.route == "cuda"}
    headline = {(row["operation"], row["path"]) for row in ran["headline"]["rows"] if list(row["routes"]) == ["cuda"]}
    assert headline == set(itertools.product(bench.HEADLINE.operations.split(), ["kernel", "array"]))
    for choice in sweep.CHOICES:
        cases = ran["sweep"]["choices"][f"CONVOY_{choice.variable}"]["cases"]
        assert [case["operation"] for case in cases] == choice.bench.operations.split()
        assert all({entry[0] for entry in case["ranking"]} == {"default", *map(str, choice.values)} for case in cases)


def test_no_program_for_a_real_card_needs_the_emulators_controls(build):
    programs = {test.program for test in suite.gpu_tests(build)}
    assert build / "test/p256_test" in programs and build / "test/shortage_test" not in programs
    assert [program for program in programs if b"convoy_emulator_" in program.read_bytes()] == []


@pytest.mark.parametrize("variable", [choice.variable for choice in sweep.CHOICES])
def test_convoy_reads_each_variable_of_the_sweep(command, emulator, variable):
    variables = {"CONVOY_EMULATOR_CAPABILITY": "90", f"CONVOY_{variable}": "junk"}
    ended = command("bench", "--quick", "--paths", "kernel", "sestate", status=1, **variables)
    assert variable in (ended.stdout + ended.stderr).upper()


def test_command_takes_the_arguments_that_a_real_card_gets(command):
    """They have been read by the time that the output's folder is found missing."""
    for each in {bench.HEADLINE, bench.EVERY_PATH, bench.CPU_CODE, *(choice.bench for choice in sweep.CHOICES)}:
        words = each.arguments(is_rehearsal=False).split()
        assert "absent/stem" in command("bench", *words, "-o", "absent/stem", status=1).stderr


def test_speed_is_stopped_before_it_generates_a_key_for_each_job(rig, tmp_path):
    """The command is a stand-in that prints what OpenSSL 3.5 does."""
    phases = ["2048:private:rsa sign:1\n+R1:500:2048:2.00", "2048:private:rsa decrypt:1\n+R4:7:2048:1.00"]
    phases += ["256:sign:ecdsa:1\n+R7:9:256:1.00", "256:verify:ecdsa:1\n+R8:300:256:1.00"]
    rig.openssl, rig.deadline = tmp_path / "openssl", time.monotonic() + 60
    rig.openssl.write_text("#!/bin/sh\n" + "".join(f"echo '+DTP:{each}' >&2\n" for each in phases) + "exec sleep 600\n")
    rig.openssl.chmod(0o755)
    run = openssl_speed.beside_one_core(rig, lambda _: {})["runs"]["one_core"]
    assert run["status"] == "passed" and run["per_second"] == {"rsa_private": 250, "ecdsa_verify": 300}


def test_opencl_driver_that_has_no_icd_file_is_found_by_its_name(rehearse, environment):
    del environment["OCL_ICD_VENDORS"]
    driver = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    for name, status in ((driver, "passed"), ("libabsent.so", "skipped")):
        assert rehearse("opencl", OCL_ICD_FILENAMES=name)["steps"]["opencl"]["status"] == status


def test_failed_step_is_reported_and_later_ones_run(rehearse, tmp_path):
    spoilt = {"CONVOY_OPERATIONS": "estate", "CONVOY_EMULATOR_FAULTS": "skip_launch,kernel=p256,times=always"}
    ran = rehearse("headline", "cpu", status=1, **spoilt)["steps"]
    assert [step["status"] == "failed" for step in ran.values()] == [False, True, False]
    assert "failed: CONVOY_BACKEND=cuda" in (tmp_path / "out/failures.txt").read_text()


def test_run_leaves_out_what_might_overrun_and_reports_after_each_step(rig):
    now, seen = [0.0], []

    def overrun(rig):
        seen.append(len(json.loads(written.file.read_text())["steps"]) if seen else 0)
        now[0], rig.route = rig.deadline, "cuda"
        return {"status": "timed out"}

    written = report.Report(rig)
    slowest = {name: steps.Step(overrun, step.most_seconds, "") for name, step in steps.STEPS.items()}
    left = steps.run_steps(rig, slowest, written, lambda: now[0])
    assert left and now[0] < 9 * 60 and seen == list(range(len(slowest) - len(left)))
    assert written.steps["speed"]["ended_at"] - written.steps["devices"]["ended_at"] <= 70
    for name in left:
        assert steps.run_steps(rig, {key: slowest[key] for key in ("devices", name)}, written, lambda: now[0]) == []


def test_later_run_adds_to_the_report_and_one_on_another_card_sets_it_aside(rig, tmp_path):
    def run(card, step):
        written = report.Report(rig)
        written.add("devices", {"status": "passed", "machine": {"cards": [card]}})
        written.add(step, {"status": "passed"})

    def steps_in(name):
        return list(json.loads((tmp_path / name).read_text())["steps"])

    run("A", "headline")
    run("A", "sweep")
    run("B", "cpu")
    assert steps_in("report.1.json") == ["devices", "headline", "sweep"]
    assert steps_in("report.json") == ["devices", "cpu"]


def test_variant_wins_only_by_more_than_the_defaults_own_spread():
    def run(*rates, status="passed"):
        row = {"operation": "sign", "path": "kernel", "p50_seconds": 1}
        return {"status": status, "rows": [row | {"at_once": rate, "per_second": rate} for rate in rates]}

    runs = [("default", run(100, 100)), ("2", run(120, 120)), ("4", run(900, 900, status="failed"))]
    steady, noisy = sweep.rank([*runs, ("8", run(50, 50)), ("default", run(100, 75))])
    assert [entry[0] for entry in steady["ranking"]] == ["2", "default", "default", "8"]
    assert (steady["best"], noisy["best"]) == ("2", "default")
    assert sweep.advice({"X": {"cases": [steady, noisy]}}) == ["X=2 gains 20% for sign, kernel, 100 at once"]


def test_pack_of_a_build_without_tests_builds_them_first(call, build, tmp_path):
    """CMake is a stand-in, which fails."""
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/CTestTestfile.cmake").write_text('message(FATAL_ERROR "no tests")')
    (tmp_path / "cmake").symlink_to("/bin/false")
    words = [SCRIPTS / "gpu-check", "--build", "demo", "--pack", "packed.tar.xz"]
    ended = call(*words, status=1, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert re.search("this failed: cmake .* -DCONVOY_TESTS=ON", ended.stderr)


def test_machine_without_a_gpu_gets_a_report_that_says_so(call, build, tmp_path):
    call(SCRIPTS / "gpu-check", "--build", build, "--output", "out", status=1, CUDA_VISIBLE_DEVICES="")
    written = json.loads((tmp_path / "out/report.json").read_text())
    assert not written["ok"] and "no GPU" in written["steps"]["devices"]["reason"]


def test_program_that_overruns_is_ended(rig):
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

    def speed(status, ecdsa, rsa, rsa_share=1):
        shares = {"ecdsa_verify": 1, "rsa_private": rsa_share}
        return {"status": status, "times_one_core": {"ecdsa_verify": ecdsa, "rsa_private": rsa}, "gpu_share": shares}

    ran = {
        "headline": {"rows": rows},
        "speed": {"runs": {"shared": speed("passed", 120, 90)}},
        "routing": {"runs": {"per_job": speed("failed", 30, 110), "shared": speed("passed", 30, 110, rsa_share=0.1)}},
        "cpu": {"rows": on_cpu},
    }
    entries, comparisons = targets.compare(ran, is_gpu=True), targets.against_cpu_code(ran)
    judged = [(each["h100"], each["met"]) for each in entries if each["met"] is not None]
    assert judged == [(35e6, False), (100, True), (1.2e6, True), (100, False)]
    assert [each["ratio"] for each in comparisons] == [None, 15]
    assert targets.table(entries, comparisons).count("MISSED") == 2
