"""sshd, which checks a client's certificate in a child that has dropped its rights and installed a seccomp filter."""

import getpass
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from programs import HAS_AVX2, LOOPBACK, free_port

FETCH = Path(__file__).resolve().parents[3] / "scripts/lib/fetch"
LOGINS = 2

CONFIGURATION = """
ListenAddress {address}
HostKey "{folder}/host"
TrustedUserCAKeys "{folder}/authority.pub"
AuthorizedKeysFile none
PasswordAuthentication no
KbdInteractiveAuthentication no
PidFile none
StrictModes no
ForceCommand echo logged in
"""


@pytest.fixture(scope="module", params=["distribution", "10"])
def sshd(request, installed):
    if os.geteuid() == 0:
        for jail in ("/run/sshd", "/var/empty"):  # Those that the two builds put their children in.
            Path(jail).mkdir(mode=0o755, exist_ok=True)
    if request.param == "distribution":
        return Path(installed("sshd"))
    return Path(subprocess.check_output([FETCH, "openssh"], text=True).strip(), "bin/sshd")


@pytest.fixture(scope="module", params=["ecdsa", "rsa"])
def keys(request, installed, plain, tmp_path_factory):
    """A folder, named for their kind, with a host's key, an authority's, and a user's with its certificate."""
    folder, keygen = tmp_path_factory.mktemp(request.param), installed("ssh-keygen")
    for name in ("host", "authority", "user"):
        bits = {"ecdsa": 256, "rsa": 2048}[request.param]
        plain.run(keygen, "-q", "-t", request.param, "-b", bits, "-N", "", "-f", folder / name)
    plain.run(keygen, "-q", "-s", folder / "authority", "-I", "test", "-n", getpass.getuser(), folder / "user.pub")
    return folder


def reaches_providers(sshd):
    """Older versions call ECDSA_do_verify and RSA_public_decrypt, which no provider sees."""
    return b"EVP_DigestVerify\0" in sshd.read_bytes()


@pytest.fixture
def live_stats(tmp_path):
    yield tmp_path / "live"
    for file in tmp_path.glob("live/user-*"):
        subprocess.run(["ipcrm", "--shmem-id", file.read_text().split()[1]], check=True)


@pytest.fixture
def log_in(sshd, keys, convoy, plain, installed, tmp_path):
    """Logs in a few times to a server that has these variables, and returns its outcome."""
    port, path = free_port(), tmp_path / "sshd_config"
    path.write_text(CONFIGURATION.format(address=f"{LOOPBACK}:{port}", folder=keys))
    options = ["BatchMode=yes", "IdentityAgent=none", "StrictHostKeyChecking=no", f"UserKnownHostsFile={os.devnull}"]
    client = [installed("ssh"), "-F", "none", "-p", port, "-i", keys / "user", *(f"-o{each}" for each in options)]

    def log_in(**variables):
        with convoy.unforced().but(**variables).start(sshd, "-D", "-e", "-f", path) as server:
            server.wait_until(lambda: "Server listening" in server.output)
            assert "libconvoy" in Path(f"/proc/{server.process.pid}/maps").read_text()
            for _ in range(LOGINS):
                assert "logged in" in plain.run(*client, LOOPBACK, status=None).output, server.output
            outcome = server.finish(signal.SIGTERM)
        assert outcome.output.count("-CERT ") >= LOGINS and "terminated by" not in outcome.output, outcome.output
        return outcome

    return log_in


def test_certificate_logins_work(log_in):
    assert log_in(CONVOY_STATS="none").processes == []


def test_certificate_logins_work_and_are_counted(log_in, sshd, keys, live_stats, plain, build):
    assert log_in(CONVOY_LIVE_STATS=live_stats).processes
    programs = json.loads(plain.run(build / "convoy", "stats", live_stats, "--json").output)["programs"]
    assert sum(program["processes"] for program in programs.values()) > LOGINS
    if reaches_providers(sshd):
        counter = "ecdsa_verify.cpu" if keys.name.startswith("ecdsa") else "rsa_public.cpu"
        assert sum(program["counters"][counter] for program in programs.values()) >= LOGINS


@pytest.mark.parametrize("keys", ["ecdsa"], indirect=True)
def test_logins_work_when_convoy_makes_the_hosts_signature(log_in, sshd, live_stats, plain, build):
    """Each login has processes of its own, which would never sign often enough to leave the default provider."""
    log_in(CONVOY_LIVE_STATS=live_stats, CONVOY_BACKEND="vector", CONVOY_CROSSOVER=1)
    programs = json.loads(plain.run(build / "convoy", "stats", live_stats, "--json").output)["programs"]
    if reaches_providers(sshd) and HAS_AVX2:
        assert sum(program["counters"]["ecdsa_sign.vector"] for program in programs.values()) >= LOGINS
