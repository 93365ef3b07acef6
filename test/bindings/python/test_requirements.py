"""A build for pip names the system packages that it lacks."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def test_every_missing_package_is_named_at_once(tmp_path):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    words = [os.environ.get("CMAKE", "cmake"), "-S", ROOT, "-B", tmp_path, "-DSKBUILD=2", *hidden]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode != 0
    assert [name for name in ("libssl-dev", "python3-dev", "opencl-c-headers") if name not in done.stderr] == []
