"""Fixtures for the tests of the `convoy` command, which keep a program's two outputs apart."""

import os
import subprocess

import pytest


@pytest.fixture
def environment(tmp_path):
    """No configuration, no settings and no OpenCL. A test may change it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CONVOY_", "OPENSSL_CONF"))}
    (tmp_path / "temporary").mkdir()
    return inherited | {"OPENSSL_CONF": os.devnull, "OCL_ICD_VENDORS": os.devnull, "TMPDIR": tmp_path / "temporary"}


@pytest.fixture
def call(environment, tmp_path):
    """Runs a program to its end, and checks its exit status."""

    def run(*words, status=0, **variables):
        ended = subprocess.run(
            words,
            env=environment | variables,
            cwd=tmp_path,
            input="",
            capture_output=True,
            errors="replace",
            timeout=600,
        )
        assert ended.returncode == status, f"{words} gave {ended.returncode}:\n{ended.stdout}{ended.stderr}"
        return ended

    return run


@pytest.fixture
def command(call, build):
    return lambda *words, **options: call(build / "convoy", *words, **options)


@pytest.fixture
def steps(call, build):
    """Runs server_steps.c."""
    return lambda *words, **options: call(build / "test/server_steps", *words, **options)


@pytest.fixture
def empty_root(tmp_path):
    """For the step `jail`."""
    if os.geteuid() != 0:
        pytest.skip("only root may chroot")
    (tmp_path / "empty").mkdir()


@pytest.fixture
def ready(build):
    return (build / "convoy.cnf").read_text()


@pytest.fixture
def configure(environment, tmp_path):
    """Makes text the active configuration."""

    def write(text, name="openssl.cnf"):
        environment["OPENSSL_CONF"] = tmp_path / name
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def emulator(environment, build):
    """Forces every call onto the CUDA emulator."""
    if not (build / "test/emulator/libcuda.so.1").exists():
        pytest.skip("this build has no CUDA")
    environment.update(
        LD_LIBRARY_PATH=build / "test/emulator", CONVOY_BACKEND="cuda", CONVOY_CROSSOVER="1", CONVOY_DEADLINE_MS="60000"
    )


@pytest.fixture
def openssl(pytestconfig):
    return pytestconfig.getoption("openssl")


@pytest.fixture
def verification(call, openssl, tmp_path):
    """The words of a command that verifies one P-256 signature."""
    (tmp_path / "message").write_text("a message")
    call(openssl, "genpkey", "-algorithm", "EC", "-pkeyopt", "group:P-256", "-out", "key.pem")
    call(openssl, "dgst", "-sign", "key.pem", "-out", "signature", "message")
    return [openssl, "dgst", "-prverify", "key.pem", "-signature", "signature", "message"]


@pytest.fixture
def min_protocol(build):
    return build / "test/min_protocol"


def pytest_make_parametrize_id(val):
    """Keeps whole configuration files out of the names of tests."""
    return "host" if isinstance(val, str) and len(val) > 80 else None
