"""Live counters outlast whatever a server does, cannot harm it, and `convoy stats` reads them in any state."""

import contextlib
import ctypes
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

NOBODY = 65534


@pytest.fixture(autouse=True)
def live(configure, ready, tmp_path):
    """The folder, which the active configuration names. Its segments are removed afterwards."""
    configure(ready + "[convoy_sect]\nlive_stats = live\n")
    yield tmp_path / "live"
    for file in filter(Path.is_file, tmp_path.glob("live/user-*")):
        if segment_of(file) in segments():
            subprocess.run(["ipcrm", "--shmem-id", str(segment_of(file))], check=True)


def segment_of(file):
    found = re.match(rb"shmid (\d+)", file.read_bytes())
    return found and int(found[1])


def segments():
    """The size of each, by its id."""
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return {int(row[1]): int(row[3]) for row in rows}


@pytest.fixture
def stats(command):
    return lambda: json.loads(command("stats", "live", "--json").stdout)


@pytest.fixture
def program(stats):
    return lambda: stats()["programs"]["server_steps"]


@pytest.fixture
def paused(build, environment, tmp_path):
    """Starts server_steps.c, and waits for its step `pause`. Leaving the context lets it go on."""

    @contextlib.contextmanager
    def start(*words, **variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [build / "test/server_steps", *words], env=environment | variables, cwd=tmp_path, **pipes
        ) as server:
            assert int(server.stdout.readline())
            yield server

    return start


def test_running_server_shows_its_calls_and_tables_and_a_killed_one_its_calls(paused, program, command):
    with paused("verify", "pause") as server:
        running = program()
        assert "key tables: 1, in 5" in command("stats", "live").stdout
        server.kill()
    counters = running["counters"]
    assert counters["ecdsa_verify.vector"] > 0 and counters["ecdsa_verify.vector"] + counters["ecdsa_verify.cpu"] == 50
    assert running["tables"] == 1 and running["table_bytes"] > 50_000
    assert program() == running | {"tables": 0, "table_bytes": 0}


def test_they_agree_with_the_stats_line(steps, program):
    line = json.loads(steps("verify", "seal", "sign", CONVOY_STATS="stderr").stderr)
    assert line.keys() - program()["counters"].keys() == {"time", "pid", "program"}
    assert program()["counters"].items() <= line.items()


def test_worker_counts_after_chroot_dropped_privileges_and_fork(paused, program, empty_root):
    with paused("verify", "jail", "fork", "seal", "pause", "_exit"):
        assert (program()["counters"]["estate.cpu"], program()["tables"]) == (10, 2)
    assert (program()["counters"]["estate.cpu"], program()["processes"]) == (10, 2)


def test_they_take_no_system_call_thread_or_descriptor(steps, paused, program):
    steps("verify", "forbid", "verify")
    assert program()["counters"]["ecdsa_verify.vector"] + program()["counters"]["ecdsa_verify.cpu"] == 100
    with paused("verify", "pause") as server:
        assert [len(os.listdir(f"/proc/{server.pid}/{part}")) for part in ("task", "fd")] == [1, 3]


def test_workers_that_start_together_lose_nothing_and_leave_one_file(call, build, program, live):
    call("sh", "-c", 'for i in $(seq 40); do "$0" seal fork seal _exit & done; wait', build / "test/server_steps")
    assert (program()["processes"], program()["counters"]["estate.cpu"]) == (80, 800)
    assert len(list(live.iterdir())) == 1


def test_programs_beyond_the_limit_are_summed_together(call, build, stats):
    call("bash", "-c", 'for i in $(seq 130); do (exec -a "p$i" "$0" load); done', build / "test/server_steps")
    programs = stats()["programs"]
    assert len(programs) == 128 and programs["(others)"]["processes"] == 3


def test_device_shows_its_batches_and_state(paused, program, command, emulator):
    with paused("seal", "pause", CONVOY_EMULATOR_DEVICES="2"):
        (batches,), devices = program()["batches"], program()["devices"]
        assert re.search(r"emulator.*: open in 1 process", command("stats", "live").stdout)
    assert (batches["operation"], batches["route"], batches["sizes"]["sum"]) == ("estate", "cuda", 10)
    assert batches["waits_us"]["count"] == batches["sizes"]["count"] == sum(batches["sizes"]["buckets"])
    assert len(devices) == 2 and {"open": 1} in [device["states"] for device in devices.values()]
    assert not any(device["states"] for device in program()["devices"].values())


