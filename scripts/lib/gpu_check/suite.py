"""Finds the tests that a real GPU can run. CTest may be missing, and cannot read a build that has moved."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROUTES = ("cuda", "opencl")
# A test with one of these in its name or its variables is meant for another OpenCL than a GPU's.
OTHER_HARDWARE = ("rsa_one_thread", "OCL_ICD_VENDORS", "POCL_MAX_WORK_GROUP_SIZE")


@dataclass
class Test:
    name: str
    route: str
    folder: str  # Under test/.
    is_slow: bool
    program: Path
    arguments: list[str]
    variables: dict[str, str]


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


def route_of(name: str, labels: list[str], settings: list[str]) -> str | None:
    if any(mark in text for mark in OTHER_HARDWARE for text in (name, *(each.partition("=")[0] for each in settings))):
        return None
    return next((label for label in labels if label in ROUTES and "links_emulator" not in labels), None)


def gpu_tests(build: Path) -> list[Test]:
    """Those whose programs are in the build folder. The others need the checkout."""
    files = listings(build)
    built_in = re.findall(r"(?m)^# Build directory: (.*)", files[0].read_text()) if files else []
    tests = []
    for listing in files if built_in else []:
        commands, folder = calls(listing, "add_test"), "/".join(listing.parent.relative_to(build).parts[1:])
        for name, words in calls(listing, "set_tests_properties").items():
            properties = dict(zip(words[1::2], words[2::2], strict=True))
            labels = properties.get("LABELS", "").split(";")
            settings = properties.get("ENVIRONMENT", "").replace(built_in[0], str(build)).split(";")
            program, *arguments = (word.replace(built_in[0], str(build)) for word in commands[name])
            if (route := route_of(name, labels, settings)) and Path(program).is_relative_to(build):
                variables = dict(each.split("=", 1) for each in settings if not each.startswith("LD_LIBRARY_PATH="))
                name_on_card = name.removesuffix("_emulator")
                tests.append(Test(name_on_card, route, folder, "slow" in labels, Path(program), arguments, variables))
    return tests
