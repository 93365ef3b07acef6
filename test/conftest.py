"""Fixtures for the tests that run whole programs, with Convoy and without."""

import os
import shutil
from pathlib import Path

import pytest
from certificates import Certificates
from programs import Host


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build folder")
    parser.addoption("--openssl", default="/usr/bin/openssl", help="the command of the OpenSSL to test with")


@pytest.fixture(scope="session")
def build(pytestconfig):
    return pytestconfig.getoption("build").resolve()


@pytest.fixture(scope="session")
def configuration(build):
    """The one that loads the module under test."""
    return build / "convoy.cnf"


@pytest.fixture(scope="session")
def plain(pytestconfig, tmp_path_factory):
    """A host with the default provider alone."""
    return Host(tmp_path_factory.mktemp("plain"), pytestconfig.getoption("openssl"), OPENSSL_CONF=os.devnull)


@pytest.fixture
def convoy(configuration, plain, tmp_path):
    """A host that has Convoy switched on by configuration alone, on the route that the environment names."""
    return Host(tmp_path, plain.openssl_command, OPENSSL_CONF=configuration)


@pytest.fixture(scope="session")
def certificates(plain):
    return Certificates(plain)


@pytest.fixture(params=["ec", "rsa"])
def identity(request, certificates):
    """Runs the test once for each kind of key that Convoy offloads."""
    return certificates.identity(request.param)


@pytest.fixture(scope="session")
def installed():
    """Finds one of the distribution's programs, which use its OpenSSL, or skips the test."""
    return lambda name: shutil.which(name, path="/usr/bin:/usr/sbin") or pytest.skip(f"{name} is not installed")
