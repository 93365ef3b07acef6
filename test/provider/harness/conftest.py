"""Builds OpenSSL's test programs, and runs them with Convoy, with a sabotaged Convoy and with neither."""

import fcntl
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def source():
    fetch = subprocess.run([HERE / "../../../scripts/lib/fetch", "openssl-source"], capture_output=True, text=True)
    if fetch.returncode == 77:
        pytest.skip(fetch.stderr)
    assert fetch.returncode == 0, fetch.stderr
    return Path(fetch.stdout.strip())


@pytest.fixture(scope="session")
def programs(source, build):
    """The folder that holds evp_test and ssl_test. The runs for other routes share it."""
    folder = build / "test/provider/harness/programs"
    folder.mkdir(exist_ok=True)
    link = folder / "source"  # make cannot take a path with spaces.
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_another_tree = link.resolve() != source
        if is_another_tree:
            link.unlink(missing_ok=True)
            link.symlink_to(source)
        again = ["--always-make"] if is_another_tree else []
        subprocess.run(["make", "--silent", "-f", HERE / "Makefile", "-C", folder, "SOURCE=source", *again], check=True)
    return folder


@pytest.fixture(scope="session")
def configurations(build, configuration, tmp_path_factory):
    """Both programs work in a library context of their own, which only a configuration passed to them affects."""
    baseline = tmp_path_factory.mktemp("baseline") / "baseline.cnf"
    baseline.write_text("openssl_conf = a\n[a]\nproviders = b\n[b]\ndefault = c\n[c]\nactivate = 1\n")
    return {"baseline": baseline, "convoy": configuration, "sabotaged": build / "test/provider/harness/sabotaged.cnf"}
