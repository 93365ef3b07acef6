"""`convoy doctor` names the cause and the cure, and the cure works."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import hosts
import pytest


@pytest.fixture
def doctor(command, environment, tmp_path):
    """On a host that has installed no provider but those that a test puts in `modules`."""
    environment["OPENSSL_MODULES"] = tmp_path / "modules"
    (tmp_path / "modules").mkdir()
    return lambda **options: json.loads(command("doctor", "--json", **options).stdout)


def test_help_and_version_succeed_and_bad_usage_does_not(command):
    assert {"doctor", "run", "bench"} <= set(command("--help").stdout.split())
    assert command("help").stdout == command("--help").stdout
    assert command("help", "run").stdout == command("run", "--help").stdout
    assert (
        command("--version").stdout.startswith("convoy 1.") and command("version").stdout == command("--version").stdout
    )
    for words in (
        [],
        ["help", "nurse"],
        ["nurse"],
        ["doctor", "--jsn"],
        ["run"],
        ["run", "--"],
        ["run", "true"],
        ["doctor", "--application", "a\nb"],
    ):
        assert command(*words, status=2).stderr


@pytest.mark.parametrize("change", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_ready_configuration_reaches_convoy(doctor, command, configure, ready, change):
    configure(change(ready))
    report = doctor()
    assert report["ok"] and report["reaches_convoy"] and report["problems"] == []
    assert "This configuration reaches Convoy" in command("doctor").stdout


@pytest.mark.parametrize(
    ("old", "new", "problem", "words"),
    [
        ("convoy.so", "absent.so", "module_not_found", "absent.so"),
        ("convoy.so", "convoy.cnf", "module_not_loaded", "convoy.cnf"),
        ("default = default_sect", "", "default_provider_missing", "activate = 1"),
        ("[default_sect]\nactivate = 1", "[default_sect]", "default_provider_missing", "activate = 1"),
        ("alg_section = algorithm_sect", "", "no_property_query", "?provider=convoy"),
        ("= ?provider=convoy", "= ?a=b #", "no_property_query", "?a=b,?provider=convoy,?convoy.rsa_keygen=no"),
        ("= ?provider=convoy", "= ?a=b", "no_property_query", '?convoy.rsa_import=no,?provider=convoy"'),
        ("= ?provider=convoy", "= provider=convoy", "query_excludes", "question mark"),
        ("= ?provider=convoy", "= ?provider=tpm2", "other_provider_preferred", "tpm2"),
        ("= ?provider=convoy", "= ?provider=default #", "other_provider_preferred", "convoy,?convoy.rsa_keygen=no"),
        ("= ?provider=convoy", "= ?provider=convoy, FIPS = yes", "fips", "not validated"),
        ('"\nactivate = 1', '"', "not_activated", "[convoy_sect]"),
        ("[convoy_sect]", "[convoy_sect]\ncrosover = 8", "misspelt_setting", "Did you mean crossover?"),
        ("[convoy_sect]", "[convoy_sect]\nmax_wait = 8", "misspelt_setting", "Did you mean max_wait_us?"),
        ("[convoy_sect]", "[convoy_sect]\ncolour = red", "misspelt_setting", "backend, operations"),
        ("[convoy_sect]", "[convoy_sect]\nbackend = cude", "bad_setting", "auto, cuda, opencl"),
        ("[convoy_sect]", "[convoy_sect]\nbackend = opencl", "no_device", "driver"),
        ("[convoy_sect]", "[convoy_sect]\noperation = estate", "misspelt_setting", "Did you mean operations?"),
        ("[convoy_sect]", "[convoy_sect]\nlog = loud", "bad_setting", "[convoy_sect] of /"),
        ("[convoy_sect]", "[convoy]\noperations = rsa\n[convoy_sect]", "misplaced_setting", "under [convoy], where"),
        ("[no_extensions]", "operations = estate\n[no_extensions]", "misplaced_setting", "no heading"),
        (
            "[default_sect]",
            "[default_sect]\nbackend = none\nlog = 7",
            "misplaced_setting",
            "Move it under [convoy_sect]",
        ),
        ("[convoy_sect]", "[convoy_sect]\nstats = /proc/lines", "unwritable", "/proc/lines"),
        ("[convoy_sect]", ".include absent.cnf\n[convoy_sect]", "include_skipped", "absent.cnf: No such file"),
        ("[convoy_sect]", "[convoy_sect]\nbackend\u00a0= none", "unreadable", "no-break"),
        ("[convoy_sect]", "[convoy_sect]\nlive_stats = /proc/a/b", "unwritable", "/proc/a/b"),
        ("[convoy_sect]", "[convoy_sect]\nlive_stats = yes", "bad_setting", "path of a folder"),
        ("\n", "\r", "unreadable", "carriage return"),
        ("[convoy_sect]", "[convoy_sect", "unreadable", "line"),
        ("providers = provider_sect", "providers = provider_sect\nnonsense = x", "rejected", "nonsense"),
        ("openssl_conf = openssl_init", "", "not_configured", "no openssl_conf"),
    ],
)
def test_each_mistake_is_named(doctor, configure, ready, old, new, problem, words):
    assert old in ready
    configure(ready.replace(old, new))
    (found,) = doctor(status=1)["problems"]
    assert found["name"] == problem and words in found["cause"] + found["cure"]


def test_each_setting_is_shown_with_its_source(doctor, command, configure, ready):
    configure("limit = 30\n" + ready + "[convoy_sect]\nmax_gpu_load = $limit\nbackend = cuda\n")
    settings = {each["name"]: (each["value"], each["source"]) for each in doctor(CONVOY_BACKEND="none")["settings"]}
    assert settings["backend"] == ("none", "CONVOY_BACKEND") and settings["max_gpu_load"] == ("30", "[convoy_sect]")
    assert settings["max_wait_us"] == ("200", "default")
    assert re.search(r"max_gpu_load +30 +\[convoy_sect]", command("doctor", CONVOY_BACKEND="none").stdout)


@pytest.mark.parametrize("target", ["$folder/broken.cnf", "parts"])
def test_syntax_error_is_found_in_its_own_file_and_line(doctor, configure, ready, tmp_path, target):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/sound.cnf").write_text("a = 1\nb = 2\n")
    (tmp_path / "parts/broken.cnf").write_text("c = $folder\r\n\r\nbackend none\r\nd = 4\r\n")
    configure(f"folder = parts\n{ready}.include parts/sound.cnf\n[default]\n.include {target}\n")
    (found,) = doctor(status=1)["problems"]
    assert found["cause"].endswith('parts/broken.cnf, line 3: missing equal sign in "backend none"')


def test_file_in_utf16_is_named_as_such(doctor, configure, ready):
    configure("").write_text(ready, encoding="utf-16")
    assert "openssl.cnf: it is in UTF-16" in doctor(status=1)["problems"][0]["cause"]


def test_preference_for_fips_does_not_hide_that_convoy_is_reached(doctor, configure, ready):
    for clause, is_reached in (("?fips=yes", True), ("fips=yes", False)):
        configure(ready.replace("= ?provider=convoy", f"= {clause},?provider=convoy"))
        report = doctor(status=1)
        assert (report["reaches_convoy"], [found["name"] for found in report["problems"]]) == (is_reached, ["fips"])


def test_cache_folder_is_blamed_if_opencl_cannot_write_it(doctor, configure, ready, environment):
    configure(ready)
    for variable in ("OCL_ICD_VENDORS", "POCL_CACHE_DIR", "XDG_CACHE_HOME"):
        environment.pop(variable, None)
    (found,) = doctor(status=1, CONVOY_BACKEND="opencl", CONVOY_DEVICES="200", HOME="/proc")["problems"]
    assert "/proc/.cache" in found["cause"] and "XDG_CACHE_HOME" in found["cure"]


def test_opencl_in_the_program_brings_a_warning_about_exit(doctor, configure, ready, environment):
    configure(ready)
    assert doctor()["notes"] == []
    environment.pop("OCL_ICD_VENDORS")
    (note,) = doctor(CONVOY_BACKEND="opencl", CONVOY_OPERATIONS="estate")["notes"]
    assert "`exit` may crash" in note and "convoy serve" in note


def test_card_that_only_opencl_reaches_is_named_with_the_ways_to_use_it(
    doctor, configure, ready, emulator, build, tmp_path
):
    configure(ready)
    for name in ("libamdocl.so", "libnvidia-opencl.so", "libpocl-cpu.so"):
        shutil.copy(build / "test/libopencl_stand_in.so", tmp_path / name)
        (tmp_path / f"{name}.icd").write_text(f"{tmp_path / name}\n")
    report = doctor(CONVOY_BACKEND="auto", CONVOY_OPERATIONS="estate", OCL_ICD_VENDORS=tmp_path)
    (note,) = report["notes"]
    assert note.startswith("libamdocl.so") and "`backend = opencl`" in note and "`convoy serve`" in note
    assert [device["route"] for device in report["devices"] if device["is_chosen"]] == ["cuda"]


def test_misspelt_variable_is_named_and_others_are_left_alone(doctor, configure, ready):
    configure(ready)
    (found,) = doctor(status=1, CONVOY_BAKEND="none", CONVOY_VECTORS="x", CONVOY_TUNE_P256_LANES="4")["problems"]
    assert found["cure"] == "Did you mean CONVOY_BACKEND?"


@pytest.mark.parametrize("host", ["", hosts.DEBIAN, hosts.UBUNTU, hosts.UPGRADED])
def test_the_lines_that_it_prescribes_cure_the_host(doctor, configure, host):
    configure(host)
    (found,) = doctor(status=1)["problems"]
    configure(host + found["cure"].split("\n\n")[1])
    assert doctor()["reaches_convoy"]


def test_every_way_of_switching_on_has_the_same_preference(doctor, configure, ready, build):
    configure(hosts.DEBIAN)
    prescribed = doctor(status=1)["problems"][0]["cure"]
    snippet = (Path(__file__).parents[2] / "cmake/install/convoy.cnf.in").read_text()
    for text in (ready, prescribed, snippet):
        (preference,) = re.findall(r'(?m)^default_properties = "?([^"\n]*)', text)
        assert preference == "?provider=convoy,?convoy.rsa_keygen=no,?convoy.rsa_import=no"
    configure(hosts.DEBIAN + snippet.replace("@MODULE@", str(build / "convoy.so")))
    assert doctor()["reaches_convoy"]


@pytest.mark.parametrize(
    ("order", "problems"),
    [
        ("key_maker default convoy", ["provider_order"]),
        ("convoy key_maker default", ["other_provider_preferred"]),
        ("default key_maker convoy", []),
    ],
)
def test_provider_that_has_lost_its_place_is_named(doctor, configure, ready, build, order, problems):
    listed = "".join(f"{name} = {name}_sect\n" for name in order.split())
    section = f'[key_maker_sect]\nmodule = "{build}/test/libkey_maker.so"\nactivate = 1\n'
    configure(ready.replace("convoy = convoy_sect\ndefault = default_sect\n", listed) + section)
    assert [found["name"] for found in doctor(status=1 if problems else 0)["problems"]] == problems


@pytest.mark.parametrize(("listed", "is_noted"), [("", True), ("default tpm2", True), ("tpm2 default", False)])
def test_hardware_provider_that_does_not_come_first_is_noted(
    doctor, configure, ready, build, tmp_path, listed, is_noted
):
    for name in ("tpm2.so", "legacy.so"):
        shutil.copy(build / "test/libkey_maker.so", tmp_path / "modules" / name)
    lines = "".join(f"{name} = default_sect\n" for name in listed.split() or ["default"])
    configure(ready.replace("default = default_sect\n", lines))
    notes = doctor(status=0 if is_noted else 1)["notes"]  # Convoy leaves alone the keys of one that comes first.
    assert ["software key" in note and "?provider=tpm2" in note for note in notes] == [True] * is_noted


@pytest.mark.parametrize("new_name", ["libconvoy.so.1.0.0", "libconvoy.so.1.9.0"])
def test_process_that_has_a_replaced_library_is_noted(call, environment, configure, ready, build, tmp_path, new_name):
    def install(name):
        shutil.copy(build / "libconvoy.so.1", tmp_path / "new")
        (tmp_path / "new").rename(tmp_path / name)
        (tmp_path / "libconvoy.so.1").unlink(missing_ok=True)
        (tmp_path / "libconvoy.so.1").symlink_to(name)

    def notes():
        report = call(tmp_path / "convoy", "doctor", "--json", CONVOY_BACKEND="none", OPENSSL_MODULES=tmp_path)
        return json.loads(report.stdout)["notes"]

    configure(ready)
    shutil.copy(build / "convoy", tmp_path)
    install("libconvoy.so.1.0.0")
    words, pipes = [build / "test/server_steps", "pause"], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, env=environment | {"LD_LIBRARY_PATH": tmp_path}, **pipes) as server:
        assert server.stdout.readline() and notes() == []
        install(new_name)
        (note,) = notes()
        assert note.startswith(f"server_steps (pid {server.pid}) still has") and "Restart it" in note
    assert notes() == []


def test_device_passes_a_self_test_for_each_enabled_operation(doctor, configure, ready, emulator):
    configure(ready)
    (device,) = doctor(CONVOY_OPERATIONS="ecdsa_verify,rsa_public")["devices"]
    assert device["route"] == "cuda" and device["is_chosen"] and not device["is_gpu"]
    assert [test["passed"] for test in device["self_tests"]] == [True, True, True]


@pytest.mark.parametrize(
    ("variable", "value", "problem"),
    [("FAULTS", "skip_launch,times=always", "self_test_failed"), ("INIT_ERROR", "999", "driver_failed")],
)
def test_broken_device_is_a_problem(doctor, configure, ready, emulator, variable, value, problem):
    configure(ready)
    report = doctor(status=1, **{f"CONVOY_EMULATOR_{variable}": value})
    assert report["reaches_convoy"] and [found["name"] for found in report["problems"]] == [problem]


def test_old_driver_is_named_with_the_version_that_is_needed(doctor, configure, ready, emulator):
    configure(ready)
    (found,) = doctor(status=1, CONVOY_EMULATOR_VERSION="11040")["problems"]
    assert found["name"] == "driver_failed" and "it has CUDA 11.4, and the code needs CUDA 1" in found["cause"]


def test_old_card_beside_a_new_one_is_only_noted(doctor, command, configure, ready, emulator):
    configure(ready)
    machine = {"CONVOY_EMULATOR_DEVICES": "2", "CONVOY_EMULATOR_CAPABILITY": "61", "CONVOY_OPERATIONS": "estate"}
    (note,) = doctor(**machine)["notes"]
    assert "its compute capability is 6.1" in note and note in command("doctor", **machine).stdout


def test_cpu_code_is_listed_and_tested_where_the_processor_has_any(command, configure, ready):
    configure(ready)
    codes = json.loads(command("doctor", "--json", CUDA_VISIBLE_DEVICES="").stdout)["devices"]
    if not codes:
        pytest.skip("Convoy has no CPU code for this processor")
    assert {(code["route"], code["is_gpu"], code["is_chosen"]) for code in codes} == {("vector", False, True)}
    tests = [test for code in codes for test in code["self_tests"]]
    assert tests and all(test["passed"] for test in tests)
    assert json.loads(command("doctor", "--json", CONVOY_BACKEND="vector").stdout)["devices"] == codes
