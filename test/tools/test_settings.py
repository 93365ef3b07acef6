"""A configuration that is not understood offloads nothing, and `stats` lines survive what servers do."""

import json
import os
import time

import pytest


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("operations = ecdsa_verify, rsa_pubilc", "[convoy_sect] of {path}"),
        ("operation = ecdsa_verify", "operation is not a setting"),
        ("crossover = 1\nlog = loud\nmodule = absent.so", 'log is "loud"'),
        ("operations\u00a0= ecdsa_verify", "cannot read {path}"),
        ("operations = ecdsa_verify ; rsa_private", "could start a comment"),
        ("operatiins = none", "operatiins in [convoy_sect] of {path}"),
        ("offload = ecdsa_verify", "offload in [convoy_sect] of {path}"),
        ("[convoy]\noperations = ecdsa_verify", "operations in [convoy] of {path}"),
        ("[default]\nbackend = vector", "backend in [default] of {path}"),
        ("[default_sect]\nOperations = estate", "Operations in [default_sect] of {path}"),
        ("[default_sect]\nbackend = none", "backend in [default_sect] of {path}"),
        ("[algorithm_sect]\nbackend = none", "backend in [algorithm_sect] of {path}"),
        ("[convy_sect]\nbackend = none", "backend in [convy_sect] of {path}"),
        ("[convy]\nbakend = vector", "bakend in [convy] of {path}"),
        ("[req]\noperatoins = estate", "operatoins in [req] of {path}"),
        ("[req]\noffload = ECDSA-verify", "offload in [req] of {path}"),
        ("operations = ecdsa_verify\n[provider_sect]\nconvoy = convoy_sec", "operations in [convoy_sect] of {path}"),
        ("operations = ecdsa_verify\n[default]\nopenssl_conf = no_extensions", ""),
        ("operations = ecdsa_verify, RSA_public", ""),
        ("operations = ecdsa_verify\nmodule = absent.so", ""),
        ("operations = ecdsa_verify\nactivate = 0", ""),
    ],
)
def test_private_keys_stay_on_the_host_whatever_is_wrong(steps, configure, ready, emulator, lines, words):
    path = configure(ready.replace("config_diagnostics = 1", "") + f"[convoy_sect]\n{lines}\n")
    ended = steps("sign", CONVOY_BACKEND="" if "kend" in lines else "cuda")
    assert ended.stdout == "on the host\n" and words.format(path=path) in ended.stderr
    assert len(ended.stderr.splitlines()) == bool(words)


@pytest.mark.parametrize(
    "lines",
    [
        ".include {folder}/limits/typo.cnf",
        '.include = "{folder}/limits/typo.cnf" # A comment.',
        ".include {folder}/limits",
        ".include limits/typo.cnf",
        "folder = {folder}\n.include $folder/limits/typo.cnf",
        "default::backend = none",
        "\tBackend\t= none\r",
        "back\\\nend = none",
        "offload = $ENV::ALLOWED",
    ],
)
def test_typo_is_found_however_it_gets_into_the_file(steps, configure, ready, emulator, tmp_path, lines):
    (tmp_path / "limits").mkdir()
    (tmp_path / "limits/typo.cnf").write_text("operatiins = none\n")
    configure(f"{ready}[default]\n{lines.format(folder=tmp_path)}\n")
    ended = steps("sign", CONVOY_BACKEND="", ALLOWED="ecdsa_verify")
    assert ended.stdout == "on the host\n" and "misspelt or misplaced" in ended.stderr


@pytest.mark.parametrize("lines", ["operations = ecdsa_verify", "operations = rsa_pubilc", "operations ecdsa_verify"])
def test_provider_that_is_loaded_by_name_keeps_to_the_hosts_file(steps, configure, ready, emulator, build, lines):
    configure(ready + f"[convoy_sect]\n{lines}\n")
    assert steps("load_apart", "sign", MODULE=build / "convoy.so").stdout == "on the host\n"


def test_private_keys_stay_on_the_host_if_lines_end_in_carriage_returns(steps, configure, ready, emulator):
    configure((ready + "[convoy_sect]\noperations = ecdsa_verify\n").replace("\n", "\r"))
    ended = steps("sign")
    assert ended.stdout == "on the host\n" and "cannot read" in ended.stderr


@pytest.mark.parametrize("variable", ["CONVOY_OPERATION", "CONVOY_OFFLOAD"])
def test_private_keys_stay_on_the_host_if_a_variable_is_misspelt(steps, command, configure, ready, emulator, variable):
    configure(ready)
    ended = steps("sign", **{variable: "ecdsa_verify"})
    assert ended.stdout == "on the host\n" and variable in ended.stderr
    assert variable in command("run", "--", "true", **{variable: "ecdsa_verify"}).stderr


