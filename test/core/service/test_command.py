"""`convoy serve` as an operator meets it, and what the other commands know of it."""

import json
import os
import shutil
import signal
import socket
import stat
from pathlib import Path

import pytest

NOBODY = 65534
OTHER = 65533
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may change its user")


@pytest.fixture
def lanes(convoy):
    return convoy.but(CONVOY_BACKEND="vector")


@pytest.fixture
def client(convoy, socket_path):
    return convoy.but(CONVOY_SERVICE=socket_path, CONVOY_CROSSOVER=1, CONVOY_DEADLINE_MS=60_000)


@pytest.fixture
def signing(certificates, plain):
    return [plain.openssl_command, "dgst", "-hex", "-sign", certificates.identity("rsa").key, os.devnull]


@pytest.fixture
def doctor(build):
    def doctor(host, *before, command=build / "convoy"):
        """Returns the names of the problems, and the whole report."""
        outcome = host.but(CONVOY_STATS="none").run(*before, command, "doctor", "--json", status=None)
        report = json.loads(outcome.output)
        return [problem["name"] for problem in report["problems"]], report

    return doctor


@pytest.fixture
def public_command(build, socket_path):
    """A copy that other users can run, beside a configuration that loads it."""
    for name in ("convoy", "libconvoy.so.1", "convoy.so"):
        shutil.copy(build / name, socket_path.parent, follow_symlinks=name != "convoy.so")
    configuration = (build / "convoy.cnf").read_text().replace(str(build), str(socket_path.parent))
    (socket_path.parent / "convoy.cnf").write_text(configuration)
    return socket_path.parent / "convoy"


def as_user(user, *groups):
    listed = f"--groups={','.join(map(str, groups))}" if groups else "--clear-groups"
    return "setpriv", f"--reuid={user}", f"--regid={user}", listed


def test_service_signs_for_a_client_and_ends_cleanly(serving, lanes, client, plain, signing, socket_path):
    with serving(lanes) as service:
        assert stat.S_IMODE(socket_path.stat().st_mode) == 0o660
        signed = client.run(*signing)
        served = service.finish(signal.SIGTERM)
    assert signed.output == plain.run(*signing).output
    assert signed.offloaded == served.offloaded == {"rsa_private": 1}
    assert served.status == 0 and not list(socket_path.parent.iterdir())


