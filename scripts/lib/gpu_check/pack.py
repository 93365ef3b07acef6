"""Builds what gpu-check needs and packs it into one archive, for a machine that has no checkout and no compiler."""

import lzma
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from .libraries import spares_for
from .rig import EMULATOR, ROOT, SPARE, find_vectors
from .suite import gpu_tests, listings

TOP = Path("convoy-gpu-check")
MOST_MIB = 45
# Every program embeds the same kernels, which a window this long stores only once.
COMPRESSION = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 64 << 20}]


def run(*words: str | Path) -> None:
    if subprocess.run(words, env={"CMAKE_GENERATOR": "Ninja", **os.environ}).returncode != 0:
        sys.exit(f"gpu-check: this failed: {' '.join(map(str, words))}")


def build_programs(build: Path) -> list[Path]:
    """scripts/demo leaves the tests out of its build, and a fresh checkout has none at all."""
    if len(listings(build)) < 2:
        if build == ROOT / "build":
            run(ROOT / "scripts/setup", "--test")
        run("cmake", "-S", ROOT, "-B", build, "-DCONVOY_TESTS=ON")
    tests = gpu_tests(build)
    if not any(test.route == "cuda" for test in tests):
        sys.exit("gpu-check: this build has no CUDA kernels. `cmake -B build` says why")
    programs = sorted({test.program for test in tests})
    names = ["convoy_command", "cuda_emulator", *(program.name for program in programs)]
    run("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))), "--target", *names)
    return [build / "convoy", *programs]


def pack(build: Path, archive: Path, openssl: Path | None) -> None:
    if not (ROOT / "CMakeLists.txt").is_file():
        sys.exit("gpu-check: --pack needs the checkout")
    if not archive.parent.is_dir():
        sys.exit(f"gpu-check: there is no folder {archive.parent}")
    programs = build_programs(build)
    others = ("convoy.so", "convoy.cnf", "libconvoy.so*", "test/*.so", f"{EMULATOR}/libcuda.so.1")
    files = [*programs, *(file for pattern in others for file in build.glob(pattern)), *listings(build)]
    commands = {"openssl": openssl} if openssl else {}
    spares = spares_for([*programs, *commands.values()], build) | commands
    vectors = find_vectors()
    with lzma.open(archive, "wb", filters=COMPRESSION) as stream, tarfile.open(fileobj=stream, mode="w") as tar:
        for script in [ROOT / "scripts/gpu-check", *Path(__file__).parent.glob("*.py")]:
            tar.add(script, TOP / script.relative_to(ROOT))
        for file in files:
            tar.add(file, TOP / "build" / file.relative_to(build))
        for name, file in spares.items():
            tar.add(file.resolve(), TOP / SPARE.name / name)
        if vectors:
            tar.add(vectors, TOP / "vectors")
    size = archive.stat().st_size / 2**20
    if size > MOST_MIB:
        archive.unlink()
        sys.exit(
            f"gpu-check: the pack would take {size:.0f} MiB, and {MOST_MIB} is the limit. "
            "Build for the one card, with -DCONVOY_CUDA_ARCHITECTURES=90 or its like"
        )
    absent = "without the outside vectors, so their tests will skip. CONVOY_VECTORS names their folder"
    print(f"gpu-check: wrote {archive} ({size:.1f} MiB), {'with the outside vectors' if vectors else absent}")
    print(f"gpu-check: unpack it with tar, and run {TOP}/scripts/gpu-check")
