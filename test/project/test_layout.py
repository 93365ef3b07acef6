"""Includes run only downward through the floors, so there is no cycle among them."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# A file is on the floor with the longest name that begins its path. It may include its own floor, those after it, and
# the public headers.
FLOORS = [
    "tools/",
    "bindings/",
    "provider/",
    "provider/api/",
    "provider/runtime/",
    "gpu/",
    "gpu/kernels/",
    "core/service/",
    "core/",
    "core/engine/",
    "core/base/",
]
SOURCES = {".h", ".c", ".cpp", ".cl", ".cu"}


def floor_of(path):
    return max((floor for floor in FLOORS if path.startswith(floor)), key=len, default=None)


def includes_of(floor):
    for file in sorted((ROOT / floor).rglob("*")):
        path = str(file.relative_to(ROOT))
        if file.suffix in SOURCES and floor_of(path) == floor:
            for included in re.findall(r'(?m)^\s*#\s*include "(.+)"', file.read_text()):
                if not included.startswith("convoy/"):
                    yield path, included


@pytest.mark.parametrize("floor", FLOORS)
def test_floor_includes_only_those_below_it(floor):
    allowed = FLOORS[FLOORS.index(floor) :]
    includes = list(includes_of(floor))
    assert includes and [pair for pair in includes if floor_of(pair[1]) not in allowed] == []


def test_kernels_need_only_portable_c():
    portable = ("gpu/kernels/", "core/estate/portable/", "core/base/kernel_target.h")
    assert [pair for pair in includes_of("gpu/kernels/") if not pair[1].startswith(portable)] == []


def test_top_level_has_only_the_known_folders():
    files = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).split()
    folders = {file.split("/")[0] for file in files if "/" in file and not file.startswith(".")}
    assert folders == set(
        ["provider", "gpu", "core", "include", "tools", "bindings", "test", "examples", "docs", "cmake", "scripts"]
    )
