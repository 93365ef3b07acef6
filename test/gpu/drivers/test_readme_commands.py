"""The README's `openssl speed` reaches a GPU under the usual limit of 1,024 descriptors. The driver takes 40."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

README = Path(__file__).resolve().parents[3] / "README.md"


@pytest.fixture
def run_limited(build, pytestconfig, tmp_path):
    """Runs a command of the README on the emulator, and gives its counters and its log."""
    (tmp_path / "build").symlink_to(build)
    (tmp_path / "openssl").symlink_to(pytestconfig.getoption("openssl"))

    def run(command, **variables):
        environment = {
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": build / "test/emulator",
            "OPENSSL_CONF": os.devnull,
            "CONVOY_STATS": tmp_path / "stats",
            "CONVOY_LOG": "stderr",
            "CONVOY_DEADLINE_MS": "60000",
        }
        words = ["bash", "-c", f"ulimit -n 1024 && {command}"]
        ended = subprocess.run(words, env=environment | variables, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0 and "CUDA emulator: cu" not in ended.stderr, ended.stderr
        return json.loads((tmp_path / "stats").read_text().splitlines()[-1]), ended.stderr

    return run


@pytest.fixture(params=["as written", "1,000 jobs"])
def speed(request):
    """Shortened, and with P-256 alone: the emulator would need minutes for 900 RSA signatures."""
    command = re.search(r"(?m)^openssl speed .*-async_jobs.*", README.read_text())[0].partition("#")[0]
    assert "ecdsap256" in command
    if request.param != "as written":
        command = re.sub(r"-async_jobs \d+", "-async_jobs 1000", command)
    return re.sub(r" rsa\d+", "", command).replace("speed", "speed -seconds 2")


def jobs_of(command):
    return re.search(r"-async_jobs (\d+)", command)[1]


def has_room_for_every_job(command):
    return int(jobs_of(command)) <= 900


def cores_used_since(start):
    now = os.times()
    used = now.children_user + now.children_system - start.children_user - start.children_system
    return used / (now.elapsed - start.elapsed)


def test_driver_starts_if_the_jobs_leave_it_descriptors_and_else_the_log_says_so(run_limited, speed):
    """Vector code verifies under one key for less than a job's pause costs, so that would rightly start no driver."""
    start = os.times()
    counters, log = run_limited(speed, CONVOY_BACKEND="cuda", CONVOY_VECTOR_CODE="words")
    # A driver starts once the work takes a quarter of a core, which a busy machine may not give. A fixed crossover
    # starts it at the same point: when every job is waiting.
    if "convoy:" not in log and cores_used_since(start) < 0.5:
        counters, log = run_limited(speed, CONVOY_BACKEND="cuda", CONVOY_CROSSOVER=jobs_of(speed))
    if has_room_for_every_job(speed):
        assert "emulator: opened" in log and counters["device_faults"] == 0, log
    else:
        assert "Too many open files" in log and "emulator: opened" not in log, log


def test_jobs_are_offloaded_to_a_driver_that_started_before_them(run_limited, speed):
    # Signing comes first. Its jobs would take all the descriptors before a verification could start the driver.
    operations = "all" if has_room_for_every_job(speed) else "ecdsa_verify"
    counters, log = run_limited(speed, CONVOY_BACKEND="cuda", CONVOY_CROSSOVER="1", CONVOY_OPERATIONS=operations)
    assert counters["ecdsa_verify.cuda"] > 0 and counters["device_faults"] == 0, log
    assert counters["cpu_because.no_resources"] == 0 or not has_room_for_every_job(speed)
