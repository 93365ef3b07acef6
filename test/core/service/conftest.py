"""A running `convoy serve`."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def socket_path():
    """In a folder that any user can enter, and short enough for a socket."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o755)
    yield folder / "convoy.sock"
    shutil.rmtree(folder)


@pytest.fixture
def serving(build, socket_path):
    """Starts the service on a host, after any words that should come before it."""

    @contextlib.contextmanager
    def serving(host, *options, before=(), command=build / "convoy"):
        with host.start(*before, command, "serve", "--socket", socket_path, *options) as service:
            service.wait_until(lambda: "serving on" in service.output)
            yield service

    return serving
