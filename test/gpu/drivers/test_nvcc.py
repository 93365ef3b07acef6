"""The build passes over an nvcc that cannot compile the kernels, says why, and goes on. The compilers are stand-ins."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(Probe NONE)
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_IGNORE_PATH /usr/local/cuda/bin)
set(CONVOY_CUDA ON)
include("{ROOT}/cmake/Nvcc.cmake")
message(STATUS "toolkit ${{cuda_toolkit}}.")
"""


@pytest.fixture
def nvcc(tmp_path):
    def make(version, compiling="true"):
        (tmp_path / version).mkdir()
        file = tmp_path / version / "nvcc"
        file.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then echo "release {version}, V"; else {compiling}; fi\n')
        file.chmod(0o755)
        return file

    return make


@pytest.fixture
def configure(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    words = [os.environ.get("CMAKE", "cmake"), "-B", "built"]
    return lambda option: subprocess.check_output([*words, option], cwd=tmp_path, text=True)


def test_old_compiler_is_named_with_the_least_version(configure, nvcc):
    said = configure(f"-DCONVOY_NVIDIA_TOOLS={nvcc('12.0').parent}")
    assert "OpenCL alone" in said and "is version 12.0, and the kernels need 12.4" in said and "toolkit 0." in said


def test_newer_compiler_is_found_behind_an_old_one(configure, nvcc):
    assert "toolkit 12040." in configure(f"-DCONVOY_NVIDIA_TOOLS={nvcc('12.0').parent};{nvcc('12.4').parent}")


def test_named_compiler_that_refuses_the_hosts_is_passed_over(configure, nvcc):
    said = configure(f"-DCONVOY_NVCC={nvcc('13.0', 'echo error: unsupported GNU version >&2; exit 1')}")
    assert "cannot compile here: error: unsupported GNU version" in said and "toolkit 0." in said
