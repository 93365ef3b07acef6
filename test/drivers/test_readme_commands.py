"""The README's `openssl speed` reaches a GPU under the usual limit of 1,024 descriptors. The driver takes 40."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

README = Path(__file__).resolve().parents[2] / "README.md"


@pytest.fixture
def run_limited(build, pytestconfig, tmp_path):
    """Runs a command of the README on the emulator, and gives its counters."""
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
        return json.loads((tmp_path / "stats").read_text())

    return run


@pytest.fixture
def speed():
    """Shortened, and with P-256 alone: the emulator would need minutes for 900 RSA signatures."""
    command = re.search(r"(?m)^openssl speed .*-async_jobs.*", README.read_text())[0].partition("#")[0]
    assert "ecdsap256" in command
    return re.sub(r" rsa\d+", "", command).replace("speed", "speed -seconds 2")


# The emulator is slower than the CPU, so only a fixed crossover sends it work. Above 1, the driver starts when the
# jobs already hold their descriptors. At 1 it starts before them.
@pytest.mark.parametrize("crossover", ["1", "2"])
def test_speed_offloads(run_limited, speed, crossover):
    counters = run_limited(speed, CONVOY_BACKEND="cuda", CONVOY_CROSSOVER=crossover)
    assert counters["ecdsa_verify.cuda"] > 0 and counters["device_faults"] == counters["cpu_because.no_resources"] == 0
