"""scripts/wheel builds from a git URL, as pip does, without CUDA or .deps/. The wheel installs with no compiler."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
USE = """
import convoy, importlib.metadata, ssl
assert convoy.__version__ == importlib.metadata.version("convoy")
key, signature = (open(name, "rb").read() for name in ("key", "signature"))
assert list(convoy.p256_verify(key, [b"signed", b"forged"] * 50, [signature] * 100)) == [True, False] * 50
"""


def run(*words, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))}
    done = subprocess.run(words, env=inherited | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    # A repository of the files as they are now, committed or not.
    repository = folder / "convoy.git"
    git = ("git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=")
    run("git", "init", "--bare", repository)
    run(*git, "add", "--all", ROOT)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Everything")

    (scratch := folder / "scratch").mkdir()
    build = (ROOT / "scripts/wheel", f"git+file://{repository}")
    wheel = run(*build, CMAKE_ARGS="-DCONVOY_CUDA=OFF", TMPDIR=str(scratch), PIP_NO_CACHE_DIR="1").splitlines()[-1]
    wheel = shutil.move(wheel, folder)
    assert "-cp312-abi3-" in wheel

    # A later Python than the one that built it, with a newer OpenSSL of its own.
    later = run(ROOT / "scripts/lib/fetch", "python-3.14").splitlines()[-1]
    run(f"{later}/bin/python", "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--no-index", wheel, PATH=os.devnull)
    return folder / "venv"


@pytest.fixture(scope="module")
def package(environment):
    return next(environment.glob("lib/python3*/site-packages/convoy"))


def test_package_verifies_with_no_configuration(environment, plain):
    plain.openssl("genpkey -algorithm EC -pkeyopt group:P-256 -out key")
    plain.openssl("dgst -sha256 -sign key -out signature", given=b"signed")
    outcome = plain.but(PYTHONPATH=None).run(environment / "bin/python", "-W", "error", "-c", USE)
    assert outcome.offloaded == {"ecdsa_verify": 100}


def test_package_has_its_types_and_one_copy_of_the_library(package):
    assert (package / "py.typed").exists() and (package / "_library.pyi").exists()
    assert [file.name for file in package.glob("libconvoy*")] == ["libconvoy.so.1"]
    assert list(package.parent.glob("convoy-*.dist-info/licenses/nanobind/LICENSE"))


def test_package_names_no_folder_of_the_build(environment, package):
    binaries = list(package.glob("*.so*"))
    assert len(binaries) == 3
    for folder in (environment.parent, ROOT):
        assert [file.name for file in binaries if os.fsencode(f"{folder}/") in file.read_bytes()] == []
