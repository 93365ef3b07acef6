"""An installed tree and the Debian package work alone, and the snippet keeps the host's policies."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import hosts
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
CMAKE = Path(shutil.which(os.environ.get("CMAKE", "cmake")))
SNIPPET = "share/convoy/convoy.cnf"
CONSUMER = """#include <convoy/convoy.h>
#include <stdio.h>
int main(void) { return puts(convoy_version()) < 0; }
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(Convoy 1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer Convoy::convoy)
"""


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "it's a $prefix #1"
    subprocess.run([CMAKE, "--install", build, "--prefix", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def moved(prefix, tmp_path_factory):
    return shutil.copytree(prefix, tmp_path_factory.mktemp("moved") / "tree", symlinks=True)


@pytest.fixture
def include(prefix):
    return f'.include "{prefix / SNIPPET}"\n'


def assert_stands_alone(tree, build, call, verification):
    for file in filter(Path.is_file, tree.rglob("*")):
        assert file.resolve().is_relative_to(tree) and "libcuda" not in file.name and file.name != "openssl.cnf"
        assert not any(bytes(folder / "x")[:-1] in file.read_bytes() for folder in (build, CHECKOUT)), file
    assert str(tree) in json.loads(call(tree / "bin/convoy", "doctor", "--json", status=1).stdout)["module"]
    report = json.loads(call(tree / "bin/convoy", "run", "--json", "--", *verification).stderr)
    assert report["counters"]["ecdsa_verify.cuda"] == 1


def test_moved_tree_works_alone(moved, build, call, verification, emulator):
    assert_stands_alone(moved, build, call, verification)


def test_unpacked_package_works_alone(build, call, openssl, verification, emulator, installed, tmp_path):
    dpkg = installed("dpkg-deb")
    call(CMAKE.with_name("cpack"), "--config", build / "CPackConfig.cmake", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip")
    (package,) = tmp_path.glob("convoy_*.deb")
    call(dpkg, "--raw-extract", package, "root")
    root = tmp_path / "root"
    assert {entry.name for entry in root.iterdir()} == {"DEBIAN", "usr"}
    assert "libssl3" in call(dpkg, "--field", package, "Depends").stdout
    assert not any("openssl.cnf" in script.read_text() for script in (root / "DEBIAN").iterdir())
    assert_stands_alone(root / "usr", build, call, verification)

    for path in ("man/man1/convoy.1.gz", "man/man7/convoy.7.gz", "bash-completion/completions/convoy"):
        assert (root / "usr/share" / path).stat().st_size > 0

    (module,) = root.rglob("convoy.so")
    assert f'module = "/{module.relative_to(root)}"' in (root / "usr" / SNIPPET).read_text()
    assert "Convoy" in call(openssl, "list", "-providers", "-provider", "convoy", OPENSSL_MODULES=module.parent).stdout


def test_service_is_installed_hardened_and_switched_off(build, call, installed, tmp_path):
    call(CMAKE, "--install", build, "--prefix", tmp_path / "100% ours")
    units = tmp_path / "100% ours/lib/systemd/system"
    assert sorted(unit.name for unit in units.iterdir()) == ["convoy.service", "convoy.socket"]
    analyse = installed("systemd-analyze")
    assert call(analyse, "verify", "--man=no", *units.iterdir()).stderr == ""
    call(analyse, "security", "--offline=yes", "--threshold=20", units / "convoy.service")
    allowed = dict(re.findall(r"(?m)^DeviceAllow=(\S+) (\w+)$", (units / "convoy.service").read_text()))
    assert allowed["char-nvidia*"] == "rwm" and {"/dev/dxg", "/dev/nvmap"} <= allowed.keys()


def test_only_the_entry_point_and_the_api_are_exported(prefix, call):
    (module,) = prefix.rglob("ossl-modules/convoy.so")
    listing = call("nm", "--dynamic", "--defined-only", "--format=just-symbols", module).stdout
    others = {name.split("@")[0] for name in listing.split() if not name.startswith("convoy_")}
    assert others == {"OSSL_provider_init", "CONVOY_1"} and "convoy_p256_verify" in listing


def test_pkg_config_finds_a_moved_tree(moved, call, tmp_path):
    (tmp_path / "consumer.c").write_text(CONSUMER)
    (description,) = moved.rglob("convoy.pc")
    flags = call("pkg-config", "--cflags", "--libs", "convoy", PKG_CONFIG_PATH=description.parent).stdout
    call(os.environ.get("CC", "cc"), "-std=c99", "-Wpedantic", "-Werror", "consumer.c", *shlex.split(flags))
    assert call("./a.out", LD_LIBRARY_PATH=description.parents[1]).stdout.startswith("1.")


def test_cmake_finds_a_moved_tree(moved, call, tmp_path):
    (tmp_path / "consumer.c").write_text(CONSUMER)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    call(CMAKE, "-B", "built", f"-DCMAKE_PREFIX_PATH={moved}", CMAKE_GENERATOR="Ninja" if shutil.which("ninja") else "")
    call(CMAKE, "--build", "built")
    assert call("built/consumer").stdout.startswith("1.")


@pytest.mark.parametrize("host", [hosts.DEBIAN, hosts.UBUNTU, hosts.with_providers("")])
@pytest.mark.parametrize("is_last", [True, False])
def test_snippet_works_and_keeps_min_protocol(prefix, include, call, min_protocol, configure, host, is_last):
    configure(host + include if is_last else include + host)
    call(prefix / "bin/convoy", "doctor", CONVOY_BACKEND="none")
    assert call(min_protocol).stdout == "TLSv1.3"


def test_doctor_prescribes_the_snippet_alone(prefix, include, call, configure):
    configure(hosts.DEBIAN)
    (found,) = json.loads(call(prefix / "bin/convoy", "doctor", "--json", status=1).stdout)["problems"]
    assert found["cure"].endswith("\n\n" + include.rstrip())


def test_manual_leads_only_to_what_is_installed(prefix, include):
    pages = {page: page.read_text() for page in (prefix / "share/doc/convoy").rglob("*.md")}
    links = [
        page.parent / path for page, text in pages.items() for path in re.findall(r"]\((?!http|#)([^)# ]*)[)#]", text)
    ]
    assert [link for link in links if not (link.exists() and link.resolve().is_relative_to(prefix))] == []
    assert any(link.name == "p256.h" for link in links) and "]()" not in "".join(pages.values())
    assert set(re.findall(r"(?m)^\.include .*convoy\.cnf.*\n", "".join(pages.values()))) == {include}


def man_page(prefix, section):
    text = gzip.decompress((prefix / f"share/man/man{section}/convoy.{section}.gz").read_bytes()).decode()
    return re.sub(r"\\f(\[\w+]|\w)|\\&", "", text).replace("\\-", "-")


def test_man_page_has_every_option_of_the_help(prefix, command):
    page = man_page(prefix, 1)
    for name in ("doctor", "run", "stats", "bench", "serve"):
        section = re.split(rf"\.SS\sconvoy {name}\n", page)[1].partition("\n.S")[0]
        options = re.findall(r"--[a-z-]+", command("help", name).stdout)
        assert options and [option for option in options if option not in section] == []


def test_man_page_defines_every_setting(prefix, command):
    settings = json.loads(command("doctor", "--json", status=1).stdout)["settings"]
    terms = re.findall(r"(?m)^(?:\.TP.*|\.LP)\n(\w+) ?$", man_page(prefix, 7))
    assert settings and [each["name"] for each in settings if each["name"] not in terms] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("s", ["stats", "serve"]),
        ("help d", ["doctor"]),
        ("--v", ["--version"]),
        ("--json run --o", ["--output"]),
        ("stats /run/convoy --w", ["--watch"]),
        ("run -- ls --o", []),
    ],
)
def test_bash_completes_subcommands_and_their_options(prefix, call, line, expected):
    script = (
        """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _convoy "$1" "${*: -1}"; echo "${COMPREPLY[@]}" """
    )
    completion = prefix / "share/bash-completion/completions/convoy"
    assert call("bash", "-c", script, completion, prefix / "bin/convoy", *line.split()).stdout.split() == expected


def test_snippet_extends_this_machines_own_file(prefix, include, call, configure, verification):
    stock = Path("/etc/ssl/openssl.cnf")
    if not stock.exists():
        pytest.skip("this machine has no openssl.cnf")
    configure(stock.read_text() + include + "[convoy_sect]\nbackend = none\nstats = stderr\n")
    call(prefix / "bin/convoy", "doctor")
    assert json.loads(call(*verification).stderr)["cpu_because.disabled"] == 1


@pytest.mark.parametrize("is_last", [True, False])
def test_snippet_never_drops_fips(prefix, include, call, openssl, configure, is_last):
    host = hosts.with_providers("default_properties = fips=yes")
    configure(host + include if is_last else include + host)
    call(openssl, "rand", "-hex", "4", status=1)  # No provider here is validated.
    assert "FIPS" in call(prefix / "bin/convoy", "doctor", status=1, CONVOY_BACKEND="none").stdout
