"""Finds the tests that depend on the hardware. CTest may be missing, and cannot read a build that has moved."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROUTES = ("cuda", "opencl", "vector")
# These call the CPU code directly, so they have no route, but they too run whatever the processor offers.
CPU_CODE_TESTS = ("p256_cpu", "rsa_avx2", "rsa_ifma", "rsa_multiplier")
# A test with one of these in its name or its variables is meant for other hardware than a GPU machine's.
OTHER_HARDWARE = ("stand_in", "rsa_one_thread", "OCL_ICD_VENDORS", "POCL_MAX_WORK_GROUP_SIZE")


@dataclass
class Test:
    name: str
    route: str
    folder: str  # Under test/.
    is_slow: bool
    program: Path
    arguments: list[str]
    variables: dict[str, str]
    obstacle: str | None  # Why it cannot run on a real device, or away from the checkout.


def listings(folder: Path) -> list[Path]:
    """CTest's files, from the top down, so that those of a removed folder are passed over."""
    listing = folder / "CTestTestfile.cmake"
    if not listing.is_file():
        return []
    inner = re.findall(r'(?m)^subdirs\("(.*)"\)', listing.read_text())
    return [listing, *(each for name in inner for each in listings(folder / name))]


def calls(listing: Path, command: str) -> dict[str, list[str]]:
    """The arguments of each call of a CMake command, by the first."""
    lines = re.findall(rf"(?m)^{command}\((.*)\)$", listing.read_text())
    arguments = [shlex.split(re.sub(r"^\[=+\[(.*?)\]=+\]", r'"\1"', line).replace("\\$", "$")) for line in lines]
    return {words[0]: words[1:] for words in arguments}


def obstacle_to(program: Path, build: Path) -> str | None:
    if not program.is_relative_to(build):
        return "needs the checkout"
    if program.is_file() and b"convoy_emulator_" in program.read_bytes():
        return "needs the emulator's controls"
    return None


def route_of(name: str, labels: list[str], settings: list[str]) -> str | None:
    if any(mark in text for mark in OTHER_HARDWARE for text in (name, *(each.partition("=")[0] for each in settings))):
        return None
    return next((label for label in labels if label in ROUTES), "vector" if name in CPU_CODE_TESTS else None)


def hardware_tests(build: Path) -> list[Test]:
    files = listings(build)
    if not files:
        return []
    built_in = re.findall(r"(?m)^# Build directory: (.*)", files[0].read_text())[0]
    tests = []
    for listing in files:
        commands, folder = calls(listing, "add_test"), listing.parent.name
        for name, words in calls(listing, "set_tests_properties").items():
            properties = dict(zip(words[1::2], words[2::2], strict=True))
            labels = properties.get("LABELS", "").split(";")
            settings = properties.get("ENVIRONMENT", "").replace(built_in, str(build)).split(";")
            if not (route := route_of(name, labels, settings)):
                continue
            program, *arguments = (word.replace(built_in, str(build)) for word in commands[name])
            variables = dict(
                each.split("=", 1) for each in settings if each and not each.startswith("LD_LIBRARY_PATH=")
            )
            obstacle = obstacle_to(Path(program), build)
            on_hardware = name.removesuffix("_emulator")
            tests.append(
                Test(on_hardware, route, folder, "slow" in labels, Path(program), arguments, variables, obstacle)
            )
    return tests
