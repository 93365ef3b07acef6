"""The library and the command are built with the usual defences."""

import re
import subprocess

import pytest


@pytest.fixture(params=["convoy.so", "convoy"])
def binary(request, build):
    return build / request.param


def readelf(binary, option):
    return subprocess.check_output(["readelf", "--wide", option, binary], text=True, env={"PATH": "/usr/bin:/bin"})


def test_relocations_are_read_only_and_the_stack_is_not_executable(binary):
    segments = readelf(binary, "--program-headers")
    assert "GNU_RELRO" in segments and "BIND_NOW" in readelf(binary, "--dynamic")
    assert re.search(r"GNU_STACK .* RW +0x", segments)


def test_address_is_chosen_at_load(binary):
    assert re.search(r"Type: +DYN", readelf(binary, "--file-header"))


def test_stacks_are_protected_and_library_calls_are_fortified(binary):
    symbols = readelf(binary, "--dyn-syms")
    assert "__stack_chk_fail" in symbols and "__explicit_bzero_chk" in symbols


def test_indirect_calls_have_landing_pads(binary):
    function = "main" if binary.name == "convoy" else "OSSL_provider_init"
    listing = subprocess.check_output(["objdump", f"--disassemble={function}", binary], text=True)
    first_instruction = listing.split(f"<{function}>:\n")[1].splitlines()[0]
    assert re.search(r"endbr64|bti|paci[ab]sp", first_instruction)


def test_no_library_is_taken_from_the_current_folder(binary):
    for path in re.findall(r"Library r(?:un)?path: \[(.*)]", readelf(binary, "--dynamic")):
        assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), path


def test_module_has_its_thread_local_storage_set_aside_at_load(build):
    assert "STATIC_TLS" in readelf(build / "convoy.so", "--dynamic")
