"""`convoy run` switches Convoy on, keeps the host's policies, and is otherwise invisible to the program."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import hosts
import pytest

AWKWARD = 'it\'s "a" $HOME #1 \\ [x,y]'


@pytest.fixture
def report_of(command, tmp_path):
    def run(*words, **options):
        command("run", "--json", "--output", "report.json", "--", *words, **options)
        return json.loads((tmp_path / "report.json").read_text())

    return run


def test_counters_of_all_processes_are_summed(report_of, verification, emulator, tmp_path):
    report = report_of("sh", "-c", f"{shlex.join(verification)} && {shlex.join(verification)}")
    assert (report["processes"], report["counters"]["ecdsa_verify.cuda"]) == (2, 2)
    assert not any((tmp_path / "temporary").iterdir())


def test_summary_says_why_and_leaves_standard_output_alone(command, verification):
    ended = command("run", "--", *verification, CONVOY_BACKEND="none")
    assert ended.stdout == "Verified OK\n"
    assert "ecdsa_verify" in ended.stderr and "disabled" in ended.stderr and "keep it on the host" in ended.stderr
    assert "OpenSSL  batches" in ended.stderr and "would gain if the settings `operations`" in ended.stderr
    assert "Convoy answered 0 of 1 call.\n" in ended.stderr
    assert "no process reported" in command("run", "--", "true").stderr


@pytest.mark.parametrize(
    "host",
    [
        "\ufeff" + hosts.DEBIAN,
        hosts.DEBIAN,
        hosts.UBUNTU,
        hosts.UPGRADED,
        hosts.with_providers("default_properties = ?a=b", section="a-b c"),
    ],
)
def test_min_protocol_survives(command, call, min_protocol, configure, report_of, verification, host):
    assert call(min_protocol).stdout == "older"
    configure(host)
    assert command("run", "--", min_protocol).stdout == "TLSv1.3"
    assert report_of(*verification)["counters"]["ecdsa_verify.cpu"] == 1


def test_other_providers_and_properties_survive(command, openssl, configure):
    configure(hosts.with_providers("default_properties = ?a=b"))
    command("run", "--", openssl, "dgst", "-md4")  # Only the legacy provider has it.
    configure(hosts.with_providers("default_properties = a=b"))
    command("run", "--", openssl, "rand", "-hex", "4", status=1)  # No provider has that property.


def test_settings_of_a_host_that_has_convoy_still_hold(report_of, verification, configure, build, tmp_path):
    configure((build / "convoy.cnf").read_text() + "[convoy_sect]\noperations = estate\nstats = own-stats\n")
    counters = report_of(*verification)["counters"]
    assert counters["cpu_because.disabled"] == 1
    assert json.loads((tmp_path / "own-stats").read_text()).items() >= counters.items()


def test_settings_that_will_be_ignored_are_warned_of(command, configure):
    configure("backend = none\n")
    text = command("run", "--", "true", CONVOY_OPERATION="estate").stderr
    assert "Did you mean CONVOY_OPERATIONS?" in text and "Move it under [convoy_sect]" in text
    (warning,) = json.loads(command("run", "--json", "--", "true").stderr)["warnings"]
    assert warning["name"] == "misplaced_setting"


def test_summary_gives_convoys_share_of_the_calls(command, build):
    variables = {"CONVOY_OPERATIONS": "ecdsa_verify", "CONVOY_BACKEND": "vector", "CONVOY_CROSSOVER": "1"}
    text = command("run", "--", build / "test/server_steps", "load", "seal", "seal", "verify", **variables).stderr
    assert re.search(r"Convoy answered [1-5]\d of 7[01] calls. The column `vector` is its own CPU code", text)


def test_summary_says_that_old_functions_pass_convoy_by(command, build):
    text = command("run", "--", build / "test/server_steps", "load", "old_verify").stderr
    assert "If the program made some" in text and "ECDSA_verify" in text and "its own copy of libcrypto" in text


def test_missing_configuration_and_another_application_are_extended(command, build, configure):
    command("run", "--", build / "convoy", "doctor", OPENSSL_CONF="absent.cnf", CONVOY_BACKEND="none")
    configure(hosts.DEBIAN)
    node = ["--application", "nodejs_conf"]
    command("run", *node, "--", build / "convoy", "doctor", *node, CONVOY_BACKEND="none")


@pytest.mark.parametrize(
    ("host", "words"),
    [
        (hosts.with_providers("default_properties = fips=yes"), "FIPS"),
        (hosts.with_providers("default_properties = a=b, ?fips"), "FIPS"),
        (hosts.with_providers("fips_mode = yes"), "FIPS"),
        (hosts.with_providers("default_properties = provider=default"), "provider=default"),
        (hosts.with_providers("", providers=["base"]), "leaves out the default"),
        ("[unclosed", "line 1"),
    ],
)
def test_refuses_to_drop_a_policy(command, configure, tmp_path, host, words):
    configure(host)
    assert words in command("run", "--", "touch", "ran", status=125).stderr
    assert not (tmp_path / "ran").exists()


def test_refuses_a_bad_setting_or_report_file_before_the_program_starts(command, tmp_path):
    refusal = command("run", "--json", "--", "touch", "ran", status=125, CONVOY_CROSSOVER="0").stderr
    assert "crossover" in json.loads(refusal)["error"]
    assert "absent/report" in command("run", "-o", "absent/report", "--", "touch", "ran", status=125).stderr
    assert not (tmp_path / "ran").exists()


def test_awkward_paths_and_words_stay_text(call, build, configure, min_protocol, tmp_path):
    moved = tmp_path / AWKWARD
    moved.mkdir()
    for name in ("convoy", "libconvoy.so.1"):
        shutil.copy(build / name, moved)
    configure(hosts.DEBIAN, f"{AWKWARD}\n.cnf")

    def run(*words):
        return call(moved / "convoy", "run", "--json", "--", *words, TMPDIR=moved)

    ended = run(min_protocol)
    assert ended.stdout == "TLSv1.3" and json.loads(ended.stderr)["processes"] == 1
    words = ["printf", "%s|", AWKWARD, "[a,b]", "", "--", "--help"]
    ended = run(*words)
    assert ended.stdout == "|".join(words[2:]) + "|" and json.loads(ended.stderr)["command"] == words
    assert json.loads(run("true", b"\xff").stderr)["command"] == ["true", "\ufffd"]


def test_ends_as_the_program_does(command, tmp_path):
    command("run", "--", "sh", "-c", "exit 7", status=7)
    command("run", "--", "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    command("run", "--", "sh", "-c", "kill -KILL $$", status=-signal.SIGKILL)
    assert "no-such-program" in command("run", "--", "no-such-program", status=127).stderr
    command("run", "--", tmp_path, status=126)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2])
def test_signals_reach_the_program(build, environment, sent):
    words = [build / "convoy", "run", "--", "sh", "-c", f"trap 'exit 9' {int(sent)}; echo ready; read line"]
    with subprocess.Popen(words, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(sent)
        assert process.wait(60) == 9


def test_a_daemon_keeps_its_configuration(build, environment):
    script = 'exec 3<&0; (read line <&3; cat "$OPENSSL_CONF") 2>&- &'
    words = [build / "convoy", "run", "--json", "--", "sh", "-c", script]
    with subprocess.Popen(
        words, env=environment, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    ) as run:
        assert run.wait(60) == 0
        output, errors = run.communicate(b"\n")
    assert b"provider=convoy" in output and json.loads(errors)["kept_folder"]
