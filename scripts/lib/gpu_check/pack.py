"""Packs what gpu-check needs into one archive, for a machine that has neither the checkout nor a compiler."""

import lzma
import sys
import tarfile
from pathlib import Path

from .rig import EMULATOR, ROOT, find_vectors
from .suite import hardware_tests, listings

TOP = Path("convoy-gpu-check")
MOST_BYTES = 64 << 20
# Every program embeds the same kernels, which a window this long stores only once.
COMPRESSION = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 64 << 20}]


def needed_files(build: Path) -> set[Path]:
    patterns = ("convoy", "convoy.so", "convoy.cnf", "libconvoy.so*", "test/*.so", f"{EMULATOR}/libcuda.so.1")
    programs = [test.program for test in hardware_tests(build) if test.program.is_relative_to(build)]
    return {*(file for pattern in patterns for file in build.glob(pattern)), *programs, *listings(build)}


def pack(build: Path, archive: Path) -> int:
    files = sorted(needed_files(build))
    if missing := [str(file) for file in files if not file.exists()]:
        sys.exit(f"gpu-check: build these first: {' '.join(missing)}")
    with lzma.open(archive, "wb", filters=COMPRESSION) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
        for name in ("scripts/gpu-check", "scripts/lib/gpu_check"):
            tar.add(ROOT / name, TOP / name)
        for file in files:
            tar.add(file, TOP / "build" / file.relative_to(build))
        if vectors := find_vectors():
            tar.add(vectors, TOP / "vectors")
    size = archive.stat().st_size
    print(f"gpu-check: wrote {archive} ({size / 2**20:.1f} MiB). Unpack it with tar, and run {TOP}/scripts/gpu-check")
    if size > MOST_BYTES:
        sys.exit(
            "gpu-check: that is over 64 MiB. Build for the one card, with -DCONVOY_CUDA_ARCHITECTURES=90 or its like"
        )
    return 0