def test_failed_device_shows_its_error_even_after_the_server_has_gone(paused, program, command, emulator):
    with paused("seal", "pause", CONVOY_EMULATOR_FAULTS="skip_launch,times=always"):
        (device,) = program()["devices"].values()
    assert device["states"] == {"set_aside": 1} and device["errors"] == 1
    assert program()["counters"]["cpu_because.fault"] == 10 and program()["counters"]["device_faults"] == 1
    assert f"UTC: {device['last_error']}" in command("stats", "live").stdout


def test_truncating_the_file_does_not_harm_a_server_and_the_next_one_mends_it(paused, steps, stats, program, live):
    with paused("seal", "pause", "seal", "verify") as server:
        (file,) = live.iterdir()
        lost = segment_of(file)
        file.write_text("")
        assert "damaged" in stats()["skipped"][file.name]
    assert server.returncode == 0
    steps("seal")
    assert program()["counters"]["estate.cpu"] == 10 and lost not in segments()


@pytest.mark.parametrize("hiding", ["-t tmpfs none live", "--bind other live", "-t tmpfs none ."])
def test_totals_outlast_a_process_that_cannot_see_their_folder(call, steps, program, build, tmp_path, hiding):
    if subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode != 0:
        pytest.skip("only root may mount")
    steps("seal")
    (tmp_path / "other").mkdir()
    script = f'mount {hiding} && "$0" run -- "$1" seal'
    words = ("unshare", "--mount", "sh", "-c", script, build / "convoy", build / "test/server_steps")
    assert "estate" in call(*words, OPENSSL_CONF=os.devnull, TMPDIR=tmp_path.parent).stderr
    assert program()["counters"]["estate.cpu"] == 10


def test_segment_of_a_folder_that_was_removed_is_reclaimed(steps, tmp_path):
    steps("seal", CONVOY_LIVE_STATS="gone/with/its/parents")
    (file,) = tmp_path.glob("gone/**/user-*")
    lost = segment_of(file)
    shutil.rmtree(tmp_path / "gone")
    steps("seal")
    assert lost not in segments()


def test_folder_that_cannot_be_used_is_reported_and_harms_nobody(call, steps, build, live):
    assert "live_stats cannot use /proc/live" in steps("seal", CONVOY_LIVE_STATS="/proc/live").stderr
    assert "too large" in call("sh", "-c", 'ulimit -f 0; exec "$0" seal', build / "test/server_steps").stderr
    (file,) = live.iterdir()
    file.unlink()
    file.symlink_to(live / "precious")
    assert "live_stats cannot use" in steps("seal").stderr and not (live / "precious").exists()


def test_strange_files_are_left_out_by_name(steps, stats, command, live):
    steps("seal")
    (file,) = live.iterdir()
    sound = stats()["programs"]
    contents = [
        b"",
        file.read_bytes(),
        file.read_bytes()[:-3],
        b"shmid 99999999999 token 0",
        random.Random(1).randbytes(99),
    ]
    for number, content in enumerate(contents):
        (live / f"{number}{file.name}").write_bytes(content)
    (live / "older.v0").write_bytes(file.read_bytes())
    (live / "folder").mkdir()
    (live / "link\x1b").symlink_to("/dev/zero")
    os.mkfifo(live / "pipe")
    assert stats()["programs"] == sound and len(stats()["skipped"]) == len(contents) + 4
    assert "Left out link\ufffd: " in command("stats", "live").stdout
    assert "absent" in command("stats", "absent", status=1).stderr


def test_only_one_segment_of_each_user_is_read(steps, stats, program, live):
    steps("seal")
    (file,) = live.iterdir()
    moved = file.rename(live / f"moved-{file.name}")
    steps("seal")
    assert program()["counters"]["estate.cpu"] == 10 and "a copy" in stats()["skipped"][moved.name]