def test_service_cannot_be_dumped(serving, lanes):
    with serving(lanes) as service:
        service.process.send_signal(signal.SIGABRT)
        assert os.waitid(os.P_PID, service.process.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_KILLED


def test_only_a_dead_services_socket_is_replaced(serving, lanes, build, socket_path):
    def refusal(path, *options, host=lanes):
        return host.run(build / "convoy", "serve", "--socket", path, *options, status=1).output

    with serving(lanes):
        assert "in use" in refusal(socket_path)
    with serving(lanes) as service:
        service.finish(signal.SIGINT)
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.bind(str(socket_path))
        stranger.listen()
        assert "in use" in refusal(socket_path)
    socket_path.unlink()
    socket_path.write_text("precious")
    assert "not a socket" in refusal(socket_path) and socket_path.read_text() == "precious"
    assert "No such file" in refusal(socket_path.parent / "absent/socket")
    assert "107 bytes" in refusal(socket_path.with_name("s" * 108))
    assert "--socket" in refusal("")
    assert "no group" in refusal(socket_path.with_name("other"), "--group", "no-such-group")
    assert "CONVOY_BACKEND" in refusal(socket_path.with_name("other"), host=lanes.but(CONVOY_BACKEND="gpu?"))


def test_systemd_starts_the_service_for_its_first_client(lanes, client, build, signing, socket_path, installed):
    activate = installed("systemd-socket-activate"), "--listen", socket_path, "--setenv=CONVOY_BACKEND"
    with lanes.start(*activate, "--seqpacket", build / "convoy", "serve") as service:
        service.wait_until(lambda: "Listening" in service.output)
        assert client.run(*signing).offloaded == {"rsa_private": 1}
        assert service.finish(signal.SIGTERM).status == 0 and socket_path.exists()
    with lanes.start(*activate, build / "convoy", "serve") as service, socket.socket(socket.AF_UNIX) as stream:
        service.wait_until(lambda: "Listening" in service.output)
        stream.connect(str(socket_path))
        assert "ListenSequentialPacket" in service.finish().output


@as_root
def test_only_the_sockets_owner_and_group_are_served(serving, lanes, client, doctor, public_command, socket_path):
    client = client.but(OPENSSL_CONF=public_command.with_suffix(".cnf"), CONVOY_OPERATIONS="ecdsa_verify")
    with serving(lanes, "--group", str(OTHER)) as service:
        assert doctor(client, *as_user(OTHER), command=public_command)[0] == []
        assert doctor(client, *as_user(NOBODY, OTHER), command=public_command)[0] == []
        problems, report = doctor(client, *as_user(NOBODY), command=public_command)
        assert problems == ["service_unreachable"] and "group" in report["problems"][0]["cure"]
        socket_path.chmod(0o666)
        assert doctor(client, *as_user(NOBODY), command=public_command)[0] == ["service_refuses"]
        assert f"user {NOBODY} is neither" in service.output


@as_root
def test_client_sends_nothing_to_a_user_it_was_not_told_of(
    serving, lanes, client, doctor, public_command, signing, socket_path
):
    os.chown(socket_path.parent, NOBODY, NOBODY)
    with serving(lanes.but(CONVOY_STATS="stderr"), before=as_user(NOBODY), command=public_command) as service:
        assert Path(f"/proc/{service.process.pid}/mem").stat().st_uid == 0, "its own user could read its memory"
        untrusting = client.run(*signing)
        assert f"belongs to user {NOBODY}" in untrusting.output and untrusting.counters["rsa_private.service"] == 0
        assert doctor(client)[0] == ["service_untrusted"]
        for name in ("nobody", NOBODY):
            assert client.but(CONVOY_SERVICE_USER=name).run(*signing).offloaded == {"rsa_private": 1}
        assert service.finish(signal.SIGTERM).offloaded == {"rsa_private": 2}


def test_doctor_tests_the_services_device_and_says_when_there_is_none(serving, lanes, client, doctor):
    assert doctor(client)[0] == ["service_unreachable"]
    with serving(lanes) as service:
        problems, report = doctor(client)
        device = report["devices"][0]
        assert (problems, device["name"], device["route"], device["is_gpu"]) == ([], "vector lanes", "service", False)
        assert {"p256-verify", "rsa-2048-private"} <= {test["workload"] for test in device["self_tests"]}
        assert doctor(client.but(CONVOY_OPERATIONS="estate"))[0] == ["no_device"]
        service.process.send_signal(signal.SIGSTOP)
        assert doctor(client.but(CONVOY_DEADLINE_MS=50))[0] == ["service_failed"]


def test_run_counts_the_services_calls_and_warns_of_its_absence(serving, lanes, client, build, signing, tmp_path):
    def run():
        client.but(OPENSSL_CONF=os.devnull).run(build / "convoy", "run", "--json", "-o", "report", "--", *signing)
        report = json.loads((tmp_path / "report").read_text())
        return [warning["name"] for warning in report["warnings"]], report["counters"]["rsa_private.service"]

    assert run() == (["service_unreachable"], 0)
    with serving(lanes):
        assert run() == ([], 1)


def test_stats_show_both_sides(serving, lanes, client, build, signing, tmp_path):
    folder = tmp_path / "live"
    folder.mkdir()
    with serving(lanes.but(CONVOY_LIVE_STATS=folder)):
        client.but(CONVOY_LIVE_STATS=folder).run(*signing)
        programs = json.loads(client.run(build / "convoy", "stats", "--json", folder).output)["programs"]
    client.but(CONVOY_LIVE_STATS=folder).run(*signing)
    later = json.loads(client.run(build / "convoy", "stats", "--json", folder).output)["programs"]
    assert programs["openssl"]["counters"]["rsa_private.service"] == 1
    assert programs["convoy"]["counters"]["rsa_private.vector"] == 1
    assert programs["convoy"]["devices"]["vector lanes"]["states"] == {"open": 1}
    assert "cannot be reached" in later["openssl"]["devices"]["service"]["last_error"]


def test_bench_measures_through_the_service_and_calls_it_no_gpu(serving, lanes, client, build, tmp_path):
    words = build / "convoy", "bench", "--quick", "rsa1024-private", "--paths", "jobs,threads,array,kernel"
    assert "cannot be reached" in client.run(*words, status=1).output
    with serving(lanes):
        client.run(*words)
    report = json.loads((tmp_path / "convoy-bench.json").read_text())
    assert report["machine"]["devices"][0] == {"name": "vector lanes", "route": "service", "hardware": "cpu"}
    assert {(row["path"], *row["routes"], row["hardware"]) for row in report["rows"]} == {
        (path, "service", "cpu") for path in ("jobs", "threads", "array")
    }


def test_service_whose_gpu_is_lost_for_good_ends_so_that_it_can_be_restarted(serving, convoy, client, build, signing):
    emulator = build / "test/emulator"
    if not (emulator / "libcuda.so.1").exists():
        pytest.skip("this build has no CUDA")
    fault = "fatal_call,nth=40,error=700"  # An illegal address, which no context recovers from.
    failing = convoy.but(CONVOY_BACKEND="cuda", LD_LIBRARY_PATH=emulator, CONVOY_EMULATOR_FAULTS=fault)
    with serving(failing) as service:
        assert client.run(*signing).counters["rsa_private.service"] == 0
        ended = service.finish()
    assert ended.status == 1 and "must be started again" in ended.output
