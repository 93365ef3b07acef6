"""Includes run one way through the folders, so there is no cycle among them."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# A folder may include itself, those after it, and the public headers.
LAYERS = [
    "tools",
    "bindings",
    "provider",
    "api",
    "runtime",
    "gpu",
    "cpu",
    "service",
    "workloads",
    "batch",
    "kernels",
    "base",
]
SOURCES = {".h", ".c", ".cpp", ".cl", ".cu"}


def includes_of(folder):
    for file in sorted((ROOT / folder).rglob("*")):
        if file.suffix in SOURCES:
            for included in re.findall(r'(?m)^\s*#\s*(?:include|define HWY_TARGET_INCLUDE) "(.+)"', file.read_text()):
                yield f"{file.relative_to(ROOT)} includes {included}", included.split("/")[0]


@pytest.mark.parametrize("folder", LAYERS)
def test_folder_includes_only_those_below_it(folder):
    allowed = {*LAYERS[LAYERS.index(folder) :], "convoy"}
    includes = list(includes_of(folder))
    assert includes and [line for line, target in includes if target not in allowed] == []


def test_engine_knows_no_algorithm():
    assert {target for _, target in includes_of("batch")} == {"batch", "base"}


def test_kernels_stand_alone():
    assert {target for _, target in includes_of("kernels")} == {"kernels"}


def test_every_folder_of_sources_has_a_place():
    folders = {file.parent.name for suffix in SOURCES for file in ROOT.glob(f"*/*{suffix}")}
    assert folders - {"examples", "test", "build", *LAYERS} == set()