def test_counters_are_as_private_as_their_folder(steps, stats, live, empty_root):
    live.mkdir(mode=0o750)
    steps("seal")
    (file,) = live.iterdir()
    assert re.search(rf"(?m)^ *0 +{segment_of(file)} +640 ", Path("/proc/sysvipc/shm").read_text())
    live.chmod(0o755)
    steps("seal")
    assert re.search(rf"(?m)^ *0 +{segment_of(file)} +644 ", Path("/proc/sysvipc/shm").read_text())
    os.chown(file, NOBODY, NOBODY)
    assert list(stats()["skipped"]) == [file.name] and "not this user's own" in steps("seal").stderr


@pytest.mark.parametrize("seed", range(2))
def test_scribbled_counters_crash_neither_server_nor_reader(paused, steps, command, stats, live, seed):
    libc = ctypes.CDLL(None)
    libc.shmat.restype = ctypes.c_void_p
    with paused("verify", "pause", "verify", "fork", "seal") as server:
        (file,) = live.iterdir()
        address, size = libc.shmat(segment_of(file), None, 0), segments()[segment_of(file)]
        kept = 16  # The magic number and the token.
        scribble = b"\xff" * size if seed == 0 else random.Random(seed).randbytes(size)
        ctypes.memmove(address + kept, scribble, size - kept)
        libc.shmdt(ctypes.c_void_p(address))
    assert server.returncode == 0
    steps("verify")
    assert stats()["programs"] and command("stats", "live").stdout and command("stats", "live", "--prometheus").stdout


def test_program_name_stays_text(call, build, stats, command):
    call("bash", "-c", 'exec -a "$1" "$0" seal', build / "test/server_steps", b'a"} 1\n\\\x1b[2J\xff')
    name = 'a"} 1\ufffd\\\ufffd[2J\ufffd'
    assert list(stats()["programs"]) == [name] and command("stats", "live").stdout.startswith(name + ", 1 process")
    sample = f'convoy_calls_total{{program={json.dumps(name, ensure_ascii=False)},operation="estate",route="cpu"}} 10'
    assert sample in command("stats", "live", "--prometheus").stdout.splitlines()


def test_watching_shows_what_is_new(steps, build, environment, live):
    steps("seal")
    with subprocess.Popen(
        [build / "convoy", "stats", live, "--watch"], env=environment, stdout=subprocess.PIPE
    ) as watch:
        lines = iter(watch.stdout.readline, b"")
        next(line for line in lines if b"estate" in line)
        steps("seal")
        news = next(line for line in lines if re.search(rb"second: [1-9]", line))
        watch.kill()
    assert news == b"  in the last second: 10 calls, 0 answered by Convoy\n"


def test_run_reports_on_a_killed_program_and_leaves_the_hosts_counters_working(command, build, program, tmp_path):
    script = """mkfifo in out; "$0" seal pause 0<>in >out &
        read pid <out; kill -KILL $pid; wait; cat "$CONVOY_RUN_COUNTERS"/*"""
    ended = command("run", "--json", "-o", "report", "--", "sh", "-c", script, build / "test/server_steps")
    report = json.loads((tmp_path / "report").read_text())
    assert report["counters"]["estate.cpu"] == program()["counters"]["estate.cpu"] == 10
    assert int(ended.stdout.split()[1]) not in segments()


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_run_that_is_killed_leaves_nothing_once_its_program_has_ended(build, environment, tmp_path, kill):
    script = '"$0" seal; cat "$CONVOY_RUN_COUNTERS"/*; read line; cat "$OPENSSL_CONF"'
    words = [build / "convoy", "run", "--", "sh", "-c", script, build / "test/server_steps"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, env=environment, cwd=tmp_path, start_new_session=True, **pipes) as run:
        segment = int(run.stdout.readline().split()[1])
        assert segment in segments()
        kill(run.pid, signal.SIGKILL)
        run.wait()
        time.sleep(0.3)  # Long enough to remove the configuration too early.
        assert (b"provider=convoy" in run.communicate()[0]) == (kill is os.kill)
    deadline = time.monotonic() + 60
    while any((tmp_path / "temporary").iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert segment not in segments()


def test_run_says_which_counters_it_could_not_read(command):
    ended = command("run", "--", "sh", "-c", 'echo > "$CONVOY_RUN_COUNTERS/damaged"')
    assert "the report leaves out damaged" in ended.stderr