@pytest.mark.parametrize(
    "lines",
    [
        ";operations = ecdsa_verify",
        "[subject]\nO = Estate\nbackend = sqlite\niterations = 0",
        "[envoy]\nbackend = cpu\noperations = none",
        "[other_program]\nbackend = none\noperations = 0\nkey = /etc/keys/rsa_private",
        "[default]\nallowed = rsa_private\n[convoy_sect]\noperations = $allowed",
        "[node_providers]\nconvoy = convoy_for_node\n[convoy_for_node]\noperations = ecdsa_verify",
    ],
)
def test_lines_that_only_look_like_limits_stop_nothing(steps, configure, ready, emulator, lines):
    configure(ready + f"[convoy_sect]\n{lines}\n")
    ended = steps("sign", CONVOY_BACKEND="")
    assert (ended.stdout, ended.stderr) == ("offloaded\n", "")


def test_cancellation_waits_until_the_settings_have_been_read(steps, configure, tmp_path):
    configure("[convoy_sect]\nstats = lines\n")
    steps("load", "cancel", "seal", "_exit")
    assert (tmp_path / "lines").exists()


def test_private_keys_are_offloaded_if_nothing_is_wrong(steps, configure, ready, emulator):
    assert steps("sign").stdout == "offloaded\n"
    configure(ready)
    assert steps("sign").stdout == "offloaded\n"


def test_bad_variable_is_refused_by_the_batch_api(steps, configure, ready):
    configure(ready)
    assert "bad value" in steps("sign", CONVOY_OPERATIONS="rsa_pubilc").stdout


def test_counters_show_that_a_bad_file_has_disabled_offloading(steps, configure, ready):
    configure(ready + "[convoy_sect]\nbackend = cude\nstats = stderr\n")
    assert json.loads(steps("seal").stderr.splitlines()[-1])["cpu_because.disabled"] == 10


@pytest.mark.parametrize("value", ["0", "no", "OFF"])
def test_activate_switches_convoy_off_on_every_version(call, command, configure, ready, verification, openssl, value):
    configure(ready + f"[convoy_sect]\nstats = stderr\nactivate = {value}\n")
    ended = call(*verification)
    assert (ended.stdout, ended.stderr) == ("Verified OK\n", "")
    assert "convoy" not in call(openssl, "list", "-signature-algorithms").stdout
    assert call(openssl, "list", "-providers").stderr == ""
    assert "not activated" in command("doctor", status=1).stdout


@pytest.fixture
def line_after(steps, configure, ready, tmp_path):
    def run(*words):
        configure(ready + "[convoy_sect]\nstats = lines\n")
        ended = steps(*words)
        (line,) = (tmp_path / "lines").read_text().splitlines()
        return json.loads(line), ended.stdout

    return run


def test_line_has_the_time_pid_and_program_of_a_forked_child(line_after):
    line, pid = line_after("seal", "fork", "seal", "pause")
    assert (line["estate.cpu"], line["pid"], line["program"]) == (10, int(pid), "server_steps")
    assert abs(line["time"] - time.time()) < 600


def test_line_is_written_after_chroot_and_dropped_privileges(line_after, empty_root):
    assert line_after("load", "jail", "fork", "seal")[0]["estate.cpu"] == 10


def test_line_needs_only_fstat_and_write(line_after):
    assert line_after("seal", "forbid")[0]["estate.cpu"] == 10


def test_line_never_goes_to_a_descriptor_that_was_reused(line_after, tmp_path):
    assert line_after("load", "reuse", "seal")[0]["estate.cpu"] == 10
    assert (tmp_path / "decoy").read_text() == ""


def test_file_does_not_stand_in_for_a_closed_standard_stream(call, build, tmp_path):
    call("sh", "-c", 'exec "$0" sign pause >&-', build / "test/server_steps", CONVOY_STATS="lines")
    assert json.loads((tmp_path / "lines").read_text())["rsa_private.cpu"] == 1


def test_file_that_cannot_be_written_harms_nobody(call, steps, build, tmp_path):
    os.mkfifo(tmp_path / "unread")
    for path in ("absent/lines", "/dev/full", "unread"):
        assert "cannot write stats" in steps("seal", CONVOY_STATS=path).stderr
    assert "cannot write stats" in steps("seal", "forbid", CONVOY_STATS="absent/lines").stderr
    limited = call("sh", "-c", 'ulimit -f 0; exec "$0" seal', build / "test/server_steps", CONVOY_STATS="lines")
    assert "too large" in limited.stderr


def test_program_name_stays_text(call, build, tmp_path):
    name = tmp_path / os.fsdecode(b'a"\\\n\xff\xc3\xa9')
    name.symlink_to(build / "test/server_steps")
    assert json.loads(call(name, "seal", CONVOY_STATS="on").stderr)["program"] == 'a"\\\ufffd\ufffd\u00e9'
