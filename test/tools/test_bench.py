"""`convoy bench` takes every kind of row, says what did the work, and does not hide a failure."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest


@pytest.fixture
def bench(command):
    return lambda words, **options: json.loads(command("bench", "--json", "--quick", *words.split(), **options).stdout)


def test_every_operation_gives_right_answers_on_the_cpu(bench, tmp_path):
    report = bench("--seconds 0.001 --callers 2 --sizes 2 ecdsa p256 rsa2048 estate handshake", CONVOY_BACKEND="none")
    assert len({row["operation"] for row in report["rows"]}) == 14
    for row in report["rows"]:
        assert row["per_second"] > 0 and 0 < row["p50_seconds"] <= row["p99_seconds"] and row["hardware"] == "cpu"
        items = row["samples"] * (row["at_once"] if row["path"] == "array" else 1)
        assert row["routes"] == ({} if row["path"] == "baseline" else {"cpu": items})
    assert {"handshake-ec", "handshake-rsa", "rsa2048-private"} <= {each["operation"] for each in report["alone"]}
    assert report["crossovers"] == [] and report["machine"]["processor"]

    assert json.loads((tmp_path / "convoy-bench.json").read_text()) == report
    assert "batch API, host to host" in (tmp_path / "convoy-bench.txt").read_text()
    assert "rsa2048-public" in ElementTree.parse(tmp_path / "convoy-bench.svg").getroot().itertext()


def test_rounds_give_each_of_convoys_rows_a_ratio_and_count_only_its_calls(bench, tmp_path):
    words = "--rounds 3 --callers 2 --sizes 5 --paths baseline,jobs,array rsa1024-public"
    *baselines, jobs, array = bench(words, CONVOY_BACKEND="none")["rows"]
    assert baselines and not any("times_one_core" in row for row in baselines)
    assert jobs["times_one_core"] > 0 and jobs["routes"] == {"cpu": jobs["samples"]}
    assert array["times_one_core"] > 0 and array["routes"] == {"cpu": 5 * array["samples"]}
    assert "times one core" in (tmp_path / "convoy-bench.txt").read_text()


@pytest.mark.parametrize(
    ("operation", "descriptor"),
    [("ecdsa-repeated-keys", "per_job"), ("rsa1024-public", "shared"), ("sestate", "shared")],
)
def test_rows_from_the_emulator_are_marked(bench, emulator, tmp_path, operation, descriptor):
    words = f"--callers 4 --sizes 4 --paths jobs,threads,array,kernel {operation}"
    rows = bench(words, CONVOY_WAIT_DESCRIPTOR=descriptor)["rows"]
    assert [row["path"] for row in rows] == ["jobs", "threads", "array", "kernel"]
    assert all(list(row["routes"]) == ["cuda"] and row["hardware"] == "stand-in" for row in rows)
    assert (tmp_path / "convoy-bench.txt").read_text().count("not a GPU figure") == len(rows)
    assert "NOT A GPU" in (tmp_path / "convoy-bench.svg").read_text()


def test_a_busy_machine_gets_a_warning_everywhere(call, build, tmp_path):
    on_one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    words = ["bench", "--json", "--quick", "--seconds", "0.4", "--paths", "array", "--sizes", "1", "sestate"]
    with subprocess.Popen([*on_one_core, "sh", "-c", "while :; do :; done"]) as other:
        try:
            ended = call(*on_one_core, build / "convoy", *words, CONVOY_BACKEND="none")
        finally:
            other.kill()
    (warning,) = json.loads(ended.stdout)["warnings"]
    assert warning.startswith("sestate-tweaes-128-6: other programs took") and warning in ended.stderr
    assert warning in (tmp_path / "convoy-bench.txt").read_text()
    assert "machine was busy" in (tmp_path / "convoy-bench.svg").read_text()


def test_rapid_authentication_is_shown_beside_its_paper(bench, emulator):
    report = bench("--seconds 0.001 --sizes 2 rapid-auth")
    assert [row["routes"].keys() for row in report["rows"] if row["path"] == "array"] == [{"cuda"}] * 3
    for line, published in zip(report["beside_published"], ("0.337 ms", "0.021 ms", "0.024 ms"), strict=True):
        assert "NOT A GPU" in line and f"published {published}" in line


def test_a_faulty_kernel_fails_its_operation_and_no_other(bench, emulator):
    fault = "skip_launch,kernel=rsa,times=always"
    report = bench("--sizes 2 --paths kernel rsa1024-public sestate", status=1, CONVOY_EMULATOR_FAULTS=fault)
    assert [failure.split(":")[0] for failure in report["failures"]] == ["rsa1024-public"]
    assert [row["operation"] for row in report["rows"]] == ["sestate-tweaes-128-6"]


@pytest.mark.parametrize("nth", [1, 8])
def test_the_fallback_to_the_cpu_hides_no_fault(bench, emulator, nth):
    fault = f"skip_launch,nth={nth},times=always"
    report = bench("--sizes 1,1,1,1,1,1,1,1 --paths array sestate", status=1, CONVOY_EMULATOR_FAULTS=fault)
    assert "a device failed" in report["failures"][0]


@pytest.mark.parametrize(
    "words",
    [
        "dsa512",
        "--callers 0",
        "--callers 4097",
        "--sizes 1000001",
        "--seconds nan",
        "--paths gpu",
        "--rounds 0",
        "--sizes -1",
    ],
)
def test_bad_arguments_are_refused(command, words):
    assert words.split()[0] in command("bench", *words.split(), status=2).stderr


def test_what_would_spoil_a_run_is_found_before_it(command):
    assert "absent/stem" in command("bench", "-o", "absent/stem", status=1).stderr
    assert "no device" in command("bench", status=1, CONVOY_BACKEND="opencl").stderr
    assert "crossover" in command("bench", status=1, CONVOY_CROSSOVER="some").stderr
